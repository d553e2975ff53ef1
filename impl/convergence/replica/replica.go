// Package replica is one shard of one replica, as a deterministic state
// machine. It starts no goroutine and reads no clock, network or random source
// of its own, so any run can be replayed.
//
// Every action of tla/convergence/Convergence.tla is a method with the same name, which
// takes exactly that step or returns machine.ErrNotEnabled. Only the five starts differ:
// they are all Boot, since there is no replica yet. The files follow the modules:
//
//	PrefixClosure      write.go, fold.go, tables.go
//	WitnessCompaction  checkpoint.go, compact.go, cut.go, peer.go
//	WatermarkDoor      door.go
//	SyncRound          pull.go, source.go, pages.go
//	Rebootstrap        gap.go, snapshot.go, download.go, install.go
//	Recovery           boot.go, repair.go
//
// The specification says what may happen. Which step to take next is policy:
// policy.go answers messages, work.go does what needs none, and timers.go,
// maintain.go, retention.go and retry.go act on time. A step checks for itself
// that it is enabled, even where that repeats the policy's work, so no policy
// can break safety. trace_*.go writes the steps down.
//
// Any other error from a step means that storage has failed. The replica must
// then be dropped, and booted again from what is stored.
package replica

import (
	"log/slog"
	"time"

	"github.com/tidemark-project/tidemark/impl/convergence/cell"
	"github.com/tidemark-project/tidemark/impl/convergence/frontier"
	"github.com/tidemark-project/tidemark/impl/convergence/hlc"
	"github.com/tidemark-project/tidemark/impl/convergence/oplog"
	"github.com/tidemark-project/tidemark/impl/convergence/wire"
	"github.com/tidemark-project/tidemark/impl/internal/guard"
	"github.com/tidemark-project/tidemark/impl/mst"
	"github.com/tidemark-project/tidemark/impl/platform/kv"
	"github.com/tidemark-project/tidemark/impl/platform/machine"
	"github.com/tidemark-project/tidemark/impl/trace"
)

// Env is what a replica is given in place of the outside world.
type Env struct {
	Name   string         // of the node
	Shard  string         // for traces
	Now    *machine.Clock // the driver updates it between calls
	Random func() uint64
	Spools Spools
	Guards guard.Set

	// The rest is optional.
	Logger *slog.Logger
	// Trace receives every step, before its effects can be taken.
	Trace func(trace.Step)
	// Folded is told of every operation that reaches the cells. It must not keep the pointer.
	Folded func(*oplog.Operation)
	// Installed is told when a snapshot changes any number of cells at once.
	Installed func(frontier.Vector)
}

// Effects is what a replica wants its driver to do.
type Effects struct {
	Messages []Envelope
	// Batches go to the log, in order. Persist says when they are durable.
	Batches [][]oplog.Record
	// Checkpoint goes to the store, atomically. CheckpointDone says when it is durable.
	Checkpoint *kv.Changes
}

// Envelope is a message and the member to send it to.
type Envelope struct {
	To      string
	Message wire.Message
}

// Replica is one shard of one replica. The fields are those of Blank in
// tla/convergence/Shard.tla, followed by the bookkeeping that the specification leaves out.
type Replica struct {
	config Config
	env    Env

	tables    map[string]bool
	peers     []*peer // sorted by name
	origin    frontier.Origin
	seq       uint64
	clock     hlc.Clock
	news      map[frontier.Origin]bool
	queue     []batch
	tree      *mst.Tree
	frontier  frontier.Frontier
	cells     *cell.Store
	saved     image  // the last checkpoint; its frontier is the durable one
	saving    *image // the checkpoint being written
	watermark oplog.Key
	pulled    map[mst.Hash]bool
	serving   *upload
	mark      *frontier.Vector
	damage    *frontier.Vector
	lost      *frontier.Vector // after cells were found damaged: the frontier that they had

	stored   kv.Reader
	overlay  *kv.Overlay
	index    oplog.Index     // of the tree
	offered  oplog.Operation // see ready
	writer   cell.Writer
	download *download
	installs uint64 // in the life of the store; see Adoption
	retry    backoff
	upkeep   upkeep
	retained retained
	holes    map[frontier.Dot]time.Duration // first held operation of an origin, and since when
	counters Counters
	effects  Effects
	tracer   *tracer // nil unless tracing; its methods allow that
}

// upkeep is what tells the policy that there is work to do.
type upkeep struct {
	unsaved  bool // a checkpoint would differ from the last
	foldable bool // an operation may be ready
	held     int  // operations that the last pass of the fold left
	garbage  int  // pages that may have become unreachable since the last sweep
	live     int  // pages that the last sweep kept
	sweeps   int
	spooled  bool // a snapshot has been begun since the last checkpoint
	stalled  bool // the no_members warning has been logged

	savedTables int // how many of the tables a checkpoint lists
}

// TakeEffects returns the effects of the steps since the last call.
func (r *Replica) TakeEffects() Effects {
	effects := r.effects
	r.effects = Effects{}
	r.tracer.effectsTaken()
	return effects
}

// Open reports whether the replica takes part in the protocol. It does not while
// it folds its history again, after a boot or an install. Clients also need Serves.
func (r *Replica) Open() bool { return r.mark == nil }

// Cells returns a reader of the cells, valid until the next step.
func (r *Replica) Cells() cell.Reader { return r.cells.Reader }

func (r *Replica) on(g guard.Guard) bool { return r.env.Guards.On(g) }

func (r *Replica) now() time.Duration { return r.env.Now.Elapsed }

func (r *Replica) send(to *peer, message wire.Message) {
	r.effects.Messages = append(r.effects.Messages, Envelope{to.name, message})
}
