package convergence

import (
	"slices"

	"github.com/tidemark-project/tidemark/check"
	"github.com/tidemark-project/tidemark/impl/convergence/frontier"
	"github.com/tidemark-project/tidemark/impl/convergence/oplog"
	"github.com/tidemark-project/tidemark/impl/convergence/replica"
	"github.com/tidemark-project/tidemark/impl/mst"
	"github.com/tidemark-project/tidemark/impl/platform/kv"
	"github.com/tidemark-project/tidemark/impl/trace"
)

// host is a replica and its disk. A write to the disk completes only when a step of the model says so.
type host struct {
	*replica.Replica
	cluster *Cluster
	name    string
	setup   check.Value // of the last start

	disk    disk
	queue   [][]oplog.Record // issued and not yet persisted
	saving  *kv.Changes      // the checkpoint in flight
	release int              // how much of the log it covers
	backups map[uint64]disk  // what Restore can go back to, by diskKey

	logged   map[frontier.Dot]bool // all that it ever sent to its log
	stranded []mst.Hash            // intact pages below one that was lost
}

func newHost(c *Cluster, name string) *host {
	return &host{cluster: c, name: name, disk: blankDisk(), backups: map[uint64]disk{}, logged: map[frontier.Dot]bool{}}
}

type disk struct {
	store *kv.Memory
	log   []oplog.Record
	// cellsDamaged is true from the loss of cells until a checkpoint records that they were discarded.
	cellsDamaged bool
}

func blankDisk() disk { return disk{store: &kv.Memory{}} }

func (d disk) clone() disk { return disk{d.store.Clone(), slices.Clone(d.log), d.cellsDamaged} }

func (d *disk) applyCheckpoint(changes *kv.Changes) {
	d.store.Apply(changes)
	d.cellsDamaged = false
}

// Page implements mst.Pages.
func (d disk) Page(h mst.Hash) ([]byte, error) { return d.store.Get(replica.PageSpace, string(h[:])) }

func diskKey(saved, log check.Value) uint64 { return check.ValueOf([]check.Value{saved, log}).Hash() }

// start replaces the replica with one that boots from the disk.
func (h *host) start(how replica.Start, setup check.Value) (err error) {
	env := h.cluster.env
	env.Trace = h.cluster.record
	env.Folded = func(op *oplog.Operation) { h.cluster.acknowledge(h.name, op) }
	h.setup, h.queue, h.saving = setup, nil, nil
	h.Replica, err = h.boot(how, h.disk, env)
	return err
}

func (h *host) boot(how replica.Start, d disk, env replica.Env) (*replica.Replica, error) {
	config := replica.DefaultConfig()
	config.Tree, config.Standalone = h.cluster.spec.tree, h.setup.Get("standalone").Bool()
	config.LivePush, config.GuidedPull = false, false
	if h.setup.Get("retains").Bool() {
		config.Retention.MaxEvents = 1
	}
	recovered := replica.RecoveredState{
		Start: how, Store: d.store, Log: d.log,
		Members: texts(h.setup.Get("members")), Tables: texts(h.setup.Get("tables")),
	}
	if h.Replica != nil {
		recovered.Origin = h.Status().Origin
	}
	env.Name, env.Spools = h.name, replica.MemorySpools{}
	return replica.Boot(config, env, recovered)
}

// nameOf returns what the code calls a step of the model that it has just taken. In the
// model, LoseCells stores at once that the cells are discarded. The code stores that with
// its next checkpoint, so a restart before then finds the same damage again. It reports
// a second LoseCells, which leaves the replica and its disk as the model's Recover does.
func (h *host) nameOf(action string) string {
	if action == "Recover" && h.disk.cellsDamaged {
		return "LoseCells"
	}
	return action
}

// recoverable returns the checkpoint and the log that a start would find now.
func (h *host) recoverable() (saved, log check.Value, err error) {
	env, decoder := h.cluster.env, h.cluster.spec.decoder
	var recovery trace.Step
	env.Trace = func(step trace.Step) { recovery = step }
	if _, err := h.boot(replica.Recover, h.disk, env); err != nil {
		return saved, log, err
	}
	// Only its definitions are needed, to read its arguments.
	if _, err := decoder.Apply(check.Value{}, &trace.Step{Define: recovery.Define}); err != nil {
		return saved, log, err
	}
	saved, err = decoder.Value(recovery.Args[2])
	if err != nil {
		return saved, log, err
	}
	log, err = decoder.Value(recovery.Args[3])
	return saved, log, err
}

// collect queues the replica's writes for the disk, and returns its messages.
func (h *host) collect() []replica.Envelope {
	effects := h.TakeEffects()
	h.queue = append(h.queue, effects.Batches...)
	for _, record := range slices.Concat(effects.Batches...) {
		h.logged[record.Key.Dot] = true
	}
	if effects.Checkpoint != nil {
		h.saving, h.release = effects.Checkpoint, len(h.disk.log)
	}
	return effects.Messages
}

func (h *host) writeLog(batches int) {
	h.disk.log = append(h.disk.log, slices.Concat(h.queue[:batches]...)...)
	h.queue = h.queue[batches:]
}

func (h *host) persist(batches int) error {
	_, err := h.Persist(batches)
	if err == nil {
		h.writeLog(batches)
	}
	return err
}

func (h *host) checkpointDone() error {
	if h.saving != nil {
		h.disk.applyCheckpoint(h.saving)
		h.disk.log = h.disk.log[h.release:]
		h.saving = nil
	}
	return h.CheckpointDone()
}

// crash completes just enough of the writes in flight to leave the checkpoint and
// the log with which the model restarts. before is the model's disk before the crash.
func (h *host) crash(before, saved, log check.Value) {
	if h.saving != nil && !saved.Equal(before.Get("saved")) {
		h.disk.applyCheckpoint(h.saving)
	}
	records, _ := h.cluster.records(log) // an error only means that some were left out: operations that the code never wrote
	for _, wanted := range records {
		isWanted := func(record oplog.Record) bool { return record.Key == wanted.Key }
		if !slices.ContainsFunc(h.disk.log, isWanted) {
			hasWanted := func(batch []oplog.Record) bool { return slices.ContainsFunc(batch, isWanted) }
			h.writeLog(1 + slices.IndexFunc(h.queue, hasWanted))
		}
	}
}

// losePage deletes one page from the store, and leaves those below it.
func (h *host) losePage(ops check.Value) error {
	hash, err := h.cluster.page(ops)
	if err != nil {
		return err
	}
	data, _ := h.disk.Page(hash) // memory does not fail
	if data == nil {
		return errInapplicable
	}
	page, err := mst.DecodePage(hash, data, h.cluster.spec.tree)
	for _, child := range page.Children {
		if !child.Hash.IsZero() {
			h.stranded = append(h.stranded, child.Hash)
		}
	}
	var loss kv.Changes
	loss.Put(replica.PageSpace, string(hash[:]), nil)
	h.disk.store.Apply(&loss)
	return err
}
