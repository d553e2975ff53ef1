package replica

import (
	"errors"
	"fmt"
	"maps"

	"github.com/tidemark-project/tidemark/impl/convergence/cell"
	"github.com/tidemark-project/tidemark/impl/convergence/frontier"
	"github.com/tidemark-project/tidemark/impl/internal/guard"
	"github.com/tidemark-project/tidemark/impl/platform/codec"
	"github.com/tidemark-project/tidemark/impl/platform/kv"
	"github.com/tidemark-project/tidemark/impl/platform/machine"
)

// checkCells holds the stored rows to the checkpoint's digest (rule R7).
func (m *image) checkCells(stored kv.Reader) (intact bool, err error) {
	cells := cell.Reader{Rows: stored, Space: m.cellSpace}
	digest, err := cells.ScanDigest()
	intact = digest == m.digest
	if err == nil && m.format1 {
		// It has no digest yet, but its counts of live entries show a missing row.
		var live map[string]uint64
		live, err = cells.ScanLive()
		intact, m.digest = maps.Equal(live, m.live), digest
	}
	switch {
	case errors.Is(err, kv.ErrBadRow), errors.Is(err, codec.ErrMalformed):
		return false, nil
	case err == nil && !intact && m.absent:
		return false, fmt.Errorf("%w: there are cells, and no checkpoint of them", kv.ErrDamaged)
	}
	return intact, err
}

// CheckStore returns an error unless a shard's store holds all the cells that it should.
func CheckStore(stored kv.Reader) error {
	saved, err := loadImage(stored)
	if err != nil {
		return err
	}
	intact, err := saved.checkCells(stored)
	if err == nil && (!intact || saved.lost != nil) {
		err = fmt.Errorf("%w: cells are missing or changed", kv.ErrDamaged)
	}
	return err
}

// reached returns the highest frontier that the checkpoint knows its replica to have had.
func (m *image) reached() frontier.Vector {
	if m.lost == nil {
		return m.frontier
	}
	return frontier.Highest(m.frontier, *m.lost)
}

// discardCells gives up damaged cells, with the frontier that vouched for them.
// Keeping any would be worse: a join reads a missing entry as a removal. The tree
// stays, and has every write that a member may lack.
func (m *image) discardCells() {
	m.lost = new(m.reached())
	m.frontier, m.pending, m.live, m.digest, m.discarded = nil, nil, nil, cell.Digest{}, true
}

// Adoption is the fact that a checkpoint holds a shard's nth install. The log
// holds none of what an install brings, so it keeps this instead: a store that has
// been rolled back behind the install is then noticed.
type Adoption struct {
	Install  uint64
	Frontier frontier.Vector
}

// Adoption returns the last install that a checkpoint holds.
func (r *Replica) Adoption() Adoption { return Adoption{r.saved.installs, r.saved.frontier} }

// CellsLost reports whether the cells lack something that they once had.
func (r *Replica) CellsLost() bool { return r.lost != nil }

// CheckpointLacksCells is CellsLost for the last checkpoint.
func (r *Replica) CheckpointLacksCells() bool { return r.saved.lost != nil }

// Serves reports whether clients may read and write (rule R8). A replica that has
// lost cells takes part in rounds, but its values would be older than ones it has given.
func (r *Replica) Serves() bool { return r.Open() && r.lost == nil }

// Repaired lets the replica serve again, once it has all that it lost (rule R8).
// Its own later writes depend on that, so they must have folded too.
func (r *Replica) Repaired() error {
	if !r.Open() || r.lost == nil {
		return machine.ErrNotEnabled
	}
	if r.on(guard.RepairWait) && !r.frontier.Bounds().CoversAll(*r.lost) {
		return machine.ErrNotEnabled
	}
	if err := r.requireNothingReady(); err != nil {
		return err
	}
	r.lost, r.upkeep.unsaved = nil, true
	r.counters.Repairs++
	r.env.Logger.Warn("repaired the damaged cells")
	r.tracer.step("Repaired")
	return nil
}

// Unrecoverable counts, from above, the lost operations that are neither in the tree nor at a member.
func (r *Replica) Unrecoverable() (count uint64) {
	if r.lost == nil {
		return 0
	}
	available := r.frontier.Bounds()
	for _, p := range r.peers {
		available = frontier.Highest(available, p.witness)
	}
	for _, dot := range *r.lost {
		if last := r.index.HighestAbsent(dot); !available.Covers(last) {
			count += last.Seq - available.Bound(last.Origin)
		}
	}
	return count
}

// compareContents notes whether a member's cells differ from these, if both
// checkpoints are at one frontier (rule R9). Nothing tells which is right, so
// nothing follows but an alarm.
func (r *Replica) compareContents(p *peer, theirs frontier.Vector, contents uint64) {
	if !r.saved.frontier.CoversAll(theirs) || !theirs.CoversAll(r.saved.frontier) {
		return
	}
	differ := contents != r.saved.digest.Contents
	if differ && !p.differs {
		r.env.Logger.Error("a member has other contents at the same frontier", "peer", p.name)
	}
	p.differs = differ
}
