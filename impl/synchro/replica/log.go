package replica

import (
	"math"
	"slices"
)

// RowKind says what a row is.
type RowKind string

// The kinds of row. The first three wait in the limbo for a quorum.
const (
	KindTxn      RowKind = "txn"      // a client's transaction
	KindMember   RowKind = "member"   // a change to the configuration
	KindPromote  RowKind = "promote"  // the first row of a term
	KindConfirm  RowKind = "confirm"  // commits earlier rows
	KindRollback RowKind = "rollback" // voids earlier rows; our design writes none
)

// Row is one entry of the log. Indexes start at 1.
type Row struct {
	Kind   RowKind
	Term   uint64 // of the leader that wrote it
	Data   []byte // KindTxn: the transaction, which the protocol does not read
	Member Member // KindMember: the member as it is to be
	Index  uint64 // a CONFIRM commits up to here; a ROLLBACK voids what is past it
}

// Log is a node's rows and what they have decided, as in tla/synchro/SynchroLog.tla.
// Always, Base <= Commit <= End().
type Log struct {
	// Base is the last index whose row has been dropped into a snapshot, or 0.
	Base uint64
	// BaseTerm is the term of that row.
	BaseTerm uint64
	// Rows holds the rows past Base. None is overwritten in place, so a slice of them stays valid.
	Rows []Row
	// Commit is the commit index: the rows up to it are decided and never change. It only grows.
	Commit uint64
	// Configuration is the outcome of the membership rows up to Commit. Unlike in
	// Raft, a change has no effect before it commits (rule J4).
	Configuration Configuration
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

// Limbo lists, in order, the indexes of the rows that wait for a quorum: those past
// Commit that are no CONFIRM or ROLLBACK, and that no later ROLLBACK voids.
func (l *Log) Limbo() []uint64 {
	var limbo []uint64
	voidPast := uint64(math.MaxUint64)
	for i := l.End(); i > l.Commit; i-- {
		switch row := l.Row(i); {
		case row.Kind == KindRollback:
			voidPast = min(voidPast, row.Index)
		case row.Kind != KindConfirm && i <= voidPast:
			limbo = append(limbo, i)
		}
	}
	slices.Reverse(limbo)
	return limbo
}

// ListedMembers is the configuration, plus the nodes whose registration is still
// in the limbo. The specification calls it Listed.
func (l *Log) ListedMembers() Configuration {
	listed := l.Configuration
	for _, i := range l.pendingChanges() {
		if m := l.Row(i).Member; m.Suffrage != NotMember && !listed.Has(m.ID) {
			listed = listed.with(m)
		}
	}
	return listed
}

// Lists reports whether a node is among ListedMembers. For a member, it does not scan the limbo.
func (l *Log) Lists(id string) bool { return l.Configuration.Has(id) || l.ListedMembers().Has(id) }

// pendingChanges lists the membership rows in the limbo.
func (l *Log) pendingChanges() []uint64 {
	return slices.DeleteFunc(l.Limbo(), func(i uint64) bool { return l.Row(i).Kind != KindMember })
}

// commitTo advances the commit index, and with it the configuration.
func (l *Log) commitTo(k uint64) {
	if k <= l.Commit {
		return
	}
	for _, i := range l.pendingChanges() {
		if i <= k {
			l.Configuration = l.Configuration.with(l.Row(i).Member)
		}
	}
	l.Commit = k
}

// holds reports whether the log has a row of this term at an index from Base on.
func (l *Log) holds(index, term uint64) bool { return index <= l.End() && l.TermAt(index) == term }

// fits is Raft's consistency check: the log has a row with the message's Index and IndexTerm. That
// is the row before the message's rows or, in a request, the last that the sender has committed. An
// index below Base passes, since its term is no longer known.
func (l *Log) fits(msg *Message) bool { return msg.Index < l.Base || l.holds(msg.Index, msg.IndexTerm) }

// merge appends the rows of a message that fits, and applies the last CONFIRM among them. As in
// Raft, an existing row with another term is removed, with all after it. merge returns the index up
// to which the log is unchanged.
func (l *Log) merge(msg *Message) (unchangedUpTo uint64) {
	unchangedUpTo = l.End()
	for j, row := range msg.Rows {
		i := msg.Index + uint64(j) + 1
		if i <= l.Commit || l.holds(i, row.Term) {
			continue
		}
		if i <= l.End() {
			unchangedUpTo = i - 1
			l.Rows = l.Slice(l.Base, i-1)
		}
		l.Rows = append(l.Rows, msg.Rows[j:]...)
		break
	}
	for _, row := range slices.Backward(msg.Rows) {
		if row.Kind == KindConfirm {
			l.commitTo(row.Index)
			break
		}
	}
	return unchangedUpTo
}

// install takes in a snapshot. Rows past it stay if they continue it, since
// they may have been acknowledged.
func (l *Log) install(snapshot *Message) {
	if snapshot.Index <= l.Commit {
		return
	}
	var rest []Row
	if l.holds(snapshot.Index, snapshot.IndexTerm) {
		rest = l.Slice(snapshot.Index, l.End())
	}
	*l = Log{
		Base: snapshot.Index, BaseTerm: snapshot.IndexTerm, Rows: rest,
		Commit: snapshot.Index, Configuration: snapshot.Configuration,
	}
}
