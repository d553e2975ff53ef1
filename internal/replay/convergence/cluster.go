package convergence

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/tidemark-project/tidemark/check"
	"github.com/tidemark-project/tidemark/impl/convergence/oplog"
	"github.com/tidemark-project/tidemark/impl/convergence/replica"
	"github.com/tidemark-project/tidemark/impl/convergence/sim"
	"github.com/tidemark-project/tidemark/impl/convergence/wire"
	"github.com/tidemark-project/tidemark/impl/mst"
	"github.com/tidemark-project/tidemark/impl/platform/machine"
	"github.com/tidemark-project/tidemark/impl/trace"
)

// Cluster is a set of Go replicas that move only when they are given a step. It is a [check.Program].
type Cluster struct {
	spec  *Spec
	off   string      // the guards that are off
	env   replica.Env // what all hosts have in common
	hosts []*host
	net   []message

	// The trees take each key's level from the model, not from its hash, so that they have the model's shape.
	tree      mst.Options
	levels    map[oplog.Key]int
	nextLevel int // for the operation that is being written

	decoder *check.TraceDecoder

	writes  []*Write
	steps   []trace.Step
	decoded int         // how many trace lines have been applied to traced
	traced  check.Value // a record of the model's variable replica, as the code's trace reports it
	disks   check.Value // the code's disks as the model's variable disk, if the last step read them; see readDisk
}

// message is a message in flight.
type message struct {
	from     string
	envelope replica.Envelope
	value    check.Value
}

// Start boots replicas as they are in an initial state, with the named guards off.
func (s *Spec) Start(initial check.Value, off []string) (*Cluster, error) {
	guards, err := sim.Without(off...)
	if err != nil {
		return nil, err
	}
	now := &machine.Clock{Wall: time.UnixMilli(0)}
	env := replica.Env{Shard: wire.ShardID{}.String(), Now: now, Random: countOrigins(), Guards: guards}
	c := &Cluster{spec: s, off: strings.Join(off, " "), env: env, levels: map[oplog.Key]int{}}
	c.tree.Level, c.decoder = c.levelOf, check.NewTraceDecoder(numberOf)
	blank := check.ValueOf(map[string]any{})
	c.traced = blank.With(blank, "replica")
	for _, name := range initial.Get("replica").Keys() {
		h := newHost(c, name.Text())
		c.hosts = append(c.hosts, h)
		c.traced = c.traced.With(blank, "replica", name)
		setup := initial.Get("replica", name)
		setup = setup.With(check.Set[check.Value](setup.Get("peer").Keys()), "members")
		if err := h.start(replica.Wipe, setup); err != nil {
			return nil, err
		}
		if err := errors.Join(h.Resume(), c.absorb(h)); err != nil {
			return nil, err
		}
	}
	return c, nil
}

func (c *Cluster) levelOf(key []byte) int {
	record, _ := oplog.FromEntry(key, nil) // only operations' keys enter these trees
	if level, written := c.levels[record.Key]; written {
		return level
	}
	return c.nextLevel
}

// countOrigins replaces the random source, so that origins are numbered 1, 2, 3 as in the models.
// Each origin takes two draws.
func countOrigins() func() uint64 {
	var draws uint64
	return func() uint64 {
		draws++
		if draws%2 == 1 {
			return 0
		}
		return draws / 2
	}
}

// Outcome is what the code made of a step.
type Outcome int

// The outcomes.
const (
	Taken        Outcome = iota
	Refused              // the replica said that the step is not enabled
	Inapplicable         // the step is about a message, an operation or a page that does not exist
)

var errInapplicable = errors.New("the step has nothing to act on")

// Attempt offers the code a step, which may come from a model with other guards.
// An error means that the code failed in some other way than by refusing.
func (c *Cluster) Attempt(step check.Step) (Outcome, error) {
	perform, known := actions[step.Action]
	if !known {
		return Inapplicable, fmt.Errorf("%s is not an action that can be replayed", step.Action)
	}
	name := step.Args[0]
	call := call{host: c.host(name.Text()), args: step.Args[1:], state: step.From}
	call.backUp()
	err := perform(&call)
	// A message is an action's last argument. The model may keep it in flight, as a duplicate.
	if last := step.Args[len(step.Args)-1]; err == nil && !step.To.Get("net").Has(last) {
		c.net = slices.DeleteFunc(c.net, func(m message) bool { return m.value.Equal(call.received) })
	}
	switch failure := c.absorb(call.host); {
	case failure != nil:
		return Inapplicable, failure
	case errors.Is(err, machine.ErrNotEnabled):
		return Refused, nil
	case errors.Is(err, errInapplicable):
		return Inapplicable, nil
	}
	return Taken, err
}

// Step takes a step of the model. It fails unless the code takes that one step.
func (c *Cluster) Step(step check.Step) error {
	before, standIns := len(c.steps), c.spec.standIns
	outcome, err := c.Attempt(step)
	taken := c.steps[before:]
	switch {
	case err != nil:
		return fmt.Errorf("the code fails: %w", err)
	case outcome != Taken:
		return errors.New("the code does not take this step")
	case c.spec.standIns > standIns:
	case len(taken) != 1 || taken[0].Action != c.host(step.Args[0].Text()).nameOf(step.Action):
		var names []string
		for _, other := range taken {
			names = append(names, other.Action)
		}
		return fmt.Errorf("the code takes %v", names)
	}
	return c.readDisk(step)
}

// readDisk sets c.disks after a step that changes a disk. It reads the disk by booting
// a spare replica from it, because what a boot finds is all that matters about a disk.
func (c *Cluster) readDisk(step check.Step) error {
	c.disks = check.Value{}
	name, disks := step.Args[0], step.To.Get("disk")
	key := transition{from: step.From.Hash(), to: step.To.Hash(), action: step.Action, off: c.off}
	if disks.Equal(step.From.Get("disk")) || c.spec.diskAgreed[key] {
		return nil
	}
	saved, log, err := c.host(name.Text()).recoverable()
	if err != nil {
		return fmt.Errorf("the code could not start from its disk: %w", err)
	}
	// A boot does not show the part of the log that the checkpoint covers.
	unsaved, err := c.spec.model.Eval("Unsaved", disks.Get(name, "log"), disks.Get(name, "saved"))
	if err != nil {
		return err
	}
	c.disks = disks.With(saved, name, "saved")
	if !log.Equal(unsaved) {
		c.disks = c.disks.With(log, name, "log")
	}
	c.spec.diskAgreed[key] = c.disks.Equal(disks)
	return nil
}

// State returns the replicas' memory, the network, and the disks if Step has read them.
func (c *Cluster) State() any {
	state := c.traced.With(c.inFlight(), "net")
	if c.disks.Kind() != check.KindNone {
		return state.With(c.disks, "disk")
	}
	return state
}

// Matches reports whether the replicas' memory and the network are as in a state of the model.
func (c *Cluster) Matches(state check.Value) bool {
	return c.traced.Get("replica").Equal(state.Get("replica")) && c.inFlight().Equal(state.Get("net"))
}

func (c *Cluster) inFlight() check.Value {
	net := make(check.Set[check.Value], len(c.net))
	for i, m := range c.net {
		net[i] = m.value
	}
	return check.ValueOf(net)
}

func (c *Cluster) record(step trace.Step) { c.steps = append(c.steps, step) }

// absorb reads the trace lines of a host's last call into c.traced, and puts its
// messages in flight.
func (c *Cluster) absorb(h *host) error {
	// A snapshot here fits one chunk, so nobody needs to be told to continue.
	envelopes := slices.DeleteFunc(h.collect(), func(e replica.Envelope) bool {
		_, continues := e.Message.(wire.Continue)
		return continues
	})
	var sent []check.Value
	for ; c.decoded < len(c.steps); c.decoded++ {
		step := &c.steps[c.decoded]
		traced, err := c.decoder.Apply(c.traced, step)
		if err != nil {
			return err
		}
		c.traced = traced
		for _, source := range step.Send {
			v, err := c.decoder.Value(source)
			if err != nil {
				return err
			}
			sent = append(sent, v)
		}
	}
	if len(sent) != len(envelopes) {
		return fmt.Errorf("%s sends %d messages, and its trace lists %d", h.name, len(envelopes), len(sent))
	}
	for i, envelope := range envelopes {
		c.net = append(c.net, message{h.name, envelope, sent[i]})
	}
	return nil
}

func (c *Cluster) host(name string) *host {
	return c.hosts[slices.IndexFunc(c.hosts, func(h *host) bool { return h.name == name })]
}

func (c *Cluster) acknowledge(name string, op *oplog.Operation) {
	for _, w := range c.writes {
		if w.By == name && w.Key == (oplog.Key{Time: op.Time, Dot: op.Dot}) {
			w.Acknowledged = true
		}
	}
}

// Trace returns what the replicas have emitted so far, as a closed trace.
func (c *Cluster) Trace(name string) trace.File {
	names := make([]string, len(c.hosts))
	for i, h := range c.hosts {
		names[i] = h.name
	}
	return trace.InMemory(name, replica.TraceHeader(names, c.env.Guards.Off()...), slices.Clone(c.steps))
}
