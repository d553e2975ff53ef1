package scheduler

import (
	"errors"
	"slices"

	"github.com/tidemark-project/tidemark/impl/platform/kv"
	"github.com/tidemark-project/tidemark/impl/platform/machine"
)

// Checkpoint is one atomic write to the store.
type Checkpoint struct {
	Shards []ShardChanges
	Roster []byte
	// Release is the first log record that is still needed once this is durable.
	Release uint64

	issued uint64 // the last log record that had been issued when it began
}

// ShardChanges is one shard's part of a Checkpoint.
type ShardChanges struct {
	Index   uint16
	Changes *kv.Changes
}

// Checkpoint stores every shard that has changed, now or when the checkpoint
// being written is done.
func (sc *Scheduler) Checkpoint() error {
	for _, s := range sc.shards {
		if unsaved, _ := s.NeedsCheckpoint(); unsaved && s.memory != nil {
			if err := sc.checkpointInMemory(s); err != nil {
				return err
			}
		}
	}
	return sc.checkpoint()
}

// startCheckpoint returns a shard's changes, or nil if it cannot checkpoint now.
func startCheckpoint(s *shard) (*kv.Changes, error) {
	if err := s.Checkpoint(); err != nil && !errors.Is(err, machine.ErrNotEnabled) {
		return nil, err
	}
	return s.TakeEffects().Checkpoint, nil
}

func (sc *Scheduler) checkpointInMemory(s *shard) error {
	changes, err := startCheckpoint(s)
	if changes == nil {
		return err
	}
	s.memory.Apply(changes)
	return sc.collect(s, s.CheckpointDone())
}

// CheckpointAfter reports whether a stored checkpoint began after a log record was
// issued, and so has the roster of that time. If not, it sees that one is under way.
func (sc *Scheduler) CheckpointAfter(record uint64) (stored bool, err error) {
	if saved := sc.storage.saved; saved != nil && saved.issued >= record {
		return true, nil
	}
	return false, sc.checkpointIf(true)
}

// Flush reports whether the store holds everything, so that the log is not needed.
// If not, it starts the next checkpoint that this takes.
func (sc *Scheduler) Flush() (flushed bool, err error) {
	issued, persisted := sc.Logged()
	if sc.storage.saving != nil || persisted < issued {
		return false, nil
	}
	unsaved := slices.ContainsFunc(sc.main, func(s *shard) bool {
		unsaved, _ := s.NeedsCheckpoint()
		return unsaved
	})
	if saved := sc.storage.saved; saved != nil && saved.Release == issued+1 && !unsaved {
		return true, nil
	}
	return false, sc.checkpointIf(true)
}

func (sc *Scheduler) checkpoint() error { return sc.checkpointIf(false) }

// checkpointIf starts a checkpoint if a shard has changed, or if forced to.
func (sc *Scheduler) checkpointIf(forced bool) error {
	sc.storage.due = sc.storage.saving != nil
	if sc.storage.due || !sc.storage.durable {
		return nil
	}
	c := &Checkpoint{Release: sc.storage.persisted + 1}
	c.issued, _ = sc.Logged()
	for _, s := range sc.main {
		unsaved, _ := s.NeedsCheckpoint()
		if unsaved {
			changes, err := startCheckpoint(s)
			if err != nil {
				return err
			}
			if unsaved = changes == nil; !unsaved {
				c.Shards = append(c.Shards, ShardChanges{s.id.Index, changes})
			}
		}
		// A write that is stored but not folded would have its only copy in a page of the
		// tree, and no frontier would show it missing. The log keeps a second one meanwhile.
		if !unsaved && !s.holdsUnfoldedWrite() {
			s.keepFrom = sc.storage.persisted + 1
		}
		c.Release = min(c.Release, s.keepFrom)
	}
	if len(c.Shards) > 0 || forced {
		c.Roster = sc.storedRoster().AppendTo(nil)
		sc.storage.saving, sc.effects.Checkpoint = c, c
	}
	return nil
}

// CheckpointDone says that the last Effects.Checkpoint is durable.
func (sc *Scheduler) CheckpointDone() error {
	saved := sc.storage.saving
	sc.storage.saving, sc.storage.saved = nil, &Checkpoint{Release: saved.Release, issued: saved.issued}
	for _, part := range saved.Shards {
		s := sc.main[part.Index]
		if err := sc.collect(s, s.CheckpointDone()); err != nil {
			return err
		}
		sc.logAdoption(s)
	}
	return nil
}

func (s *shard) holdsUnfoldedWrite() bool {
	return len(s.unacked) > 0 && s.InTree(s.unacked[0]) && !s.Applied(s.unacked[0])
}
