package host

import (
	"context"
	"errors"
	"fmt"

	"github.com/tidemark-project/tidemark/impl/synchro/replica"
)

// Errors of Failover, Remove and Ready.
var (
	ErrNotVoter   = errors.New("only a voter can lead")
	ErrNoMajority = errors.New("no majority of the voters elected this node in time")
	ErrNoMember   = errors.New("no such member")
	ErrIsLeader   = errors.New("the leader cannot be removed; fail over to another voter first")
	ErrLastQuorum = errors.New("the removal is refused, since the voters that remain would have no quorum")
	ErrNotReady   = errors.New("this node is not ready")
)

// Status is a node's own view of the cluster.
type Status struct {
	Name    string   `json:"name"`
	Role    string   `json:"role"` // leader, voter, learner, or joining until it is registered
	Term    uint64   `json:"term"`
	Quorum  int      `json:"quorum"`
	Leader  string   `json:"leader"` // empty if it knows of none
	Members []Member `json:"members"`
	Commit  uint64   `json:"commit"`
	Keys    int      `json:"keys"`
	Alarms  []string `json:"alarms,omitempty"`
}

// Member is a line of the committed membership table.
type Member struct {
	Name string       `json:"name"`
	Role replica.Role `json:"role"`
}

func membersOf(table replica.Table) []Member {
	members := []Member{}
	for _, m := range table {
		members = append(members, Member{nameOf(m.ID), m.Role})
	}
	return members
}

// Status reports on the node.
func (n *Node) Status(ctx context.Context) (Status, error) {
	var s Status
	err := n.await(ctx, func() (bool, error) {
		d := n.driver
		s = Status{
			Name: n.config.Name, Role: string(d.Table.Member(d.ID()).Role), Term: d.Term, Quorum: d.Quorum(),
			Leader: nameOf(d.Leader()), Members: membersOf(d.Table), Commit: d.Commit, Keys: n.store.keys,
		}
		if d.Office == replica.Leader {
			s.Role = string(replica.Leader)
		} else if !d.Table.Has(d.ID()) {
			s.Role = "joining"
		}
		for _, m := range d.Table {
			if n.forked[m.ID] {
				s.Alarms = append(s.Alarms, nameOf(m.ID)+" "+forkAlarm)
			}
		}
		return true, nil
	})
	if err != nil {
		return Status{}, err
	}
	return s, nil
}

// Failover makes this node the leader, and returns once it takes writes. A
// leader that is alive hands over; otherwise a majority must have missed it.
func (n *Node) Failover(ctx context.Context) error {
	s := n.config.Settings
	ctx, cancel := context.WithTimeoutCause(ctx, 2*s.LinkTimeout+s.SynchroTimeout, ErrNoMajority)
	defer cancel()
	defer n.post(func() { n.driver.Failover(false) })
	return n.awaitChange(ctx, func() (bool, error) {
		d := n.driver
		if d.Table.Member(d.ID()).Role != replica.RoleVoter {
			return false, ErrNotVoter
		}
		d.Failover(true)
		return d.Writable(), nil
	})
}

// Ready returns nil once it is safe to send this node traffic and to restart the
// next: it is a voter that leads a quorum or has caught up with its leader.
func (n *Node) Ready(ctx context.Context) error {
	ctx, cancel := context.WithTimeoutCause(ctx, n.config.Settings.SynchroTimeout, fmt.Errorf("%w: its disk does not answer", ErrNotReady))
	defer cancel()
	return n.await(ctx, func() (bool, error) {
		if err := n.driver.Ready(); err != nil {
			return true, fmt.Errorf("%w: %w", ErrNotReady, err)
		}
		return true, nil
	})
}
