// Package host runs the design that the model supports, with a disk and
// sockets: a key-value store whose replicas join as learners.
//
// One goroutine owns the machine. It takes a batch of steps, stores them with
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
	"io"
	"log/slog"
	"sync"
	"time"

	"github.com/tidemark-project/tidemark/impl/platform/transport"
	"github.com/tidemark-project/tidemark/impl/platform/vfs"
	"github.com/tidemark-project/tidemark/impl/synchro/replica"
)

// ErrStopped is returned by calls on a node that has been closed, or has failed.
var ErrStopped = errors.New("the node has stopped")

// ErrRemoved stops a node that learns of its removal, and refuses every later start.
var ErrRemoved = errors.New("this node has been removed from its cluster")

// ErrDamaged refuses a directory that has lost or changed something that it stored.
var ErrDamaged = errors.New("the data directory is damaged")

// Node is a running member. Its methods are safe for concurrent use.
type Node struct {
	config  Config
	log     *slog.Logger
	began   time.Time
	events  chan func()
	life    context.Context
	end     context.CancelCauseFunc
	workers sync.WaitGroup
	closed  func() error

	// The rest belongs to the loop.
	lock    io.Closer
	self    identity
	disk    *disk
	trace   *traceFile
	driver  *replica.Driver
	store   *store
	applied uint64
	damage  error // a failure of the disk, after which nothing more is stored

	forked map[string]bool // members that this node, as leader, has stopped for their history
	network
	clients
	transfers
	checkpoints
}

// Open starts a node on its directory. An empty one needs Init first, or
// Config.Join; the node then joins in the background. If the directory is damaged,
// the node takes its own place as a new member, or fails with ErrDamaged.
func Open(config Config) (*Node, error) {
	config.Settings = cmp.Or(config.Settings, DefaultSettings())
	if err := config.check(); err != nil {
		return nil, err
	}
	n := &Node{config: config, began: time.Now(), events: make(chan func(), maxEvents), forked: map[string]bool{}}
	n.log = cmp.Or(config.Logger, slog.Default()).With("node", config.Name)
	n.life, n.end = context.WithCancelCause(context.Background())
	n.closed = sync.OnceValue(n.shutDown)
	if err := n.open(); err != nil {
		n.damage = err
		n.end(ErrStopped)
		if closing := n.closed(); closing != nil && !errors.Is(err, context.Cause(n.life)) {
			err = errors.Join(err, closing)
		}
		return nil, err
	}
	n.workers.Go(n.loop)
	return n, nil
}

func (n *Node) open() (err error) {
	if n.lock, err = lockDir(n.config.Dir); err != nil {
		return err
	}
	found, err := n.load()
	if errors.Is(err, ErrDamaged) {
		found, err = n.replaceSelf(err, found)
	}
	if err != nil {
		return err
	}
	n.store, n.applied = found.store, n.disk.snapshot.index
	founds, err := n.prepareFounding(found)
	if err != nil {
		return err
	}
	err = n.listen()
	n.config.Key = transport.Key{} // package fmt would print it from an unexported field
	if err != nil {
		return err
	}
	if n.config.Trace != "" {
		if n.trace, err = openTraceFile(n.config.Trace, replica.TraceHeader(replica.Config{ID: n.self.ID}), found.lines); err != nil {
			return err
		}
	}
	n.startDriver(found.durable, founds)
	n.keepDialling()
	if err = n.transport.CheckForTwin(n.life, n.driver.Table.Member(n.self.ID).Addr); err != nil {
		return err
	}
	return n.batch()
}

func lockDir(dir string) (io.Closer, error) {
	if err := vfs.OS.MkdirAll(dir); err != nil {
		return nil, err
	}
	return vfs.OS.Lock(dir)
}

// load reads the directory. With ErrDamaged, it leaves in n.self and n.disk, and
// returns, whatever is intact.
func (n *Node) load() (found recovered, err error) {
	var damage error
	n.self, damage = loadIdentity(n.config)
	if damage != nil && !errors.Is(damage, ErrDamaged) {
		return recovered{}, damage
	}
	n.disk, found, err = openDisk(n.config.Dir, n.self.Stored)
	if errors.Is(damage, errNoIdentity) && err != nil {
		return recovered{}, fmt.Errorf("%s has no %s and no readable log: it may belong to another kind of node", n.config.Dir, identityFile)
	}
	if damage != nil || err != nil {
		return found, errors.Join(damage, err)
	}
	return found, n.crossCheck(found.durable)
}

func (n *Node) startDriver(durable *replica.Durable, founds bool) {
	config := replica.Config{ID: n.self.ID, Addr: n.advertised, Observe: n.report}
	if n.trace != nil {
		tracer := replica.NewTracer(n.trace)
		config.Observe = func(m *replica.Machine, step replica.Step) {
			tracer.Observe(m, step)
			n.report(m, step)
		}
	}
	machine := replica.Start(config, durable)
	if founds {
		machine.Found()
	}
	s := n.config.Settings
	n.driver = replica.NewDriver(machine, replica.Settings{
		Heartbeat: s.Heartbeat, LinkTimeout: s.LinkTimeout, SynchroTimeout: s.SynchroTimeout, Lag: s.PromotionLag, Vet: n.vet,
	}, n.now())
	n.driver.Applied(n.applied, n.store.digest)
	if n.self.Member {
		n.driver.RecallMembership()
	}
}

// Addr is where the node listens for members.
func (n *Node) Addr() string { return n.transport.Addr() }

// Done is closed when the node stops, which it does by itself only on an error
// that Close returns.
func (n *Node) Done() <-chan struct{} { return n.life.Done() }

// Close stops the node and frees its directory.
func (n *Node) Close() error { return n.closed() }

func (n *Node) shutDown() error {
	n.end(ErrStopped)
	var errs []error
	if cause := context.Cause(n.life); !errors.Is(cause, ErrStopped) {
		errs = append(errs, cause)
	}
	if n.transport != nil {
		errs = append(errs, n.transport.Close())
	}
	n.workers.Wait()
	errs = append(errs, n.trace.close(n.damage == nil))
	if n.disk != nil {
		errs = append(errs, n.disk.log.Close())
	}
	if n.lock != nil {
		errs = append(errs, n.lock.Close())
	}
	return errors.Join(errs...)
}
