package scheduler

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/tidemark-project/tidemark/impl/convergence/wire"
	"github.com/tidemark-project/tidemark/impl/platform/machine"
)

// roster is the membership as this node knows it, and the tables that it has opened.
// The membership is itself a CRDT, which the nodes gossip (rules M3 and M4).
//
// Only a node itself writes its record, and the higher version wins. So a name
// that has never answered has no record, and is neither stored nor passed on.
//
// A removal is kept apart from that record, since the remover may not know the
// latest version. It stands, whatever the record says, until the removed node lifts
// it. That node does so only in a run that began after the removal.
type roster struct {
	self      string // this node's name
	run       uint64 // a random number that tells this run of the process from all others
	clustered bool   // if not, nobody counts as a member
	now       *machine.Clock
	startedAt time.Duration // when this run began

	configured map[string]string // the addresses of the members that this run was given
	// members has the latest record of every node that has ever spoken. This node's own is always of this run.
	members  map[string]wire.Member
	removals []wire.Removal    // sorted by name and id; none is ever dropped, and a lifted one stays lifted
	tables   map[string]*Table // by name: those opened in this run or an earlier one
	opened   map[string]bool   // the names of those that the application has asked for in this run

	// given has the addresses that earlier runs were given, for members that give none out.
	given map[string]string
	// formerAddress is where this node last ran, if that is elsewhere and a twin has not been ruled out.
	formerAddress string

	// Derived from the above by recomputeLists.
	contacts []string // every other node, whether or not it has left, sorted
	others   []string // those of them that are members; none once this node has left
	left     bool     // this node has left
}

func newRoster(config Config, run uint64, now *machine.Clock) roster {
	r := roster{
		self: config.Name, run: run, clustered: config.Clustered, now: now, startedAt: now.Elapsed, configured: config.Members,
		members: map[string]wire.Member{}, tables: map[string]*Table{}, opened: map[string]bool{},
	}
	r.members[r.self] = wire.Member{Name: r.self, Address: config.Address, Version: 1, Run: run}
	r.recomputeLists()
	return r
}

// peers returns the other members, sorted. A node that has left has none.
func (r *roster) peers() []string { return r.others }

func (r *roster) removed() bool { return r.left }

// lists reports whether a node, which may be this one, is a member.
func (r *roster) lists(name string) bool {
	record, known := r.members[name]
	_, configured := r.configured[name]
	removed := slices.ContainsFunc(r.removals, func(removal wire.Removal) bool { return removal.Name == name && !removal.Lifted })
	return (known || configured) && !record.Left && !removed
}

func (r *roster) recomputeLists() {
	machine.Assert(r.members[r.self].Run == r.run, "a node's own record is of its present run")
	r.contacts, r.others = nil, nil
	r.left = !r.lists(r.self)
	names := slices.AppendSeq(slices.Collect(maps.Keys(r.members)), maps.Keys(r.configured))
	slices.Sort(names)
	for _, name := range slices.Compact(names) {
		if name == r.self || !r.clustered {
			continue
		}
		r.contacts = append(r.contacts, name)
		if r.lists(name) && !r.left {
			r.others = append(r.others, name)
		}
	}
}

// compareRecords orders the records of one node totally, so that every merge picks the same one.
func compareRecords(a, b wire.Member) int {
	rank := func(left bool) int {
		if left {
			return 1
		}
		return 0
	}
	return cmp.Or(cmp.Compare(a.Version, b.Version), rank(a.Left)-rank(b.Left),
		cmp.Compare(a.Run, b.Run), cmp.Compare(a.Address, b.Address))
}

// merge takes what is new in another roster, and reports whether anything was.
func (r *roster) merge(m wire.Roster) (changed bool) {
	for _, record := range m.Members {
		changed = r.mergeRecord(record) || changed
	}
	for _, removal := range m.Removals {
		changed = r.mergeRemoval(removal) || changed
	}
	if changed {
		r.recomputeLists()
	}
	return changed
}

// mergeRecord keeps the later of two records of a node (rule M3).
func (r *roster) mergeRecord(theirs wire.Member) (changed bool) {
	// Format version 1 stored the names that had never answered, at version 0.
	if theirs.Version == 0 || validName("member", theirs.Name) != nil {
		return false
	}
	ours, known := r.members[theirs.Name]
	if known && compareRecords(theirs, ours) <= 0 {
		return false
	}
	if theirs.Name == r.self && theirs.Run != r.run {
		ours.Version = theirs.Version + 1 // supersede the record of another run
		theirs = ours
	}
	r.members[theirs.Name] = theirs
	return true
}

// mergeRemoval adds a removal, or lifts a known one. A removal of this node that
// does not end this run is lifted at once (rule M4).
func (r *roster) mergeRemoval(theirs wire.Removal) (changed bool) {
	i, known := slices.BinarySearchFunc(r.removals, theirs, func(a, b wire.Removal) int {
		return cmp.Or(cmp.Compare(a.Name, b.Name), cmp.Compare(a.ID, b.ID))
	})
	if known {
		changed = theirs.Lifted && !r.removals[i].Lifted
		r.removals[i].Lifted = r.removals[i].Lifted || theirs.Lifted
		return changed
	}
	if theirs.Name == r.self && !r.endsThisRun(theirs) {
		theirs.Lifted = true
	}
	r.removals = slices.Insert(r.removals, i, theirs)
	return true
}

// endsThisRun reports whether a removal of this node came after its start. If the
// remover had not heard of this run, only the clocks can tell. A time in the future
// is not believed, so a wrong clock cannot keep a node out at every start.
func (r *roster) endsThisRun(removal wire.Removal) bool {
	age := r.now.Wall.Sub(time.UnixMilli(int64(removal.UnixMilli)))
	return removal.Run == r.run || (age >= 0 && age < r.now.Elapsed-r.startedAt)
}

// restore merges a roster that this node stored.
func (r *roster) restore(stored wire.Roster) {
	r.merge(stored)
	for _, table := range stored.Tables {
		if !r.opened[table.Name] {
			r.tables[table.Name] = newTable(table)
		}
	}
}

func (r *roster) message() wire.Roster {
	m := wire.Roster{Removals: slices.Clone(r.removals)}
	for _, name := range slices.Sorted(maps.Keys(r.members)) {
		m.Members = append(m.Members, r.members[name])
	}
	for _, table := range r.sortedTables() {
		m.Tables = append(m.Tables, wire.Table{Name: table.Name, Type: uint8(table.Type), Registry: table.Registry})
	}
	return m
}
