package replica

// Counters count a replica's rarer events.
type Counters struct {
	Doored          uint64 // new operations admitted at or below the watermark
	Held            uint64 // operations that could not fold on arrival
	Truncated       uint64 // operations removed from the tree
	CompactionHolds uint64 // cycles of compaction that stopped at an operation which is not folded here (rule W6)
	CompleteRounds  uint64
	CappedRounds    uint64
	PagesPulled     uint64
	Installs        uint64
	Rebuilds        uint64 // of a tree that had lost pages
	CellLosses      uint64 // boots that found the cells damaged
	Repairs         uint64 // of lost cells
	Rebootstraps    [TriggerOwed + 1]uint64
	Refusals        [RefusalTables + 1]uint64
	SweepAborts     [LayerTree + 1]uint64
}

// Trigger is why a re-bootstrap was scheduled.
type Trigger uint8

// The triggers.
const (
	TriggerGap        Trigger = iota // two complete rounds left a gap (rule B2)
	TriggerReclaimed                 // a page was swept, with operations that are needed here (rule B3)
	TriggerUnservable                // the peer's tree stays damaged (rule B4)
	TriggerOwed                      // it was scheduled before the last boot (rule B5)
)

func (t Trigger) String() string {
	return [...]string{"frontier_gap", "pages_reclaimed", "root_unservable", "install_owed"}[t]
}

// Refusal is why a snapshot could not replace the local state.
type Refusal uint8

// The refusals.
const (
	RefusalBehind Refusal = iota // it lacks something that is applied and truncated here (rule B9)
	RefusalTables                // a table has data on one side and is unknown on the other (rule B8)
)

func (r Refusal) String() string { return [...]string{"source_behind_truncation", "table_missing"}[r] }

// Layer is where a sweep found a page to be lost.
type Layer uint8

// The layers.
const (
	LayerStore   Layer = iota // the store has no such page
	LayerContent              // the page does not match its hash
	LayerTree                 // the tree is known to be damaged, and awaits its rebuild
)

func (l Layer) String() string { return [...]string{"store", "content", "tree"}[l] }
