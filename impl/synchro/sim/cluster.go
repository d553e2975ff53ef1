// Package sim runs clusters of Synchro, a log with a leader and a quorum, without real time,
// disks or sockets. It is the only way to run a design other than ours.
//
// [Run] draws a history of faults from a seed, [Replay] follows a
// counterexample of the model, and [MeasurePause] times a join. In all three,
// every message and every stored update passes through the real codec.
package sim

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/tidemark-project/tidemark/impl/synchro/internal/policy"
	"github.com/tidemark-project/tidemark/impl/synchro/replica"
	"github.com/tidemark-project/tidemark/impl/synchro/scheduler"
	"github.com/tidemark-project/tidemark/impl/trace"
)

// Design says which protocol to run. The zero value is ours.
type Design struct {
	Variant string   // one of Variants
	Off     []string // some of Guards
	Legacy  []string // nodes that take every member for a voter
}

// Ours is the variant that the model supports, and that a real node runs.
const Ours = "learner"

// Variants lists the designs, ours last.
func Variants() []string { return policy.Variants() }

// Guards lists the rules that can be switched off.
func Guards() []string { return policy.Guards() }

// AsProposed returns a variant with the recovery rules that its proposal had.
// The four with an anonymous phase came with a restart rule and the ballot
// check. Ours has all three rules.
func AsProposed(variant string) (Design, error) {
	p, err := policy.New(variant, nil, nil)
	switch {
	case err != nil:
		return Design{}, err
	case p.HasLearners():
		return Design{Variant: variant}, nil
	case p.CatchesUp():
		return Design{Variant: variant, Off: []string{"rejoin"}}, nil
	default:
		return Design{Variant: variant, Off: []string{"resume", "ballot", "rejoin"}}, nil
	}
}

// Outcome is what a run found.
type Outcome struct {
	Events   int    // steps taken
	Property string // the first that was violated, by its name in the specification, or ""
	Detail   string
	Trace    trace.File
}

// host is one simulated node: a process, and what outlives it.
type host struct {
	*replica.Replica
	persistent
	scheduler  *scheduler.Scheduler // nil in a Replay, where the model picks the steps
	inbox      []delivery
	busy       bool // it is occupied with slow work, and takes no other step
	toldToJoin bool // it is stranded, so the operator has given it an address, as to a joiner
	seed       int  // counts its hints to the seed address, so that they go to each node in turn
}

// persistent is the part of a host that outlives its process.
type persistent struct {
	disk    *replica.Durable // nil before the initial checkpoint
	digests []uint64         // digests[i-1] is the digest of its data after row i
	book    scheduler.AddressBook
	retired bool    // it does not start again: it was removed, its history conflicts with its leader's, or it lost a vote or term
	moves   int     // how often its address has changed
	backup  *backup // under amnesia, an older disk to come back to
}

// defence is something that a host does for safety or progress. A test takes it away, to
// show that the simulator then finds a violation. Guards do the same for the replica's rules.
type defence int

const (
	keepAlive defence = iota + 1
	addressReplication
	quorumCheck
	digestCheck
)

// cluster is the nodes and their disks. Its history checks every step that they take.
type cluster struct {
	policy  policy.Policy
	hosts   []*host
	history history
	events  int             // steps taken
	steps   trace.Segment   // the trace so far
	tracer  *replica.Tracer // nil when no trace is kept
	amnesia bool            // disks may forget, so the specification's safety is not checked
	without defence
	watch   func(*cluster, *replica.Replica, replica.Step) // a test's, called after each step
}

func newCluster(design Design, traced bool) (*cluster, error) {
	p, err := policy.New(cmp.Or(design.Variant, Ours), design.Off, design.Legacy)
	if err != nil {
		return nil, err
	}
	c := &cluster{policy: p, history: newHistory()}
	if traced {
		c.tracer = replica.NewTracer(&c.steps)
	}
	return c, nil
}

func (c *cluster) host(id string) *host {
	if i := slices.IndexFunc(c.hosts, func(h *host) bool { return h.ID() == id }); i >= 0 {
		return c.hosts[i]
	}
	return nil
}

// start runs a new process on what the node's disk holds.
func (c *cluster) start(id string) *host {
	h := c.host(id)
	if h != nil {
		return c.boot(h, id)
	}
	h = c.boot(&host{}, id)
	c.hosts = append(c.hosts, h)
	return h
}

func (c *cluster) boot(h *host, id string) *host {
	config := replica.Config{ID: id, Addr: h.addr(), Policy: c.policy, Observe: c.observe}
	if c.without == addressReplication {
		config.Addr = new(host).addr() // always its first address, so that it never notices a move
	}
	if h.book == nil {
		h.book = scheduler.AddressBook{}
	}
	*h = host{Replica: replica.Start(config, h.disk), persistent: h.persistent}
	return h
}

func (c *cluster) observe(m *replica.Replica, step replica.Step) {
	c.events++
	if c.tracer != nil {
		c.tracer.Observe(m, step)
	}
	if !c.amnesia {
		c.history.record(c, m, step)
	}
	if c.watch != nil {
		c.watch(c, m, step)
	}
}

// takeEffects stores what a replica has changed, and then returns what it sends.
func (c *cluster) takeEffects(h *host) []*replica.Message {
	effects := h.TakeEffects()
	if effects.Update != nil {
		if h.disk == nil {
			h.disk = &replica.Durable{}
		}
		stored, err := replica.DecodeUpdate(effects.Update.Append(nil))
		if err == nil {
			err = h.disk.Apply(stored)
		}
		c.history.require(err == nil, "StateIsStored", "%s: %v", h.ID(), err)
	}
	var out []*replica.Message
	for _, msg := range effects.Messages {
		sent, err := replica.DecodeMessage(msg.Append(nil))
		c.history.require(err == nil, "MessagesDecode", "%s: %v", h.ID(), err)
		out = append(out, sent)
	}
	return out
}

// leader returns the leader of the latest term that has one, or nil.
func (c *cluster) leader() *host {
	var leader *host
	for _, h := range c.hosts {
		if h.Role == replica.Leader && (leader == nil || h.Term > leader.Term) {
			leader = h
		}
	}
	return leader
}

// unfinished says why the model's predicate Finished does not hold, or returns nil if it does.
// It passes over crashed nodes and those named.
func (c *cluster) unfinished(except ...string) error {
	leader := c.leader()
	if leader == nil {
		return errors.New("nobody leads")
	}
	for _, h := range slices.Backward(c.hosts) { // the newest is the likeliest culprit
		role := h.Configuration.Member(h.ID()).Suffrage
		switch {
		case (!h.Up && h.Startup == replica.Pending) || slices.Contains(except, h.ID()):
		case h.Startup != replica.Returned:
			return fmt.Errorf("the start-up of %s is %s, with its link %s and the limbo %v", h.ID(), h.Startup, h.Link, h.Limbo())
		case role != replica.Voter:
			return fmt.Errorf("the role of %s is %s", h.ID(), role)
		case h.End() != leader.End() || len(h.Limbo()) > 0:
			return fmt.Errorf("%s holds %d of the leader's %d rows, with the limbo %v", h.ID(), h.End(), leader.End(), h.Limbo())
		}
	}
	return nil
}

func (c *cluster) outcome(name string) Outcome {
	if !c.amnesia {
		c.history.checkLogs(c)
	}
	out := Outcome{Events: c.events}
	if len(c.history.violations) > 0 {
		out.Property, out.Detail = c.history.violations[0].property, c.history.violations[0].detail
	}
	if c.tracer != nil {
		out.Trace = trace.InMemory(name, replica.TraceHeader(replica.Config{Policy: c.policy}), c.steps.Steps)
		replica.NameTraceNodes(out.Trace)
	}
	return out
}
