package host

import (
	"context"
	"errors"
	"fmt"

	"github.com/tidemark-project/tidemark/impl/synchro/datadir"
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
	Name    string           `json:"name"`
	Role    string           `json:"role"` // leader, voter, learner, or joining until it is registered
	Term    uint64           `json:"term"`
	Quorum  int              `json:"quorum"`
	Leader  string           `json:"leader"` // empty if it knows of none
	Members []datadir.Member `json:"members"`
	Commit  uint64           `json:"commit"`
	Keys    int              `json:"keys"`
	Alarms  []string         `json:"alarms,omitempty"`
}

// Status reports on the node.
func (n *Node) Status(ctx context.Context) (Status, error) {
	var status Status
	err := n.await(ctx, func() (bool, error) {
		s := n.scheduler
		status = Status{
			Name: n.config.Name, Role: string(s.Configuration.Member(s.ID()).Suffrage), Term: s.Term, Quorum: s.Quorum(),
			Leader: datadir.NameOf(s.Leader()), Members: datadir.MembersOf(s.Configuration), Commit: s.Commit, Keys: n.store.Len(),
		}
		if s.Role == replica.Leader {
			status.Role = string(replica.Leader)
		} else if !s.Configuration.Has(s.ID()) {
			status.Role = "joining"
		}
		for _, m := range s.Configuration {
			if n.forked[m.ID] {
				status.Alarms = append(status.Alarms, datadir.NameOf(m.ID)+" "+forkAlarm)
			}
		}
		return true, nil
	})
	if err != nil {
		return Status{}, err
	}
	return status, nil
}

// Failover makes this node the leader, and returns once it takes writes. A live leader
// transfers its leadership. Otherwise a majority must report that it has no leader.
func (n *Node) Failover(ctx context.Context) error {
	settings := n.config.Settings
	ctx, cancel := context.WithTimeoutCause(ctx, 2*settings.LinkTimeout+settings.SynchroTimeout, ErrNoMajority)
	defer cancel()
	defer n.post(func() { n.scheduler.Failover(false) })
	return n.awaitChange(ctx, func() (bool, error) {
		s := n.scheduler
		if !s.Configuration.IsVoter(s.ID()) {
			return false, ErrNotVoter
		}
		s.Failover(true)
		return s.Writable(), nil
	})
}

// Ready returns nil once it is safe to send this node traffic and to restart the
// next: it is a voter that leads a quorum or has caught up with its leader.
func (n *Node) Ready(ctx context.Context) error {
	ctx, cancel := context.WithTimeoutCause(ctx, n.config.Settings.SynchroTimeout, fmt.Errorf("%w: its disk does not answer", ErrNotReady))
	defer cancel()
	return n.await(ctx, func() (bool, error) {
		if err := n.scheduler.Ready(); err != nil {
			return true, fmt.Errorf("%w: %w", ErrNotReady, err)
		}
		return true, nil
	})
}
