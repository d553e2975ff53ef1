// Package node runs many shards as one deterministic state machine. It routes
// writes and messages, shares one log and one checkpoint among the durable
// shards, schedules sync rounds, and spreads the membership.
//
// A driver (package db for real, package sim for tests) owns all I/O. It makes
// one call at a time, sets Env.Now before it, calls Work until that reports
// nothing more, and carries out TakeEffects.
//
// An error that is not one of this package's or package cell's means that
// storage has failed. The driver must then reopen its storage and call Reboot.
package node

import (
	"cmp"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"time"

	"github.com/tidemark-project/tidemark/impl/cell"
	"github.com/tidemark-project/tidemark/impl/frontier"
	"github.com/tidemark-project/tidemark/impl/internal/guard"
	"github.com/tidemark-project/tidemark/impl/oplog"
	"github.com/tidemark-project/tidemark/impl/replica"
	"github.com/tidemark-project/tidemark/impl/store/kv"
	"github.com/tidemark-project/tidemark/impl/trace"
	"github.com/tidemark-project/tidemark/impl/wire"
)

// ErrBusy says that a shard cannot serve just now: it is folding its history
// again, or waiting for storage to catch up. Nothing has changed. Try again
// after the node has made progress.
var ErrBusy = errors.New("shard is busy")

// Env is what a node is given in place of the outside world.
type Env struct {
	Now    *replica.Moment
	Random func() uint64
	Guards guard.Set
	// Origins are the shards' last ones, used again only with the fresh-origin guard off.
	Origins map[wire.ShardID]frontier.Origin

	// The rest is optional. Without Spools, snapshots are spooled in memory.
	Spools    func(wire.ShardID) replica.Spools
	Logger    *slog.Logger
	Trace     func(trace.Step)
	Folded    func(wire.ShardID, *oplog.Operation)
	Installed func(wire.ShardID, frontier.Vector)
}

// Effects is what a node wants its driver to do.
type Effects struct {
	Messages []Packet
	// Log is to be appended, in order. LogPersisted says when it is durable.
	Log [][]byte
	// Checkpoint is to be stored. CheckpointDone says when it is durable.
	Checkpoint *Checkpoint
	// Acknowledged are the writes that are now durable and readable here, in
	// each shard's order.
	Acknowledged []Ticket
	// MembersChanged says that Addresses has changed.
	MembersChanged bool
}

// Packet is an encoded message and the node to send it to.
type Packet struct {
	To   string
	Data []byte
}

// Ticket identifies a write.
type Ticket struct {
	Shard wire.ShardID
	Dot   frontier.Dot
}

// Node is one member of a cluster.
type Node struct {
	config Config
	env    Env

	main, registry []*shard
	shards         []*shard // both
	working, spare []*shard // those that Work has to look at, and room for the next call's
	roster         roster
	links          map[string]*link
	storage        storage
	effects        Effects

	syncAt, compactAt time.Duration
	turn              int // which member the next sync begins with
}

type shard struct {
	*replica.Replica
	id        wire.ShardID
	memory    *kv.Memory // its store, unless it is durable
	keepFrom  uint64     // the first log record that its checkpoint may not hold
	unacked   []frontier.Dot
	working   bool
	busy      bool // its last slice left more to do
	persisted int  // scratch for LogPersisted
}

// Open starts a node. Without stored data, all of it lives in memory.
func Open(config Config, env Env, stored *Stored) (*Node, error) {
	if err := config.Validate(); err != nil {
		return nil, err
	}
	env.Logger = cmp.Or(env.Logger, slog.New(slog.DiscardHandler))
	n := &Node{config: config, env: env, links: map[string]*link{}, roster: newRoster(config, env.Random())}
	for i := range config.Shards {
		n.main = append(n.main, &shard{id: wire.ShardID{Index: uint16(i)}})
	}
	for i := range config.RegistryShards {
		n.registry = append(n.registry, &shard{id: wire.ShardID{Registry: true, Index: uint16(i)}})
	}
	n.shards = slices.Concat(n.main, n.registry)
	volatile := n.shards
	if stored != nil {
		volatile = n.registry
		if err := n.bootDurable(stored); err != nil {
			return nil, err
		}
	}
	for _, s := range volatile {
		s.memory = &kv.Memory{}
		if err := n.boot(s, replica.Found{Start: replica.Wipe, Store: s.memory}); err != nil {
			return nil, err
		}
	}
	return n, n.rosterChanged()
}

// What waits for a checkpoint is in memory several times over, as nodes, pages
// and the store's transaction. So the shards share one allowance.
const (
	unsavedPerDatabase = 32 << 20
	minUnsaved         = 256 << 10
)

func (n *Node) boot(s *shard, found replica.Found) error {
	config := n.config.Replica
	config.Standalone = !n.config.Clustered
	config.UnsavedBytes = min(config.UnsavedBytes, max(unsavedPerDatabase/len(n.shardsOf(s.id.Registry)), minUnsaved))
	if !s.id.Registry {
		config.Retention = replica.Retention{}
	}
	env := replica.Env{
		Name: n.config.Name, Shard: s.id.String(), Now: n.env.Now, Random: n.env.Random, Guards: n.env.Guards,
		Spools: replica.MemorySpools{}, Logger: n.env.Logger.With("shard", s.id.String()), Trace: n.env.Trace,
	}
	if n.env.Spools != nil {
		env.Spools = n.env.Spools(s.id)
	}
	if n.env.Folded != nil {
		env.Folded = func(op *oplog.Operation) { n.env.Folded(s.id, op) }
	}
	if n.env.Installed != nil {
		env.Installed = func(adopted frontier.Vector) { n.env.Installed(s.id, adopted) }
	}
	found.Members, found.Tables, found.Origin = n.roster.peers(), n.roster.tableIDs(s.id.Registry), n.env.Origins[s.id]
	if s.Replica != nil {
		found.Counters = s.Status().Counters
	}
	booted, err := replica.Boot(config, env, found)
	if err != nil {
		return fmt.Errorf("shard %s: %w", s.id, err)
	}
	s.Replica, s.unacked = booted, nil
	n.wake(s)
	return nil
}

func (n *Node) shardsOf(registry bool) []*shard {
	if registry {
		return n.registry
	}
	return n.main
}

// Shard returns a shard's state machine, or nil, for a driver to inspect.
func (n *Node) Shard(id wire.ShardID) *replica.Replica {
	if s := n.shard(id); s != nil {
		return s.Replica
	}
	return nil
}

func (n *Node) shard(id wire.ShardID) *shard {
	if shards := n.shardsOf(id.Registry); int(id.Index) < len(shards) {
		return shards[id.Index]
	}
	return nil
}

// Write queues a change to a table. Its ticket comes back in Effects.Acknowledged.
func (n *Node) Write(table *Table, change *cell.Change) (Ticket, error) {
	s := n.shardFor(table, change.Cell.Key)
	if change.Type != table.Type || change.Cell.Table != table.id {
		return Ticket{}, fmt.Errorf("%w: %s is a %s", ErrTableType, table.Name, table.Type)
	}
	if err := n.Removed(); err != nil {
		return Ticket{}, err
	}
	if !s.Open() || n.congested(s) {
		return Ticket{}, ErrBusy
	}
	dot, err := s.Write(change)
	if err != nil {
		return Ticket{}, err
	}
	s.unacked = append(s.unacked, dot)
	return Ticket{s.id, dot}, n.collect(s, nil)
}

// Read returns the live elements of a cell.
func (n *Node) Read(table *Table, key string) ([]cell.Element, error) {
	s := n.shardFor(table, key)
	if !s.Open() {
		return nil, ErrBusy
	}
	return s.Cells().Cell(table.Cell(key))
}

// Confirmed reports whether every other member has a write in a checkpoint.
func (n *Node) Confirmed(t Ticket) bool { return n.shard(t.Shard).Confirmed(t.Dot) }

// Work gives the shards that have something to do one slice of time each, and
// reports whether any may have more. Those in the middle of a long job take
// turns, one to a call, so that a write never waits for a slice of them all.
func (n *Node) Work() (more bool, err error) {
	urgent, turnTaken := false, false
	waiting := n.working
	n.working, n.spare = n.spare[:0], waiting
	var continuing []*shard
	for _, s := range waiting {
		if s.busy && turnTaken && len(s.unacked) == 0 {
			n.working = append(n.working, s)
			continue
		}
		turnTaken, s.working = turnTaken || s.busy, false
		again, err := s.Work()
		if err = n.drain(s, err); err != nil {
			return false, err
		}
		acked := 0
		for ; acked < len(s.unacked) && s.Applied(s.unacked[acked]); acked++ {
			n.effects.Acknowledged = append(n.effects.Acknowledged, Ticket{s.id, s.unacked[acked]})
		}
		s.unacked = slices.Delete(s.unacked, 0, acked)
		if s.busy = again; again {
			continuing = append(continuing, s)
		}
		if _, now := s.NeedsCheckpoint(); now && s.memory != nil {
			err = n.checkpointInMemory(s)
		} else if now {
			urgent = true
		}
		if err != nil {
			return false, err
		}
	}
	for _, s := range continuing {
		n.wake(s)
	}
	if urgent || n.storage.due {
		err = n.checkpoint()
	}
	for _, name := range n.roster.peers() {
		err = cmp.Or(err, n.startRounds(name))
	}
	return len(n.working) > 0, err
}

func (n *Node) wake(s *shard) {
	if !s.working {
		s.working, n.working = true, append(n.working, s)
	}
}

// collect follows every call of a shard: it takes its effects, and has Work look at it.
func (n *Node) collect(s *shard, err error) error {
	n.wake(s)
	return n.drain(s, err)
}

func (n *Node) drain(s *shard, err error) error {
	if err != nil {
		return fmt.Errorf("shard %s: %w", s.id, err)
	}
	effects := s.TakeEffects()
	for _, envelope := range effects.Messages {
		n.send(envelope.To, s.id, envelope.Message)
	}
	if s.memory != nil && len(effects.Batches) > 0 {
		return n.collect(s, s.Persisted(len(effects.Batches)))
	}
	for _, batch := range effects.Batches {
		n.logBatch(s, batch)
	}
	return nil
}

// TakeEffects returns the effects of the calls since the last one.
func (n *Node) TakeEffects() Effects {
	effects := n.effects
	n.effects = Effects{}
	return effects
}
