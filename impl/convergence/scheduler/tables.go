package scheduler

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/tidemark-project/tidemark/impl/convergence/cell"
	"github.com/tidemark-project/tidemark/impl/convergence/wire"
)

// ErrTableType says that a table is known with another type, or in the other database.
var ErrTableType = errors.New("table has another type")

// Table is a table that is open to this node's users. The shards also carry
// the tables that only other members have opened.
type Table struct {
	Name     string
	Type     cell.Type
	Registry bool // it lives in memory

	// id is the table's name in cells and operations. It includes the type, so
	// that members which disagree about a type can never mix their cells.
	id string
}

func newTable(t wire.Table) *Table {
	return &Table{t.Name, cell.Type(t.Type), t.Registry, t.Name + "=" + cell.Type(t.Type).String()}
}

// TableName returns the name that users know a cell's table by, which is its id without the type.
func TableName(of cell.ID) string { return of.Table[:max(strings.LastIndexByte(of.Table, '='), 0)] }

// Cell returns the ID of one of the table's cells.
func (t *Table) Cell(key string) cell.ID { return cell.ID{Table: t.id, Key: key} }

// Kind names the table's type and database, as in "set" or "counter:registry".
func (t *Table) Kind() string {
	if t.Registry {
		return t.Type.String() + ":registry"
	}
	return t.Type.String()
}

func (t *Table) record() wire.Table {
	return wire.Table{Name: t.Name, Type: uint8(t.Type), Registry: t.Registry}
}

// tableSet is the tables that one node has opened. The zero value is empty.
type tableSet struct {
	byName map[string]*Table
	sum    uint64 // of their hashes
}

// put adds a table, in place of any other with its name.
func (s *tableSet) put(record wire.Table) *Table {
	if s.byName == nil {
		s.byName = map[string]*Table{}
	}
	if old := s.byName[record.Name]; old != nil {
		s.sum -= hashOf(old.record())
	}
	s.sum += hashOf(record)
	s.byName[record.Name] = newTable(record)
	return s.byName[record.Name]
}

func (s *tableSet) sorted() (tables []*Table) {
	for _, name := range slices.Sorted(maps.Keys(s.byName)) {
		tables = append(tables, s.byName[name])
	}
	return tables
}

// RegisterTable opens a table, for good: it is logged ahead of any write to it,
// so that after a restart no acknowledged write waits for its table (rule P6).
//
// A stored table may be opened again as another kind only if this node has met
// that kind at a member, which is how a node with the wrong kind is put right
// (rule M5). The cells of the old kind stay, under their own id.
func (sc *Scheduler) RegisterTable(name string, kind cell.Type, registry bool) (*Table, error) {
	table := newTable(wire.Table{Name: name, Type: uint8(kind), Registry: registry})
	if err := validName("table", name); err != nil {
		return nil, err
	}
	if !kind.Valid() || len(sc.shardsOf(registry)) == 0 {
		return nil, fmt.Errorf("%w: this node has no tables of the kind that %s asks for", ErrTableType, name)
	}
	known := sc.Table(name)
	if known != nil && *known == *table {
		sc.roster.opened[name] = true
		return known, nil
	}
	if known == nil && strings.ContainsRune(name, 0) {
		return nil, fmt.Errorf("%w: a table's name may not hold NUL, which no command line could pass", ErrBadName)
	}
	if known != nil && (sc.roster.opened[name] || !sc.carries(table)) {
		return nil, fmt.Errorf("%w: %s is a %s, not a %s", ErrTableType, name, known.Kind(), table.Kind())
	}
	table = sc.roster.tables.put(table.record())
	sc.roster.opened[name] = true
	if err := sc.carry(table); err != nil {
		return nil, err
	}
	if known != nil {
		sc.setOpened(known, false)
	}
	sc.setOpened(table, true)
	for _, peer := range sc.contacts() {
		sc.compareTable(peer, name)
	}
	changed := wire.Records{Tables: []wire.Table{table.record()}}
	sc.logRoster(changed)
	sc.spread(changed)
	return table, nil
}

func (sc *Scheduler) setOpened(table *Table, opened bool) {
	for _, s := range sc.shardsOf(table.Registry) {
		s.SetOpened(table.id, opened)
	}
}

// carry makes the shards fold and store a table, whether or not it is open here (rule P6).
func (sc *Scheduler) carry(table *Table) error {
	for _, s := range sc.shardsOf(table.Registry) {
		if s.MeetTables(table.id) {
			if err := sc.collect(s, nil); err != nil {
				return err
			}
		}
	}
	return nil
}

func (sc *Scheduler) carries(table *Table) bool {
	return slices.ContainsFunc(sc.shardsOf(table.Registry), func(s *shard) bool { return s.HasTable(table.id) })
}

// inUse reports whether a database is worth syncing: it has a table here, or a member has applied
// operations in it, for a table that this node does not know yet.
func (sc *Scheduler) inUse(registry bool) bool {
	return slices.ContainsFunc(sc.shardsOf(registry), func(s *shard) bool { return s.HasTables() || s.usedElsewhere })
}

// Table returns the open table with this name, or nil.
func (sc *Scheduler) Table(name string) *Table { return sc.roster.tables.byName[name] }

// Tables returns the open tables, sorted by name.
func (sc *Scheduler) Tables() []*Table { return sc.roster.tables.sorted() }

func (r *roster) tableIDs(registry bool) (ids []string) {
	for _, table := range r.tables.sorted() {
		if table.Registry == registry {
			ids = append(ids, table.id)
		}
	}
	return ids
}

// meetTables takes in the tables that another node has opened. A conflict is no
// reason to refuse that node: its other tables are sound, and the cells of the
// two kinds have different ids (rule M5).
func (sc *Scheduler) meetTables(from string, m wire.Roster) error {
	l := sc.link(from)
	l.rosterAt = sc.env.Now.Elapsed
	if m.Whole&wire.Tables != 0 || m.TablesSum == 0 {
		l.forgetTables()
	}
	for _, record := range m.Tables {
		if err := sc.carry(l.tables.put(record)); err != nil {
			return err
		}
		sc.compareTable(from, record.Name)
	}
	return nil
}

func (l *link) forgetTables() { l.tables, l.conflicts = tableSet{}, nil }

// compareTable notes whether another node disagrees with this one about a table.
func (sc *Scheduler) compareTable(peer, name string) {
	l := sc.link(peer)
	ours, theirs := sc.Table(name), l.tables.byName[name]
	if ours == nil || theirs == nil || *ours == *theirs {
		delete(l.conflicts, name)
		return
	}
	if l.conflicts == nil {
		l.conflicts = map[string]string{}
	}
	conflict := fmt.Sprintf("table %s is a %s there and a %s here", name, theirs.Kind(), ours.Kind())
	if l.conflicts[name] != conflict {
		l.conflicts[name] = conflict
		sc.env.Logger.Error("a member disagrees about a table", "peer", peer, "conflict", conflict)
	}
}

func (sc *Scheduler) tableAlarms() (alarms []Alarm) {
	for _, name := range sc.roster.peers() {
		l := sc.links[name]
		if l == nil || sc.env.Now.Elapsed >= l.rosterAt+peerReportTTL {
			continue
		}
		for _, conflict := range slices.Sorted(maps.Values(l.conflicts)) {
			detail := fmt.Sprintf("member %s: %s, so neither reads the other's writes to it", name, conflict)
			alarms = append(alarms, Alarm{Name: AlarmConflict, Detail: detail})
		}
	}
	return alarms
}
