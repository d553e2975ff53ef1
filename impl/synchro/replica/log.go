package replica

import (
	"math"
	"slices"
)

// Kind says what a row is.
type Kind string

// The kinds of row. The first three wait in the limbo for a quorum.
const (
	KindTxn      Kind = "txn"
	KindMember   Kind = "member"
	KindPromote  Kind = "promote"
	KindConfirm  Kind = "confirm"
	KindRollback Kind = "rollback"
)

// Row is one entry of the log.
type Row struct {
	Kind   Kind
	Term   uint64
	Data   []byte // a transaction
	Member Member // a change to the table
	Index  uint64 // a CONFIRM commits up to here; a ROLLBACK voids what is past it
}

// Log is a node's rows, limbo and membership table, as in tla/synchro/SynchroLog.tla.
// No row is overwritten in place, so a slice of Rows stays valid.
type Log struct {
	Base     uint64 // rows up to here are inside a snapshot
	BaseTerm uint64
	Rows     []Row
	Commit   uint64
	Table    Table // as of Commit
}

// End is the index of the last row.
func (l *Log) End() uint64 { return l.Base + uint64(len(l.Rows)) }

// Row returns the row at an index past Base.
func (l *Log) Row(i uint64) *Row { return &l.Rows[i-l.Base-1] }

// TermAt returns the term at an index from Base on.
func (l *Log) TermAt(i uint64) uint64 {
	if i == l.Base {
		return l.BaseTerm
	}
	return l.Row(i).Term
}

// LastTerm is the term of the last row.
func (l *Log) LastTerm() uint64 { return l.TermAt(l.End()) }

// Slice returns the rows past one index and up to another.
func (l *Log) Slice(after, upto uint64) []Row { return slices.Clip(l.Rows[after-l.Base : upto-l.Base]) }

// Limbo lists, in order, the rows that wait for a quorum.
func (l *Log) Limbo() []uint64 {
	var limbo []uint64
	live := uint64(math.MaxUint64)
	for i := l.End(); i > l.Commit; i-- {
		switch row := l.Row(i); {
		case row.Kind == KindRollback:
			live = min(live, row.Index)
		case row.Kind != KindConfirm && i <= live:
			limbo = append(limbo, i)
		}
	}
	slices.Reverse(limbo)
	return limbo
}

// Listed is what a ballot lists: the table, and registrations in the limbo.
func (l *Log) Listed() Table {
	table := l.Table
	for _, i := range l.pendingChanges() {
		if m := l.Row(i).Member; m.Role != RoleNone && !table.Has(m.ID) {
			table = table.with(m)
		}
	}
	return table
}

func (l *Log) pendingChanges() []uint64 {
	return slices.DeleteFunc(l.Limbo(), func(i uint64) bool { return l.Row(i).Kind != KindMember })
}

// commitTo is where a membership row takes effect.
func (l *Log) commitTo(k uint64) {
	if k <= l.Commit {
		return
	}
	for _, i := range l.pendingChanges() {
		if i <= k {
			l.Table = l.Table.with(l.Row(i).Member)
		}
	}
	l.Commit = k
}

func (l *Log) holds(index, term uint64) bool { return index <= l.End() && l.TermAt(index) == term }

// fits reports whether the log has the row that a message names: the one before
// its rows, or the last that a requester has committed. A row below Base passes.
func (l *Log) fits(m *Message) bool { return m.Index < l.Base || l.holds(m.Index, m.IndexTerm) }

// merge takes in rows that fit, and obeys their CONFIRMs. It returns the index
// up to which the log is as it was.
func (l *Log) merge(m *Message) (intact uint64) {
	intact = l.End()
	for j, row := range m.Rows {
		if i := m.Index + uint64(j) + 1; i > l.Commit && !l.holds(i, row.Term) {
			if i <= l.End() {
				intact, l.Rows = i-1, l.Slice(l.Base, i-1)
			}
			l.Rows = append(l.Rows, m.Rows[j:]...)
			break
		}
	}
	for _, row := range slices.Backward(m.Rows) {
		if row.Kind == KindConfirm {
			l.commitTo(row.Index)
			break
		}
	}
	return intact
}

// install takes in a snapshot. Rows past it stay if they continue it, since
// they may have been acknowledged.
func (l *Log) install(m *Message) {
	if m.Index <= l.Commit {
		return
	}
	var rest []Row
	if l.holds(m.Index, m.IndexTerm) {
		rest = l.Slice(m.Index, l.End())
	}
	*l = Log{Base: m.Index, BaseTerm: m.IndexTerm, Rows: rest, Commit: m.Index, Table: m.Table}
}
