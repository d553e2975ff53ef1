package sim

import (
	"errors"

	"github.com/tidemark-project/tidemark/impl/convergence/replica"
	"github.com/tidemark-project/tidemark/impl/convergence/scheduler"
	"github.com/tidemark-project/tidemark/impl/platform/kv"
	"github.com/tidemark-project/tidemark/impl/platform/vfs"
	"github.com/tidemark-project/tidemark/impl/platform/wal"
	"github.com/tidemark-project/tidemark/impl/platform/world"
)

var errInjected = errors.New("injected storage fault")

// disk is the real log on a fake file system, and a store in memory.
type disk struct {
	// What outlasts a crash.
	fs      *vfs.Mem      // holds the log
	shards  []*kv.Memory  // the checkpoints, by shard
	roster  []byte        // as of the last checkpoint
	start   replica.Start // what the next boot will find
	garbled bool          // a page has been tampered with, so finding one lost is no fault of the node
	// copied is set on a backup until its log is next synced. A real backup has an empty log, by which
	// a node that crashed before that knows that its restore is unfinished. Here the log is copied too.
	copied bool

	// What each boot resets.
	log     *wal.Log
	saving  *scheduler.Checkpoint // asked for, and not yet reported done
	syncing bool                  // a sync of the log is scheduled
	storing bool                  // the write of saving is scheduled
	failing bool                  // the next write fails
}

func newDisk(shards int) *disk {
	d := &disk{fs: vfs.NewMem(), start: replica.Wipe}
	for range shards {
		d.shards = append(d.shards, &kv.Memory{})
	}
	return d
}

func (d *disk) clone() *disk {
	c := &disk{fs: d.fs.Clone(), roster: d.roster, start: replica.Restore, garbled: d.garbled, copied: true}
	for _, shard := range d.shards {
		c.shards = append(c.shards, shard.Clone())
	}
	return c
}

func (d *disk) open() (*scheduler.Stored, error) {
	d.fs.Fault, d.saving = nil, nil
	d.syncing, d.storing, d.failing = false, false, false
	// Tiny segments, so that even a short run releases some.
	log, err := wal.Open(d.fs, "log", wal.Options{SegmentSize: 1 << 10, Salt: 1})
	stored := &scheduler.Stored{Start: d.start, Log: log, Roster: d.roster, Shard: func(i uint16) kv.Reader { return d.shards[i] }}
	d.log, d.start = log, replica.Recover
	return stored, err
}

// crash interrupts the writes in flight. Each may have got nowhere, half way, or all the way.
func (d *disk) crash(w *world.World) {
	if w.Chance(50) {
		d.failWrites(w)
	}
	if w.Chance(50) {
		_ = d.log.Sync() // the node never learns how it went
	}
	if d.saving != nil && w.Chance(50) {
		d.applyCheckpoint()
	}
	d.fs.Crash(w.IntN)
	if d.copied {
		d.start = replica.Restore
	}
}

func (d *disk) failWrites(w *world.World) {
	failing := []vfs.Op{vfs.OpWrite, vfs.OpSync}[w.IntN(2)]
	d.fs.Fault = func(op vfs.Op, _ string) error {
		if op == failing {
			return errInjected
		}
		return nil
	}
}

func (d *disk) applyCheckpoint() {
	for _, part := range d.saving.Shards {
		d.shards[part.Index].Apply(part.Changes)
	}
	d.roster = d.saving.Roster
}

// startDiskWrites starts the writes that the node has asked for, and those that a pause held up.
func (h *host) startDiskWrites(effects scheduler.Effects) {
	d := h.disk
	for _, record := range effects.Log {
		if _, err := d.log.Append(record); err != nil {
			h.c.violate("NoErrors", "%s: %v", h.name, err)
		}
	}
	if effects.Checkpoint != nil {
		d.saving = effects.Checkpoint
	}
	if d.log.Synced()+1 < d.log.Next() && !d.syncing && !h.paused[partLog] {
		d.syncing = true
		h.after(h.c.world.Within(h.c.settings.disk), h.syncLog)
	}
	if d.saving != nil && !d.storing && !h.paused[partStore] {
		d.storing = true
		h.after(h.c.world.Within(4*h.c.settings.disk), h.writeCheckpoint)
	}
}

func (h *host) syncLog() error {
	d := h.disk
	d.syncing = false
	if h.paused[partLog] {
		return nil
	}
	if d.failing {
		d.failWrites(h.c.world)
	}
	if err := d.log.Sync(); err != nil {
		return err
	}
	d.copied = false
	return h.scheduler.LogPersisted(d.log.Synced())
}

func (h *host) writeCheckpoint() error {
	d := h.disk
	d.storing = false
	if h.paused[partStore] {
		return nil
	}
	if !d.failing || h.c.world.Chance(50) {
		d.applyCheckpoint()
	}
	if d.failing {
		return errInjected
	}
	if err := d.log.Release(d.saving.Release); err != nil {
		return err
	}
	d.saving = nil
	return h.scheduler.CheckpointDone()
}
