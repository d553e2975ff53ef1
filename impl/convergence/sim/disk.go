package sim

import (
	"errors"

	"github.com/tidemark-project/tidemark/impl/convergence/replica"
	"github.com/tidemark-project/tidemark/impl/convergence/scheduler"
	"github.com/tidemark-project/tidemark/impl/convergence/wire"
	"github.com/tidemark-project/tidemark/impl/mst"
	"github.com/tidemark-project/tidemark/impl/platform/kv"
	contract "github.com/tidemark-project/tidemark/impl/platform/machine"
	"github.com/tidemark-project/tidemark/impl/platform/vfs"
	"github.com/tidemark-project/tidemark/impl/platform/wal"
	"github.com/tidemark-project/tidemark/impl/platform/world"
)

var errInjected = errors.New("injected storage fault")

// disk is the real log on a fake file system, and a store in memory.
type disk struct {
	fs      *vfs.Mem
	shards  []*kv.Memory
	roster  []byte
	start   replica.Start // what the next boot will find
	garbled bool          // a page has been tampered with, so finding one lost is no fault of the node

	log     *wal.Log
	saving  *scheduler.Checkpoint
	syncing bool // a sync of the log is scheduled
	storing bool // and likewise the write of saving
	failing bool // the next write fails
}

func newDisk(shards int) *disk {
	d := &disk{fs: vfs.NewMem(), start: replica.Wipe}
	for range shards {
		d.shards = append(d.shards, &kv.Memory{})
	}
	return d
}

func (d *disk) clone() *disk {
	c := &disk{fs: d.fs.Clone(), roster: d.roster, start: replica.Restore, garbled: d.garbled}
	for _, shard := range d.shards {
		c.shards = append(c.shards, shard.Clone())
	}
	return c
}

func (d *disk) open() (*scheduler.Stored, error) {
	d.fs.Fault, d.saving, d.syncing, d.storing, d.failing = nil, nil, false, false, false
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
		d.apply()
	}
	d.fs.Crash(w.IntN)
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

func (d *disk) apply() {
	for _, part := range d.saving.Shards {
		d.shards[part.Index].Apply(part.Changes)
	}
	d.roster = d.saving.Roster
}

// store starts the writes that the node has asked for, and those that a pause held up.
func (m *machine) store(effects scheduler.Effects) {
	d := m.disk
	for _, record := range effects.Log {
		if _, err := d.log.Append(record); err != nil {
			m.c.violate("NoErrors", "%s: %v", m.name, err)
		}
	}
	if effects.Checkpoint != nil {
		d.saving = effects.Checkpoint
	}
	if d.log.Synced()+1 < d.log.Next() && !d.syncing && !m.paused[partLog] {
		d.syncing = true
		m.after(m.c.world.Within(m.c.settings.disk), m.syncLog)
	}
	if d.saving != nil && !d.storing && !m.paused[partStore] {
		d.storing = true
		m.after(m.c.world.Within(4*m.c.settings.disk), m.writeCheckpoint)
	}
}

func (m *machine) syncLog() error {
	d := m.disk
	if d.syncing = false; m.paused[partLog] {
		return nil
	}
	if d.failing {
		d.failWrites(m.c.world)
	}
	if err := d.log.Sync(); err != nil {
		return err
	}
	return m.node.LogPersisted(d.log.Synced())
}

func (m *machine) writeCheckpoint() error {
	d := m.disk
	if d.storing = false; m.paused[partStore] {
		return nil
	}
	if !d.failing || m.c.world.Chance(50) {
		d.apply()
	}
	if d.failing {
		return errInjected
	}
	if err := d.log.Release(d.saving.Release); err != nil {
		return err
	}
	d.saving = nil
	return m.node.CheckpointDone()
}

// losePage deletes or garbles a stored page of the first shard's tree. The next
// sweep should notice, and the node then starts again, as a real one would.
func (m *machine) losePage() {
	store, shard := m.disk.shards[0], m.node.Shard(wire.ShardID{})
	var candidates []string
	for stack := []mst.Hash{shard.Root()}; len(stack) > 0; stack = stack[1:] {
		key := string(stack[0][:])
		data, _ := store.Get(replica.PageSpace, key) // memory does not fail
		if page, err := mst.DecodePage(stack[0], data, m.c.settings.node.Replica.Tree); err == nil {
			candidates = append(candidates, key)
			for _, child := range page.Children {
				stack = append(stack, child.Hash)
			}
		}
	}
	if len(candidates) == 0 {
		return
	}
	var damage kv.Changes
	damage.Put(replica.PageSpace, candidates[m.c.world.IntN(len(candidates))], [][]byte{nil, []byte("garbage")}[m.c.world.IntN(2)])
	store.Apply(&damage)
	m.disk.garbled = true
	if err := shard.Sweep(); err != nil && !mst.IsLost(err) && !errors.Is(err, contract.ErrNotEnabled) {
		m.c.violate("NoErrors", "%s: sweep: %v", m.name, err)
	}
	m.restart(func() {})
}
