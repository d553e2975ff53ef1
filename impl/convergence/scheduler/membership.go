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
func (sc *Scheduler) Removed() error {
	if sc.roster.removed() {
		return ErrRemoved
	}
	return nil
}

// HasMembers reports whether there is anybody to replicate to, or clustering is
// off. A clustered node that lists nobody has more likely not joined yet than is alone (rule W8).
func (sc *Scheduler) HasMembers() bool { return len(sc.roster.peers()) > 0 || !sc.config.Clustered }

// Addresses returns where to reach the other members. An address in the
// configuration beats the one that a node gives out, which may be the far side
// of a proxy.
func (sc *Scheduler) Addresses() map[string]string {
	addresses := map[string]string{}
	for _, name := range sc.roster.peers() {
		addresses[name] = sc.address(name)
	}
	return addresses
}

func (sc *Scheduler) address(name string) string {
	return cmp.Or(sc.config.Members[name], sc.roster.members[name].Address, sc.roster.given[name])
}

// FormerAddresses is Addresses for the nodes that have left, or for all once this
// one has. They are still sent the roster: two nodes that each think the other has
// left would otherwise never speak again (rule M4). An address that a member has
// taken over is left out.
func (sc *Scheduler) FormerAddresses() map[string]string {
	taken := append(slices.Collect(maps.Values(sc.Addresses())), sc.config.Address)
	addresses := map[string]string{}
	for _, name := range sc.former() {
		if address := sc.address(name); !slices.Contains(taken, address) {
			addresses[name] = address
		}
	}
	return addresses
}

func (sc *Scheduler) former() []string {
	return slices.DeleteFunc(slices.Clone(sc.roster.contacts), func(name string) bool { return slices.Contains(sc.roster.peers(), name) })
}

func (sc *Scheduler) sendRosterToFormer() {
	for _, name := range sc.former() {
		if sc.connected(name) {
			sc.send(name, wire.ShardID{}, sc.roster.message())
		}
	}
}

// OwnAddresses lists where another process of this name might be running.
func (sc *Scheduler) OwnAddresses() []string {
	addresses := []string{sc.roster.formerAddress, sc.config.Members[sc.config.Name], sc.config.Address}
	slices.Sort(addresses)
	return slices.Compact(addresses)
}

// ForgetFormerAddress drops the address of the last run. The host calls it once it has found no
// twin at any of OwnAddresses. Until then the address stays stored, so that
// a copy of a running node's directory is refused at every start.
func (sc *Scheduler) ForgetFormerAddress() {
	if sc.roster.formerAddress != "" {
		sc.roster.formerAddress = ""
		sc.logRoster()
	}
}

// ImpactOfLeave works out what Leave would do, without doing it (rule M2).
func (sc *Scheduler) ImpactOfLeave(name string) (total replica.LeaveImpact, err error) {
	if !sc.roster.lists(name) || !sc.config.Clustered {
		return total, fmt.Errorf("%w: %q", ErrNoMember, name)
	}
	for _, s := range sc.shards {
		impact := s.ImpactOfLeave(name)
		total.Truncatable += impact.Truncatable
		total.OnlyThere += impact.OnlyThere
	}
	return total, nil
}

// Leave takes a member, which may be this node, out of the cluster (rules M2 and M4).
// That is durable once the log records issued so far are. A node that starts again rejoins.
func (sc *Scheduler) Leave(name string) error {
	if _, err := sc.ImpactOfLeave(name); err != nil {
		return err
	}
	record := sc.roster.members[name]
	if name == sc.config.Name {
		record.Version++
		record.Left = true
		sc.roster.merge(wire.Roster{Members: []wire.Member{record}})
	} else {
		removal := wire.Removal{Name: name, ID: sc.env.Random(), Run: record.Run, UnixMilli: uint64(sc.env.Now.Wall.UnixMilli())}
		sc.roster.merge(wire.Roster{Removals: []wire.Removal{removal}})
	}
	return sc.rosterChanged()
}

// rosterChanged stores the roster, tells the members, and has every shard take the
// steps Join and Leave that bring its member list into line (rules M1 and M2).
func (sc *Scheduler) rosterChanged() error {
	m, peers := sc.roster.message(), sc.roster.peers()
	sc.logRoster()
	sc.effects.MembersChanged = true
	for _, name := range peers {
		sc.send(name, wire.ShardID{}, m)
		if !slices.Contains(sc.shards[0].Members(), name) {
			sc.link(name).listedAt = sc.env.Now.Elapsed
			sc.query(name)
		}
	}
	sc.sendRosterToFormer()
	for _, s := range sc.shards {
		var err error
		had := s.Members()
		if sc.roster.removed() {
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
		if err := sc.collect(s, err); err != nil {
			return err
		}
	}
	return nil
}

// receiveRoster merges another node's roster, and answers with the result if that differs (rule M3).
func (sc *Scheduler) receiveRoster(from string, m wire.Roster) error {
	if err := sc.meetTables(from, m.Tables); err != nil {
		return err
	}
	changed := sc.roster.merge(m)
	ours := sc.roster.message()
	agree := slices.Equal(ours.Members, m.Members) && slices.Equal(ours.Removals, m.Removals)
	if !m.Answer && !agree {
		ours.Answer = true
		sc.send(from, wire.ShardID{}, ours)
	}
	if !changed {
		return nil
	}
	sc.env.Logger.Info("membership changed", "members", sc.roster.peers(), "removed", sc.roster.removed())
	return sc.rosterChanged()
}
