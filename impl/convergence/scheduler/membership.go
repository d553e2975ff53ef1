package scheduler

import (
	"cmp"
	"errors"
	"fmt"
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
		sc.logRoster(wire.Records{})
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
	var leave wire.Records
	if record := sc.roster.members[name]; name == sc.config.Name {
		record.Version++
		record.Left = true
		leave.Members = []wire.Member{record}
	} else {
		leave.Removals = []wire.Removal{{Name: name, ID: sc.env.Random(), Run: record.Run, UnixMilli: uint64(sc.env.Now.Wall.UnixMilli())}}
	}
	changed := sc.roster.merge(leave)
	sc.logRoster(changed)
	return sc.membersChanged(changed)
}

// membersChanged tells the members of some records, and has every shard take the
// steps Join and Leave that bring its member list into line (rules M1 and M2).
func (sc *Scheduler) membersChanged(news wire.Records) error {
	peers, before := sc.roster.peers(), sc.shards[0].Members()
	sc.effects.MembersChanged = true
	sc.spread(news)
	for _, name := range peers {
		if !slices.Contains(before, name) {
			sc.link(name).listedAt = sc.env.Now.Elapsed
			sc.query(name)
		}
	}
	for _, name := range before {
		if !slices.Contains(peers, name) {
			sc.link(name).forgetTables()
		}
	}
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
