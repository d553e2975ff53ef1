package db

import (
	"cmp"
	"crypto/sha256"
	"time"

	"github.com/tidemark-project/tidemark/impl/convergence/replica"
	"github.com/tidemark-project/tidemark/impl/convergence/scheduler"
)

// ShardStatus describes one shard. Its history is the operations that it retains
// until every member has stored them. spec/glossary.md explains the other terms.
type ShardStatus struct {
	ID           ShardID
	FrontierHash [sha256.Size]byte // of Frontier

	Open      bool      // false while it applies its history again, after a start or a snapshot
	Serves    bool      // it is open, and its cells are not lost
	Origin    Origin    // what its writes are issued under
	Frontier  Frontier  // what it has applied
	Durable   Frontier  // what its last checkpoint holds
	Origins   int       // how many Frontier has
	Archived  int       // origins that have gone quiet, and are read from the store only when needed
	Watermark Watermark // how far its history has been truncated
	Retained  int       // operations in its history
	Unfolded  int       // those of them that are not applied yet
	Holes     []Hole    // at most one for each origin
	Damaged   bool      // its history has lost pages
	Contents  uint64    // a digest of its cells
	CellsLost bool      // cells were damaged, and are not repaired yet
	// Unrecoverable is an upper bound on the operations that the lost cells held and that no member is
	// known to have.
	Unrecoverable uint64
	Installing    bool         // it is fetching or installing a snapshot
	Stalled       bool         // clustering is on and there is no other member, so nothing is truncated
	Peers         []PeerStatus // one for each other member
	Counters      Counters
}

// Watermark is a place in a shard's history, which is sorted by time and then by dot.
type Watermark struct {
	Time uint64 // of a hybrid logical clock: 48 bits of Unix milliseconds above 16 logical bits
	Dot
}

// Compare orders two places.
func (w Watermark) Compare(other Watermark) int {
	return cmp.Or(cmp.Compare(w.Time, other.Time), w.Dot.Compare(other.Dot))
}

// Hole is where an origin's operations wait for an earlier one that has not arrived.
type Hole struct {
	Held   Dot           // the first operation that waits
	Age    time.Duration // how long it has waited
	Orphan bool          // no member has applied it either
}

// PeerStatus is a shard's view of one member.
type PeerStatus struct {
	Name        string
	Witness     Frontier      // what the member has confirmed to be in its checkpoint
	Unconfirmed int           // retained operations that it has not confirmed
	Silent      time.Duration // since its last report, or since the start
	Strikes     int           // recent sync rounds in a row that left it ahead
	Owed        bool          // a snapshot is to be fetched from it
	GapVerdicts uint64        // all the complete sync rounds that left it ahead
	Differs     bool          // its cells differed from this shard's, although their frontiers were equal
}

// Counters count a shard's rarer events since the database was opened.
type Counters struct {
	Doored          uint64 // new operations that arrived at or below the watermark
	Held            uint64 // operations that could not be applied on arrival
	Truncated       uint64 // operations removed from the history
	CompactionHolds uint64 // compaction cycles cut short by an operation that is not applied
	CompleteRounds  uint64 // sync rounds that ran to their end
	CappedRounds    uint64 // sync rounds paused by the page budget or a timeout
	PagesPulled     uint64 // pages of history received from members
	Installs        uint64 // snapshots installed or merged
	Rebuilds        uint64 // times that the history was rebuilt after losing pages
	CellLosses      uint64 // starts that found the cells damaged
	Repairs         uint64 // repairs of damaged cells

	Rebootstraps [4]uint64 // snapshots asked for, indexed by RebootstrapReason
	Refusals     [2]uint64 // snapshots that could not replace the cells, indexed by RefusalReason
	SweepAborts  [3]uint64 // garbage collections stopped by a lost page, indexed by SweepLayer
}

// RebootstrapReason is why a shard asked for a snapshot.
type RebootstrapReason uint8

// String returns frontier_gap, pages_reclaimed, root_unservable or install_owed, for 0 to 3.
func (r RebootstrapReason) String() string { return replica.Trigger(r).String() }

// RefusalReason is why a snapshot could not replace a shard's cells.
type RefusalReason uint8

// String returns source_behind_truncation or table_missing, for 0 and 1.
func (r RefusalReason) String() string { return replica.Refusal(r).String() }

// SweepLayer is where a garbage collection found a page to be lost.
type SweepLayer uint8

// String returns store, content or tree, for 0 to 2.
func (l SweepLayer) String() string { return replica.Layer(l).String() }

func publicShardStatus(s scheduler.ShardStatus) ShardStatus {
	return ShardStatus{
		ID: ShardID(s.ID), FrontierHash: s.FrontierHash, Open: s.Open, Serves: s.Serves, Origin: Origin(s.Origin),
		Origins: s.Origins, Archived: s.Archived,
		Watermark: Watermark{uint64(s.Watermark.Time), publicDot(s.Watermark.Dot)},
		Retained:  s.Retained, Unfolded: s.Unfolded, Holes: convertAll(s.Holes, publicHole),
		Damaged: s.Damaged, Contents: s.Contents, CellsLost: s.CellsLost, Unrecoverable: s.Unrecoverable,
		Installing: s.Installing, Stalled: s.Stalled,
		Peers: convertAll(s.Peers, publicPeerStatus), Counters: Counters(s.Counters),
	}
}

func publicHole(h replica.Hole) Hole { return Hole{publicDot(h.Held), h.Age, h.Orphan} }

func publicPeerStatus(p replica.PeerStatus) PeerStatus {
	return PeerStatus{
		Name: p.Name, Unconfirmed: p.Unconfirmed, Silent: p.Silent,
		Strikes: p.Strikes, Owed: p.Owed, GapVerdicts: p.GapVerdicts, Differs: p.Differs,
	}
}
