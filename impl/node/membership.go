package node

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/tidemark-project/tidemark/impl/replica"
	"github.com/tidemark-project/tidemark/impl/wire"
)

// ErrNoMember refuses the leave of a node that is not a member.
var ErrNoMember = errors.New("no such member")

// ErrRemoved refuses a write at a node that has left the cluster: it would reach nobody.
var ErrRemoved = errors.New("this node has left the cluster, and rejoins only when it is restarted")

// Removed returns ErrRemoved if this node has left.
func (n *Node) Removed() error {
	if n.roster.removed() {
		return ErrRemoved
	}
	return nil
}

// departed lists the configured members that have left. They are still sent
// the roster: two nodes that have each left and come back would otherwise both
// wait for the other to speak.
func (n *Node) departed() (names []string) {
	for _, name := range slices.Sorted(maps.Keys(n.config.Members)) {
		if n.roster.members[name].Left && !n.roster.removed() {
			names = append(names, name)
		}
	}
	return names
}

// Addresses returns where to reach the other nodes. An address in the
// configuration beats the one that a node gives out, which may be the far side
// of a proxy.
func (n *Node) Addresses() map[string]string {
	addresses := map[string]string{}
	for _, name := range append(n.departed(), n.roster.peers()...) {
		addresses[name] = cmp.Or(n.config.Members[name], n.roster.members[name].Address)
	}
	return addresses
}

// ImpactOfLeave works out what Leave would do, without doing it.
func (n *Node) ImpactOfLeave(name string) (total replica.LeaveImpact, err error) {
	if member, known := n.roster.members[name]; !known || member.Left || !n.config.Clustered {
		return total, fmt.Errorf("%w: %q", ErrNoMember, name)
	}
	for _, s := range n.shards {
		impact := s.ImpactOfLeave(name)
		total.Truncatable += impact.Truncatable
		total.OnlyThere += impact.OnlyThere
	}
	return total, nil
}

// Leave takes a member, which may be this node, out of the cluster. It is
// durable once the log is, as far as Logged reports now. A node that starts
// again rejoins.
func (n *Node) Leave(name string) error {
	if _, err := n.ImpactOfLeave(name); err != nil {
		return err
	}
	tell := n.roster.peers()
	record := n.roster.members[name]
	record.Version, record.Left = record.Version+1, true
	n.roster.merge([]wire.Member{record})
	for _, peer := range tell {
		if !slices.Contains(n.roster.peers(), peer) {
			n.send(peer, wire.ShardID{}, n.roster.message())
		}
	}
	return n.rosterChanged()
}

// rosterChanged stores the roster, tells the members, and has every shard follow it.
func (n *Node) rosterChanged() error {
	m, peers := n.roster.message(), n.roster.peers()
	n.logRoster(m)
	n.effects.MembersChanged = true
	for _, name := range peers {
		n.send(name, wire.ShardID{}, m)
	}
	for _, s := range n.shards {
		var err error
		had := s.Members()
		for _, name := range peers {
			if !slices.Contains(had, name) {
				err = cmp.Or(err, s.Join(name))
			}
		}
		for _, name := range had {
			if !slices.Contains(peers, name) {
				err = cmp.Or(err, s.Leave(name))
			}
		}
		if err := n.collect(s, err); err != nil {
			return err
		}
	}
	return nil
}

func (n *Node) receiveRoster(from string, m wire.Roster) error {
	if err := n.meetTables(from, m.Tables); err != nil {
		return err
	}
	changed := n.roster.merge(m.Members)
	if ours := n.roster.message(); !m.Answer && !slices.Equal(ours.Members, m.Members) {
		ours.Answer = true
		n.send(from, wire.ShardID{}, ours)
	}
	if !changed {
		return nil
	}
	n.env.Logger.Info("membership changed", "members", n.roster.peers(), "removed", n.roster.removed())
	return n.rosterChanged()
}
