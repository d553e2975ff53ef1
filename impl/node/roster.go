package node

import (
	"cmp"
	"maps"
	"slices"

	"github.com/tidemark-project/tidemark/impl/wire"
)

// roster is the stored membership, and the registered tables.
//
// Each member has one record, and the higher version wins. A node raises its
// own version at every start. A leave raises it too, and names the run of the
// node that it ends: so a node that has started again since then rejoins, and
// one that is still running stays out. No clock is involved.
type roster struct {
	self      string
	run       uint64
	clustered bool
	members   map[string]wire.Member
	tables    map[string]*Table
	opened    map[string]bool // the tables that the application has asked for in this run
	others    []string        // derived from members
}

func newRoster(config Config, run uint64) roster {
	r := roster{
		self: config.Name, run: run, clustered: config.Clustered,
		members: map[string]wire.Member{}, tables: map[string]*Table{}, opened: map[string]bool{},
	}
	for name, address := range config.Members {
		r.members[name] = wire.Member{Name: name, Address: address}
	}
	r.members[r.self] = wire.Member{Name: r.self, Address: config.Address, Version: 1, Run: run}
	r.derive()
	return r
}

// peers returns the other members, sorted. A node that has left has none.
func (r *roster) peers() []string { return r.others }

func (r *roster) removed() bool { return r.members[r.self].Left }

func (r *roster) derive() {
	r.others = nil
	for _, name := range slices.Sorted(maps.Keys(r.members)) {
		if name != r.self && !r.members[name].Left && r.clustered && !r.removed() {
			r.others = append(r.others, name)
		}
	}
}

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

// merge takes the newer of each record, and reports whether any was.
func (r *roster) merge(records []wire.Member) (changed bool) {
	for _, theirs := range records {
		ours, known := r.members[theirs.Name]
		if known && compareRecords(theirs, ours) <= 0 || validName("member", theirs.Name) != nil {
			continue
		}
		if theirs.Name == r.self && theirs.Run != r.run {
			ours.Version = theirs.Version + 1 // that was about an earlier run
			theirs = ours
		}
		r.members[theirs.Name], changed = theirs, true
	}
	r.derive()
	return changed
}

// restore merges a roster that this node stored.
func (r *roster) restore(stored wire.Roster) {
	r.merge(stored.Members)
	for _, table := range stored.Tables {
		if !r.opened[table.Name] {
			r.tables[table.Name] = newTable(table)
		}
	}
}

func (r *roster) message() wire.Roster {
	var m wire.Roster
	for _, name := range slices.Sorted(maps.Keys(r.members)) {
		m.Members = append(m.Members, r.members[name])
	}
	for _, table := range r.sortedTables() {
		m.Tables = append(m.Tables, wire.Table{Name: table.Name, Type: uint8(table.Type), Registry: table.Registry})
	}
	return m
}
