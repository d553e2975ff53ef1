package host

import "github.com/tidemark-project/tidemark/impl/synchro/replica"

// rowOverhead is about what a row takes in memory besides its data.
const rowOverhead = 128

// checkpoints bound the log. One is due when the rows since the last outweigh
// both the setting and the store, so their cost per write stays constant. The
// rows back to the checkpoint before it stay, for replicas that are behind.
type checkpoints struct {
	logged        int // bytes of rows applied since the last one began
	checkpointing bool
}

func (n *Node) startCheckpoint() error {
	if n.checkpointing || n.driver.Data != replica.DataDisk || n.logged < max(n.config.Settings.CheckpointBytes, n.store.bytes) {
		return nil
	}
	index, view := n.applied, n.store.view()
	anchor, err := n.disk.save(n.driver.Since(index), traceLines{})
	if err != nil {
		return err
	}
	n.checkpointing, n.logged = true, 0
	n.workers.Go(func() {
		s, err := writeSnapshot(n.life, n.config.Dir, index, view.chunks())
		n.post(func() { n.finishCheckpoint(s, anchor, err) })
	})
	return nil
}

func (n *Node) finishCheckpoint(s snapshot, anchor uint64, err error) {
	n.checkpointing = false
	switch previous := n.disk.layout; {
	case err != nil:
		n.log.Warn("a checkpoint failed, so the log stays as it is", "error", err)
	case s.index <= previous.snapshot.index:
		n.discard(s) // a fetched snapshot has overtaken it
	case !n.driver.Up:
		n.discard(s) // the machine cannot compact, so the records that it rests on must stay
	default:
		n.driver.Compact(previous.snapshot.index)
		n.disk.layout = layout{cluster: previous.cluster, baseAnchor: previous.snapshotAnchor, snapshot: s, snapshotAnchor: anchor}
	}
}

func (n *Node) discard(s snapshot) {
	n.workers.Go(func() {
		if err := s.remove(n.config.Dir); err != nil {
			n.log.Warn("an old snapshot stays until the next start", "error", err)
		}
	})
}
