package convergence

import (
	"cmp"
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
	backups map[uint64]disk  // what Restore can go back to, by the hash of the model's checkpoint

	reported map[string]check.Value // by member: the tree last reported to it since the start

	logged   map[frontier.Dot]bool // all that it ever sent to its log
	stranded []mst.Hash            // intact pages below one that was lost
}

func newHost(c *Cluster, name string) *host {
	return &host{cluster: c, name: name, disk: blankDisk(), backups: map[uint64]disk{}, logged: map[frontier.Dot]bool{}}
}

type disk struct {
	store *kv.Memory
	log   []oplog.Record
	// damage is LosePages or LoseCells, from that loss until a checkpoint records it.
	damage string
}

func blankDisk() disk { return disk{store: &kv.Memory{}} }

func (d disk) clone() disk { return disk{d.store.Clone(), slices.Clone(d.log), d.damage} }

func (d *disk) applyCheckpoint(changes *kv.Changes) {
	d.store.Apply(changes)
	d.damage = ""
}

// Page implements mst.Pages.
func (d disk) Page(h mst.Hash) ([]byte, error) { return d.store.Get(replica.PageSpace, string(h[:])) }

// start replaces the replica with one that boots from the disk.
func (h *host) start(how replica.Start, setup check.Value) (err error) {
	env := h.cluster.env
	env.Trace = h.cluster.record
	env.Folded = func(op *oplog.Operation) { h.cluster.acknowledge(h.name, op) }
	h.setup, h.queue, h.saving, h.reported = setup, nil, nil, map[string]check.Value{}
	h.Replica, err = h.boot(how, h.disk, env)
	return err
}

func (h *host) boot(how replica.Start, d disk, env replica.Env) (*replica.Replica, error) {
	config := replica.DefaultConfig()
	config.Archive = frontier.SmallestTuning()
	config.Tree, config.Standalone = h.cluster.tree, h.setup.Get("standalone").Bool()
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
// model, a start stores at once the damage that it finds. The code stores that with its
// next checkpoint, so a restart before then finds the same damage again. It reports a
// second loss, which leaves the replica and its disk as the model's Recover does.
func (h *host) nameOf(action string) string {
	if action == "Recover" {
		return cmp.Or(h.disk.damage, action)
	}
	return action
}

// recoverable returns the checkpoint and the log that a start would find now.
func (h *host) recoverable() (saved, log check.Value, err error) {
	env, decoder := h.cluster.env, h.cluster.decoder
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
