package viewer

import (
	"fmt"
	"iter"
	"maps"
	"path/filepath"
	"slices"

	"github.com/tidemark-project/tidemark/check/internal/tracecheck"
	"github.com/tidemark-project/tidemark/check/internal/value"
)

// state holds a value for each variable.
type state = map[string]value.Value

// netVariable holds the messages in flight, which are drawn as arrows.
const netVariable = "net"

// builder makes a Shard from events and the states around them.
type builder struct {
	*Shard
	notation Notation
	lanes    map[string]int
	rows     map[string]int
	items    map[Item]int
	unspread map[string]bool     // the variables that are never spread over lanes
	shown    map[int]value.Value // by lane: its record, as the protocol presents it
	sendings map[uint64][]int    // by fingerprint: the messages with that value
}

// build takes one more state than events: the initial one comes first.
func build(name string, events []tracecheck.Event, states iter.Seq[state], protocol Protocol, untag Untag) *builder {
	b := &builder{
		Shard: &Shard{Name: name, Lanes: []string{}, protocol: protocol}, notation: protocol.notation(events, untag),
		lanes: map[string]int{}, rows: map[string]int{}, items: map[Item]int{},
		shown: map[int]value.Value{}, sendings: map[uint64][]int{},
	}
	var before state
	for after := range states {
		step := Step{Lane: noLane, Label: "Initial state"}
		if n := len(b.Steps); n == 0 {
			b.start(events, after)
			b.findUnspread(states)
		} else {
			step = b.step(events[n-1])
		}
		b.Steps = append(b.Steps, step)
		for _, variable := range slices.Sorted(maps.Keys(after)) {
			// With a protocol, the network is drawn as arrows, and needs no row.
			if variable != netVariable || protocol.Module == "" {
				b.compare(variable, before[variable], after[variable])
			}
		}
		before = after
	}
	b.markBookkeeping()
	return b
}

// start adds the protocol's rows, and gives a lane to every process that acts, is sent to or has state.
func (b *builder) start(events []tracecheck.Event, initial state) {
	for _, row := range b.protocol.Rows {
		b.Rows[b.row(row.Name)] = Row{Name: row.Name, Hint: row.Hint, Main: true}
	}
	names := map[string]bool{}
	processes := initial[b.protocol.Variable]
	if b.protocol.Variable == "" {
		processes = indexedByActors(events, initial)
	}
	for _, p := range pairs(processes) {
		names[p.Key.Text()] = true
	}
	for _, e := range events {
		names[e.Node] = true
		if b.protocol.Variable != "" {
			names[Actor(e)] = true
		}
		for _, message := range append([]value.Value{e.Recv}, e.Send...) {
			names[field(message, "from").Text()], names[field(message, "to").Text()] = true, true
		}
	}
	delete(names, "")
	b.Lanes = append(b.Lanes, slices.SortedFunc(maps.Keys(names), NaturalOrder)...)
	for i, name := range b.Lanes {
		b.lanes[name] = i
	}
}

// indexedByActors returns the first variable that is a function on the names of
// processes, going by the actions' first arguments, or else no value.
func indexedByActors(events []tracecheck.Event, initial state) value.Value {
	for _, variable := range slices.Sorted(maps.Keys(initial)) {
		v := initial[variable]
		if v.Kind() != value.KindFunc || slices.ContainsFunc(v.Keys(), func(key value.Value) bool { return key.Text() == "" }) {
			continue
		}
		if slices.ContainsFunc(events, func(e tracecheck.Event) bool { return !ofProcess(v, Actor(e)).IsZero() }) {
			return v
		}
	}
	return value.Value{}
}

// Actor names the process that takes a step.
func Actor(e tracecheck.Event) string {
	switch {
	case e.Node != "":
		return e.Node
	case len(e.Args) > 0:
		return e.Args[0].Text()
	}
	return field(e.Recv, "to").Text()
}

func (b *builder) lane(name string) int {
	if lane, known := b.lanes[name]; known {
		return lane
	}
	return noLane
}

func (b *builder) step(e tracecheck.Event) Step {
	step := Step{Lane: b.lane(Actor(e)), Action: e.Action}
	if e.File != "" {
		step.Place = fmt.Sprintf("%s:%d", filepath.Base(e.File), e.Line)
	}
	args := e.Args
	namesActor := step.Lane != noLane && len(args) > 0 && args[0].Text() == Actor(e)
	if namesActor && b.protocol.Notation != nil {
		args = args[1:] // the lane shows it
	}
	step.Label, step.Args = b.notation.Action(e.Action, args)
	if !e.Recv.IsZero() {
		step.Recv, step.Label = new(b.receive(e.Recv)), e.Action // the message's label follows it
	}
	for _, message := range e.Send {
		step.Send = append(step.Send, b.send(message, len(b.Steps)))
	}
	return step
}

func (b *builder) send(v value.Value, step int) int {
	b.Messages = append(b.Messages, Message{
		From: b.lane(field(v, "from").Text()), To: b.lane(field(v, "to").Text()),
		Label: b.notation.Message(v), Text: b.notation.Value("", v), Sent: step,
	})
	b.sendings[v.Hash()] = append(b.sendings[v.Hash()], len(b.Messages)-1)
	return len(b.Messages) - 1
}

// receive returns the sending that a received message belongs to. Equal messages
// cannot be told apart, so it takes the latest that has yet to arrive. If all
// have arrived, it counts this as a duplicate of the first.
func (b *builder) receive(v value.Value) int {
	if len(b.sendings[v.Hash()]) == 0 {
		b.send(v, 0)
	}
	candidates := b.sendings[v.Hash()]
	latest := candidates[len(candidates)-1]
	b.sendings[v.Hash()] = candidates[:max(1, len(candidates)-1)]
	b.Messages[latest].Arrivals = append(b.Messages[latest].Arrivals, len(b.Steps))
	return latest
}

// markBookkeeping marks the steps that a reader can skip: starting an empty
// process, and writing to a disk that is never read again.
func (b *builder) markBookkeeping() {
	busy, lastCrash := map[int]bool{}, map[int]int{}
	for i := range b.Steps {
		step := &b.Steps[i]
		step.Quiet = !busy[step.Lane] && slices.Contains(b.protocol.Boots, step.Action)
		if step.Quiet {
			continue
		}
		busy[step.Lane] = true
		if slices.Contains(b.protocol.ReadsDisk, step.Action) {
			lastCrash[step.Lane] = i
		}
	}
	for i := range b.Steps {
		if step := &b.Steps[i]; i > lastCrash[step.Lane] && slices.Contains(b.protocol.WritesDisk, step.Action) {
			step.Quiet = true
		}
	}
}
