package host

import (
	"github.com/tidemark-project/tidemark/impl/synchro/datadir"
	"github.com/tidemark-project/tidemark/impl/synchro/replica"
)

// rowOverhead is about what a row takes in memory besides its data.
const rowOverhead = 128

// checkpoints keep the log's size bounded. One is due when the rows since the last are larger than
// both the setting checkpoint.bytes and the store, so that the cost per write stays constant. Rows
// are dropped only up to the previous checkpoint, for the sake of replicas that are behind.
type checkpoints struct {
	logged        int // bytes of rows applied since the last one began
	checkpointing bool
}

// startCheckpoint begins to write a snapshot beside the loop, if one is due.
func (n *Node) startCheckpoint() error {
	due := n.logged >= max(n.config.Settings.CheckpointBytes, n.store.Bytes())
	if n.checkpointing || n.scheduler.Data != replica.DataDisk || !due {
		return nil
	}
	index, view := n.applied, n.store.View()
	anchor, err := n.dir.BeginCheckpoint(&n.scheduler.Durable, index)
	if err != nil {
		return err
	}
	n.checkpointing, n.logged = true, 0
	n.workers.Go(func() {
		s, err := n.dir.WriteSnapshot(n.ctx, index, view.Chunks())
		n.post(func() { n.finishCheckpoint(s, anchor, err) })
	})
	return nil
}

func (n *Node) finishCheckpoint(s datadir.Snapshot, anchor uint64, err error) {
	n.checkpointing = false
	switch previous := n.dir.Snapshot(); {
	case err != nil:
		n.log.Warn("a checkpoint failed, so the log stays as it is", "error", err)
	case s.Index <= previous.Index:
		n.discardSnapshot(s) // a fetched snapshot has overtaken it
	case !n.scheduler.Up:
		n.discardSnapshot(s) // a stopped replica cannot compact, so the older records must stay
	default:
		_ = n.scheduler.Compact(previous.Index) // not enabled if the log starts there already
		n.dir.FinishCheckpoint(s, anchor)
	}
}

func (n *Node) discardSnapshot(s datadir.Snapshot) {
	n.workers.Go(func() {
		if err := n.dir.RemoveSnapshot(s); err != nil {
			n.log.Warn("an old snapshot stays until the next start", "error", err)
		}
	})
}
