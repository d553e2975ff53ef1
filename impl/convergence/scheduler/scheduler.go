// Package scheduler runs many shards as one deterministic state machine. It routes
// writes and messages, shares one log and one checkpoint among the durable
// shards, schedules sync rounds, and spreads the membership.
//
// A host (package db for real, package sim for tests) owns all I/O. It makes
// one call at a time, sets Env.Now before it, calls Work until that reports
// nothing more, and carries out TakeEffects.
//
// An error that is not one of this package's or package cell's means that
// storage has failed. The host must then reopen its storage and call Reboot.
package scheduler

import (
	"errors"
	"log/slog"
	"time"

	"github.com/tidemark-project/tidemark/impl/convergence/frontier"
	"github.com/tidemark-project/tidemark/impl/convergence/oplog"
	"github.com/tidemark-project/tidemark/impl/convergence/replica"
	"github.com/tidemark-project/tidemark/impl/convergence/wire"
	"github.com/tidemark-project/tidemark/impl/internal/guard"
	"github.com/tidemark-project/tidemark/impl/platform/kv"
	"github.com/tidemark-project/tidemark/impl/platform/machine"
	"github.com/tidemark-project/tidemark/impl/trace"
)

// ErrBusy says that a shard cannot serve just now: it is folding its history
// again, catching up with a member, or waiting for storage. Nothing has changed.
// Try again after the node has made progress.
var ErrBusy = errors.New("shard is busy")

// Env is what a node is given in place of the outside world.
type Env struct {
	Now    *machine.Clock
	Random func() uint64
	Guards guard.Set
	// Origins are the shards' last ones, used again only with the fresh-origin guard off.
	Origins map[wire.ShardID]frontier.Origin

	// The rest is optional. Without Spools, snapshots are spooled in memory.
	Spools func(wire.ShardID) replica.Spools
	// Connected reports whether messages can reach a node now. Without it, all are taken to.
	Connected func(name string) bool
	Logger    *slog.Logger
	Trace     func(trace.Step)
	Folded    func(wire.ShardID, *oplog.Operation)
	Installed func(wire.ShardID, frontier.Vector)
}

// Effects is what a node wants its host to do.
type Effects struct {
	Messages []Packet
	// Log is to be appended, in order. LogPersisted says when it is durable.
	Log [][]byte
	// Checkpoint is to be stored. CheckpointDone says when it is durable.
	Checkpoint *Checkpoint
	// Acknowledged are the writes that are now durable and readable here, in
	// each shard's order.
	Acknowledged []Receipt
	// MembersChanged says that Addresses or FormerAddresses may have changed.
	MembersChanged bool
}

// Packet is an encoded message and the node to send it to.
type Packet struct {
	To   string
	Data []byte
}

// Receipt identifies a write.
type Receipt struct {
	Shard wire.ShardID
	Dot   frontier.Dot
}

var _ machine.Scheduler[[]byte, Effects] = (*Scheduler)(nil)

// Scheduler picks the steps of all the shards of one node.
type Scheduler struct {
	config Config
	env    Env

	main, registry []*shard
	shards         []*shard // both
	working, spare []*shard // those that Work has to look at, and room for the next call's
	roster         roster
	links          map[string]*link
	storage        storage
	refusesHistory bool // see RefuseHistory
	effects        Effects

	restored    wire.StoredRoster // the latest that the storage held
	readiness   readiness
	handingOver bool          // it is about to stop
	queryAt     time.Duration // when to repeat the Queries

	syncAt, compactAt time.Duration
	turn              int // which member the next sync begins with
}

type shard struct {
	*replica.Replica
	id        wire.ShardID
	memory    *kv.Memory       // its store, unless it is durable
	keepFrom  uint64           // the first log record that its checkpoint may not hold
	adoption  replica.Adoption // the last that the log has
	bootedAt  time.Duration
	unacked   []frontier.Dot
	working   bool
	busy      bool // its last slice left more to do
	persisted int  // scratch for LogPersisted

	catchUp   *catchUp        // nil if it started with its data
	elsewhere frontier.Vector // what other nodes have applied; kept only once this one has left, or hands over

	usedElsewhere bool // a member has applied something in it
}

func (sc *Scheduler) shardsOf(registry bool) []*shard {
	if registry {
		return sc.registry
	}
	return sc.main
}

// Shard returns a shard's state machine, or nil, for a host to inspect.
func (sc *Scheduler) Shard(id wire.ShardID) *replica.Replica {
	if s := sc.shard(id); s != nil {
		return s.Replica
	}
	return nil
}

func (sc *Scheduler) shard(id wire.ShardID) *shard {
	if shards := sc.shardsOf(id.Registry); int(id.Index) < len(shards) {
		return shards[id.Index]
	}
	return nil
}

// Confirmed reports whether every other member has a write in a checkpoint. With
// clustering on, there must be one.
func (sc *Scheduler) Confirmed(t Receipt) bool {
	return sc.HasMembers() && sc.shard(t.Shard).Confirmed(t.Dot)
}

// TakeEffects returns the effects of the calls since the last one.
func (sc *Scheduler) TakeEffects() Effects {
	effects := sc.effects
	sc.effects = Effects{}
	return effects
}
