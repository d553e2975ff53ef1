package replay

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/tidemark-project/tidemark/impl/oplog"
	"github.com/tidemark-project/tidemark/impl/replica"
	"github.com/tidemark-project/tidemark/impl/sim"
	"github.com/tidemark-project/tidemark/impl/trace"
	"github.com/tidemark-project/tidemark/impl/wire"
	"github.com/tidemark-project/tidemark/internal/tla/eval"
	"github.com/tidemark-project/tidemark/internal/tla/statediff"
	"github.com/tidemark-project/tidemark/internal/tla/value"
)

// Cluster is a set of Go replicas that move only when they are given a step.
type Cluster struct {
	spec  *Spec
	env   replica.Env // what all hosts have in common
	hosts []*host
	net   []letter

	writes   []*Write
	steps    []trace.Step
	read     int         // how many of steps have been added up in replicas
	replicas value.Value // the model's variable `replica`, as the code reports it
}

// letter is a message in flight.
type letter struct {
	from     string
	envelope replica.Envelope
	value    value.Value
}

// Start boots replicas as they are in an initial state, with the named guards off.
func (s *Spec) Start(initial eval.State, off []string) (*Cluster, error) {
	guards, err := sim.Without(off...)
	if err != nil {
		return nil, err
	}
	// With the wall clock at zero, a timestamp is the last one plus 1, as in the models.
	now := &replica.Moment{Wall: time.UnixMilli(0)}
	c := &Cluster{spec: s, env: replica.Env{Shard: wire.ShardID{}.String(), Now: now, Random: countOrigins(), Guards: guards}}
	c.replicas = value.Func()
	for _, pair := range initial[s.replica].Pairs() {
		h := newHost(c, pair.Key.Text())
		c.hosts, c.replicas = append(c.hosts, h), c.replicas.Put(value.String(h.name), value.Func())
		setup := pair.Value.Put(value.String("members"), field(pair.Value, "peer").Domain())
		if err := h.start(replica.Wipe, setup); err != nil {
			return nil, err
		}
		if err := errors.Join(h.Resume(), c.absorb(h)); err != nil {
			return nil, err
		}
	}
	return c, c.compare(initial)
}

// countOrigins stands in for randomness. An origin takes two draws, so they come out as 1, 2, 3.
func countOrigins() func() uint64 {
	var draws uint64
	return func() uint64 {
		if draws++; draws%2 == 1 {
			return 0
		}
		return draws / 2
	}
}

// Outcome is what the code made of a step.
type Outcome int

// The outcomes.
const (
	Taken   Outcome = iota
	Refused         // the replica said that the step is not enabled
	Moot            // the step is about a message, an operation or a page that does not exist
)

var errMoot = errors.New("the step has nothing to act on")

// Attempt offers the code a step, which may come from a model with other guards.
// An error means that the code failed in some other way than by refusing.
func (c *Cluster) Attempt(step Step) (Outcome, error) {
	perform, known := actions[step.Action.Name]
	if !known {
		return Moot, fmt.Errorf("%s is not an action that can be replayed", step.Action.Name)
	}
	name := step.Action.Args[0]
	call := call{host: c.host(name.Text()), args: step.Action.Args[1:]}
	call.before, _ = step.From[c.spec.disk].Get(name)
	call.remember()
	err := perform(&call)
	if last := step.Action.Args[len(step.Action.Args)-1]; err == nil && !step.To[c.spec.net].Contains(last) {
		c.net = slices.DeleteFunc(c.net, func(l letter) bool { return value.Equal(l.value, call.received) })
	}
	switch failure := c.absorb(call.host); {
	case failure != nil:
		return Moot, failure
	case errors.Is(err, replica.ErrNotEnabled):
		return Refused, nil
	case errors.Is(err, errMoot):
		return Moot, nil
	}
	return Taken, err
}

// Disagreement says that the code did not do what the model does.
type Disagreement struct {
	Action eval.Call // empty for the initial state
	Reason string
}

func (d *Disagreement) Error() string {
	if d.Action.Name == "" {
		return "at the start: " + d.Reason
	}
	return fmt.Sprintf("%s: %s", d.Action, d.Reason)
}

// Follow takes a step of the model on the code. Unless the code takes that one
// step and reaches the same memory, network and disk, it returns a *Disagreement.
func (c *Cluster) Follow(step Step) error {
	err := c.follow(step)
	if err == nil {
		err = c.compare(step.To)
	}
	if err == nil && !value.Equal(step.From[c.spec.disk], step.To[c.spec.disk]) {
		err = c.compareDisk(step.Action.Args[0], step.To)
	}
	if d, disagrees := errors.AsType[*Disagreement](err); disagrees {
		d.Action = step.Action
	}
	return err
}

func (c *Cluster) follow(step Step) error {
	before := len(c.steps)
	outcome, err := c.Attempt(step)
	taken := c.steps[before:]
	switch {
	case err != nil:
		return &Disagreement{Reason: "the code fails: " + err.Error()}
	case outcome != Taken:
		return &Disagreement{Reason: "the code does not take this step"}
	case len(taken) != 1 || taken[0].Action != step.Action.Name:
		var names []string
		for _, other := range taken {
			names = append(names, other.Action)
		}
		return &Disagreement{Reason: fmt.Sprintf("the code takes %v", names)}
	}
	return nil
}

// Matches reports whether the replicas' memory and the network are as in a state of the model.
func (c *Cluster) Matches(state eval.State) bool { return c.compare(state) == nil }

func (c *Cluster) compare(state eval.State) error {
	net := value.Set()
	for _, l := range c.net {
		net = net.Add(l.value)
	}
	return differ([]string{"replica", "net"},
		[]value.Value{state[c.spec.replica], state[c.spec.net]}, []value.Value{c.replicas, net})
}

// compareDisk looks at a disk as the only reader does that matters: a start.
func (c *Cluster) compareDisk(name value.Value, state eval.State) error {
	saved, log, err := c.host(name.Text()).recoverable()
	if err != nil {
		return &Disagreement{Reason: "the code could not start from its disk: " + err.Error()}
	}
	disk, _ := state[c.spec.disk].Get(name)
	unsaved, err := c.spec.machine.Eval(c.spec.unsaved, nil, field(disk, "log"), field(disk, "saved"))
	if err != nil {
		return err
	}
	at := "disk" + statediff.Selector(name)
	return differ([]string{at + ".saved", at + ".log"}, []value.Value{field(disk, "saved"), unsaved}, []value.Value{saved, log})
}

func differ(names []string, model, code []value.Value) error {
	if slices.EqualFunc(model, code, value.Equal) {
		return nil
	}
	lines := []string{"the states differ (from the model's to the code's):"}
	for _, change := range statediff.States(names, model, code) {
		lines = append(lines, change.Lines()...)
	}
	return &Disagreement{Reason: strings.Join(lines, "\n  ")}
}

func (c *Cluster) record(step trace.Step) { c.steps = append(c.steps, step) }

// absorb takes in what a host's last call emitted, and posts its messages.
func (c *Cluster) absorb(h *host) error {
	// A snapshot here fits one chunk, so nobody needs to be told to continue.
	envelopes := slices.DeleteFunc(h.collect(), func(e replica.Envelope) bool {
		_, continues := e.Message.(wire.Continue)
		return continues
	})
	var sent []value.Value
	for ; c.read < len(c.steps); c.read++ {
		step := &c.steps[c.read]
		if err := c.apply(step); err != nil {
			return err
		}
		sent = append(sent, c.spec.converter.Values(step.Send)...)
	}
	if err := c.spec.converter.Err(); err != nil {
		return err
	}
	if len(sent) != len(envelopes) {
		return fmt.Errorf("%s sends %d messages, and its trace lists %d", h.name, len(envelopes), len(sent))
	}
	for i, envelope := range envelopes {
		c.net = append(c.net, letter{h.name, envelope, sent[i]})
	}
	return nil
}

// apply makes a step's changes in c.replicas.
func (c *Cluster) apply(step *trace.Step) (err error) {
	c.spec.declare(step)
	for i := range step.Change {
		change := c.spec.converter.Change(&step.Change[i])
		if c.replicas, err = change.Apply(c.replicas); err != nil {
			return fmt.Errorf("a change of %s does not fit the state: %w", step.Action, cmp.Or(c.spec.converter.Err(), err))
		}
	}
	return nil
}

func (c *Cluster) host(name string) *host {
	return c.hosts[slices.IndexFunc(c.hosts, func(h *host) bool { return h.name == name })]
}

func (c *Cluster) acknowledge(name string, op *oplog.Operation) {
	for _, w := range c.writes {
		w.Acknowledged = w.Acknowledged || w.By == name && w.Key == oplog.Key{Time: op.Time, Dot: op.Dot}
	}
}

// Trace returns what the replicas have emitted so far, as a closed trace.
func (c *Cluster) Trace(name string) trace.File {
	names := make([]string, len(c.hosts))
	for i, h := range c.hosts {
		names[i] = h.name
	}
	return trace.InMemory(name, replica.TraceHeader(names, c.env.Guards), slices.Clone(c.steps))
}
