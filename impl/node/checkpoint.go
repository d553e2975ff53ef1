package node

import (
	"errors"

	"github.com/tidemark-project/tidemark/impl/replica"
	"github.com/tidemark-project/tidemark/impl/store/kv"
)

// Checkpoint is one atomic write to the store.
type Checkpoint struct {
	Shards []ShardChanges
	Roster []byte
	// Release is the first log record that is still needed once this is durable.
	Release uint64
}

// ShardChanges is one shard's part of a Checkpoint.
type ShardChanges struct {
	Index   uint16
	Changes *kv.Changes
}

// Checkpoint stores every shard that has changed, now or when the checkpoint
// being written is done.
func (n *Node) Checkpoint() error {
	for _, s := range n.shards {
		if unsaved, _ := s.NeedsCheckpoint(); unsaved && s.memory != nil {
			if err := n.checkpointInMemory(s); err != nil {
				return err
			}
		}
	}
	return n.checkpoint()
}

// startCheckpoint returns a shard's changes, or nil if it cannot checkpoint now.
func startCheckpoint(s *shard) (*kv.Changes, error) {
	if err := s.Checkpoint(); err != nil && !errors.Is(err, replica.ErrNotEnabled) {
		return nil, err
	}
	return s.TakeEffects().Checkpoint, nil
}

func (n *Node) checkpointInMemory(s *shard) error {
	changes, err := startCheckpoint(s)
	if changes == nil {
		return err
	}
	s.memory.Apply(changes)
	return n.collect(s, s.CheckpointDone())
}

func (n *Node) checkpoint() error {
	if n.storage.due = n.storage.saving != nil; n.storage.due || !n.storage.durable {
		return nil
	}
	c := &Checkpoint{Release: n.storage.persisted + 1}
	for _, s := range n.main {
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
		if !unsaved {
			s.keepFrom = n.storage.persisted + 1
		}
		c.Release = min(c.Release, s.keepFrom)
	}
	if len(c.Shards) > 0 {
		c.Roster = n.storedRoster().AppendTo(nil)
		n.storage.saving, n.effects.Checkpoint = c, c
	}
	return nil
}

// CheckpointDone says that the last Effects.Checkpoint is durable.
func (n *Node) CheckpointDone() error {
	saved := n.storage.saving
	n.storage.saving = nil
	for _, part := range saved.Shards {
		s := n.main[part.Index]
		if err := n.collect(s, s.CheckpointDone()); err != nil {
			return err
		}
	}
	return nil
}
