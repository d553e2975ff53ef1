package scheduler

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/tidemark-project/tidemark/impl/convergence/replica"
	"github.com/tidemark-project/tidemark/impl/convergence/wire"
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

// HasMembers reports whether there is anybody to replicate to, or clustering is
// off. A clustered node that lists nobody more likely has not joined yet than is alone.
func (n *Node) HasMembers() bool { return len(n.roster.peers()) > 0 || !n.config.Clustered }

// Addresses returns where to reach the other members. An address in the
// configuration beats the one that a node gives out, which may be the far side
// of a proxy.
func (n *Node) Addresses() map[string]string {
	addresses := map[string]string{}
	for _, name := range n.roster.peers() {
		addresses[name] = n.address(name)
	}
	return addresses
}

func (n *Node) address(name string) string {
	return cmp.Or(n.config.Members[name], n.roster.members[name].Address, n.roster.given[name])
}

// FormerAddresses is Addresses for the nodes that have left, or for all once this
// one has. They are still sent the roster: two nodes that each hold the other to
// have left would otherwise never speak again. An address that has passed to a
// member is left out.
func (n *Node) FormerAddresses() map[string]string {
	taken := append(slices.Collect(maps.Values(n.Addresses())), n.config.Address)
	addresses := map[string]string{}
	for _, name := range n.former() {
		if address := n.address(name); !slices.Contains(taken, address) {
			addresses[name] = address
		}
	}
	return addresses
}

func (n *Node) former() []string {
	return slices.DeleteFunc(slices.Clone(n.roster.contacts), func(name string) bool { return slices.Contains(n.roster.peers(), name) })
}

func (n *Node) sendRosterToFormer() {
	for _, name := range n.former() {
		if n.connected(name) {
			n.send(name, wire.ShardID{}, n.roster.message())
		}
	}
}

// OwnAddresses lists where another process of this name might be running.
func (n *Node) OwnAddresses() []string {
	addresses := []string{n.roster.formerAddress, n.config.Members[n.config.Name], n.config.Address}
	slices.Sort(addresses)
	return slices.Compact(addresses)
}

// ForgetFormerAddress says that no twin was found at any of OwnAddresses. Until
// then it is stored, so that a copy which was refused once is refused again.
func (n *Node) ForgetFormerAddress() {
	if n.roster.formerAddress != "" {
		n.roster.formerAddress = ""
		n.logRoster()
	}
}

// ImpactOfLeave works out what Leave would do, without doing it.
func (n *Node) ImpactOfLeave(name string) (total replica.LeaveImpact, err error) {
	if !n.roster.lists(name) || !n.config.Clustered {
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
	record := n.roster.members[name]
	if name == n.config.Name {
		record.Version, record.Left = record.Version+1, true
		n.roster.merge(wire.Roster{Members: []wire.Member{record}})
	} else {
		removal := wire.Removal{Name: name, ID: n.env.Random(), Run: record.Run, UnixMilli: uint64(n.env.Now.Wall.UnixMilli())}
		n.roster.merge(wire.Roster{Removals: []wire.Removal{removal}})
	}
	return n.rosterChanged()
}

// rosterChanged stores the roster, tells the members, and has every shard follow it.
func (n *Node) rosterChanged() error {
	m, peers := n.roster.message(), n.roster.peers()
	n.logRoster()
	n.effects.MembersChanged = true
	for _, name := range peers {
		n.send(name, wire.ShardID{}, m)
		if !slices.Contains(n.shards[0].Members(), name) {
			n.link(name).listedAt = n.env.Now.Elapsed
			n.query(name)
		}
	}
	n.sendRosterToFormer()
	for _, s := range n.shards {
		var err error
		had := s.Members()
		if n.roster.removed() {
			s.noteWitnesses()
		}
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
	changed := n.roster.merge(m)
	ours := n.roster.message()
	agree := slices.Equal(ours.Members, m.Members) && slices.Equal(ours.Removals, m.Removals)
	if !m.Answer && !agree {
		ours.Answer = true
		n.send(from, wire.ShardID{}, ours)
	}
	if !changed {
		return nil
	}
	n.env.Logger.Info("membership changed", "members", n.roster.peers(), "removed", n.roster.removed())
	return n.rosterChanged()
}
