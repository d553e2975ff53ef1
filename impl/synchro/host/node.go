// Package host is a real Synchro node: a key-value store with a disk, sockets and an
// HTTP API. It runs the design that the model supports, in which nodes join as learners.
//
// One goroutine, the loop, owns the replica. It takes a batch of steps, stores them with
// one sync, and only then sends their messages and answers their clients.
// Snapshots are written, sent and fetched beside it, from views that never change.
//
// To read the source, start with batch in loop.go.
package host

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"sync"
	"time"

	"github.com/tidemark-project/tidemark/impl/platform/machine"
	"github.com/tidemark-project/tidemark/impl/platform/transport"
	"github.com/tidemark-project/tidemark/impl/synchro/datadir"
	"github.com/tidemark-project/tidemark/impl/synchro/replica"
	"github.com/tidemark-project/tidemark/impl/synchro/scheduler"
	"github.com/tidemark-project/tidemark/impl/synchro/store"
)

// ErrStopped is returned by calls on a node that has been closed, or has failed.
var ErrStopped = errors.New("the node has stopped")

// ErrRemoved stops a node that learns of its removal, and refuses every later start.
var ErrRemoved = errors.New("this node has been removed from its cluster")

// Node is a running member. Its methods are safe for concurrent use.
type Node struct {
	config  Config
	log     *slog.Logger
	began   time.Time
	events  chan func()             // for the loop to run
	ctx     context.Context         // ends when the node stops, with the reason as its cause
	stop    context.CancelCauseFunc // ends ctx
	workers sync.WaitGroup
	closed  func() error // shutDown, once

	// The rest belongs to the loop.
	dir       *datadir.Dir
	trace     *traceFile
	clock     machine.Clock
	scheduler *scheduler.Scheduler
	store     *store.Store
	applied   uint64 // the last row that the store includes; never past the commit index
	unsaved   bool   // opening or a batch has failed, so some steps may not be on disk

	forked map[string]bool // members that this node, as leader, has stopped because their history conflicts with its own
	network
	clients
	transfers
	checkpoints
}

// Open starts a node on its directory. An empty one needs datadir.Init first, or
// Config.Join; the node then joins in the background. If the directory is damaged,
// the node has itself replaced by a new member of the same name, or fails with datadir.ErrDamaged.
func Open(config Config) (*Node, error) {
	config.Settings = cmp.Or(config.Settings, DefaultSettings())
	if err := config.check(); err != nil {
		return nil, err
	}
	n := &Node{config: config, began: time.Now(), events: make(chan func(), maxEvents), forked: map[string]bool{}}
	n.log = cmp.Or(config.Logger, slog.Default()).With("node", config.Name)
	n.ctx, n.stop = context.WithCancelCause(context.Background())
	n.closed = sync.OnceValue(n.shutDown)
	if err := n.open(); err != nil {
		n.unsaved = true
		n.stop(ErrStopped)
		if closing := n.closed(); closing != nil && !errors.Is(err, context.Cause(n.ctx)) {
			err = errors.Join(err, closing)
		}
		return nil, err
	}
	n.workers.Go(n.loop)
	return n, nil
}

func (n *Node) open() (err error) {
	n.dir, err = datadir.Lock(n.config.Dir)
	if err != nil {
		return err
	}
	recovered, err := n.load()
	if errors.Is(err, datadir.ErrDamaged) {
		recovered, err = n.replaceSelf(err, recovered)
	}
	if err != nil {
		return err
	}
	n.store, n.applied = recovered.Store, n.dir.Snapshot().Index
	founds, err := n.prepareFounding(recovered)
	if err != nil {
		return err
	}
	err = n.listen()
	n.config.Key = transport.Key{} // package fmt would print it from an unexported field
	if err != nil {
		return err
	}
	id := n.dir.Identity.ID
	if n.config.Trace != "" {
		n.trace, err = openTraceFile(n.config.Trace, replica.TraceHeader(replica.Config{ID: id}), recovered.Lines)
		if err != nil {
			return err
		}
	}
	if err := n.startScheduler(recovered.Durable, founds); err != nil {
		return err
	}
	n.keepDialling()
	if err := n.transport.CheckForTwin(n.ctx, n.scheduler.Configuration.Member(id).Addr); err != nil {
		return err
	}
	return n.batch()
}

// load reads the directory, and tells the operator of a retired node what to do.
func (n *Node) load() (datadir.RecoveredState, error) {
	recovered, err := n.dir.Load(n.config.Name, n.config.Join != "")
	switch {
	case !errors.Is(err, datadir.ErrRetired):
		return recovered, err
	case n.dir.Identity.Removed:
		return recovered, removedError(n.config)
	default:
		return recovered, forkError(n.config, divergence)
	}
}

// prepareFounding reports whether this start founds a cluster, as it does after
// datadir.Init or a forced datadir.Recover (rule J20).
func (n *Node) prepareFounding(recovered datadir.RecoveredState) (bool, error) {
	self := n.dir.Identity
	switch {
	case recovered.Durable != nil:
		return false, nil
	case n.dir.Cluster() != "":
		// Recover has already drawn the new cluster's id.
	case self.Founder && n.config.Join != "":
		return false, fmt.Errorf("%s was prepared to found a cluster, so it cannot join one. "+
			"Leave out --join, or empty the directory", n.config.Dir)
	case !self.Founder && n.seedAddr() == "":
		return false, fmt.Errorf("%s has yet to join its cluster, so it needs a member's address", n.config.Name)
	case !self.Founder:
		return false, nil
	}
	n.dir.Rebase(cmp.Or(n.dir.Cluster(), self.ID), n.dir.Snapshot())
	return true, nil
}

func (n *Node) startScheduler(durable *replica.Durable, founds bool) error {
	config := replica.Config{ID: n.dir.Identity.ID, Addr: n.advertised, Observe: n.logStep}
	if n.trace != nil {
		tracer := replica.NewTracer(n.trace)
		config.Observe = func(r *replica.Replica, step replica.Step) {
			tracer.Observe(r, step)
			n.logStep(r, step)
		}
	}
	r := replica.Start(config, durable)
	if founds {
		if err := r.Found(); err != nil {
			return fmt.Errorf("founding a cluster: %w", err)
		}
	}
	settings := n.config.Settings
	n.setClock()
	n.scheduler = scheduler.New(r, scheduler.Config{
		Heartbeat: settings.Heartbeat, LinkTimeout: settings.LinkTimeout, SynchroTimeout: settings.SynchroTimeout,
		Lag: settings.PromotionLag, Validate: n.validate,
	}, &n.clock)
	n.scheduler.Applied(n.applied, n.store.Digest())
	return nil
}

// Addr is where the node listens for members.
func (n *Node) Addr() string { return n.transport.Addr() }

// Done is closed when the node stops, which it does by itself only on an error
// that Close returns.
func (n *Node) Done() <-chan struct{} { return n.ctx.Done() }

// Close stops the node and frees its directory.
func (n *Node) Close() error { return n.closed() }

func (n *Node) shutDown() error {
	n.stop(ErrStopped)
	var errs []error
	if cause := context.Cause(n.ctx); !errors.Is(cause, ErrStopped) {
		errs = append(errs, cause)
	}
	if n.transport != nil {
		errs = append(errs, n.transport.Close())
	}
	n.workers.Wait()
	errs = append(errs, n.trace.close(!n.unsaved))
	if n.dir != nil {
		errs = append(errs, n.dir.Close())
	}
	return errors.Join(errs...)
}
