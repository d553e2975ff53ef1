package node

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/tidemark-project/tidemark/impl/synchro"
)

// Errors of Failover and Remove.
var (
	ErrNotVoter   = errors.New("only a voter can lead")
	ErrNoMajority = errors.New("no majority of the voters elected this node in time")
	ErrNoMember   = errors.New("no such member")
	ErrIsLeader   = errors.New("the leader cannot be removed; fail over to another voter first")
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
}

// Member is a line of the committed membership table.
type Member struct {
	Name string       `json:"name"`
	Role synchro.Role `json:"role"`
}

// Status reports on the node.
func (n *Node) Status(ctx context.Context) (Status, error) {
	var s Status
	err := n.await(ctx, func() (bool, error) {
		d := n.driver
		s = Status{
			Name: n.config.Name, Role: string(d.Table.Member(d.ID()).Role), Term: d.Term, Quorum: d.Quorum(),
			Leader: nameOf(d.Leader()), Members: []Member{}, Commit: d.Commit, Keys: n.store.keys,
		}
		if d.Office == synchro.Leader {
			s.Role = string(synchro.Leader)
		} else if !d.Table.Has(d.ID()) {
			s.Role = "joining"
		}
		for _, m := range d.Table {
			s.Members = append(s.Members, Member{nameOf(m.ID), m.Role})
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
		if d.Table.Member(d.ID()).Role != synchro.RoleVoter {
			return false, ErrNotVoter
		}
		d.Failover(true)
		return d.Writable(), nil
	})
}

// Remove takes a member out of the cluster, and returns once that has committed.
func (n *Node) Remove(ctx context.Context, name string) error {
	ctx, cancel := context.WithTimeoutCause(ctx, n.config.Settings.SynchroTimeout, ErrUnknown)
	defer cancel()
	var id string
	return n.awaitChange(ctx, func() (bool, error) {
		d := n.driver
		switch {
		case id != "" && d.Office != synchro.Leader:
			return false, ErrUnknown
		case d.Office != synchro.Leader:
			return false, n.notLeader()
		case name == n.config.Name:
			return false, ErrIsLeader
		case id == "":
			listed := d.Log.Listed()
			i := slices.IndexFunc(listed, func(m synchro.Member) bool { return nameOf(m.ID) == name })
			if i < 0 {
				return false, fmt.Errorf("%w: %q", ErrNoMember, name)
			}
			id = listed[i].ID
		}
		if d.MayChangeMembers() && d.Table.Has(id) {
			go n.post(func() { d.Expel(id) })
		}
		return !d.Log.Listed().Has(id), nil
	})
}
