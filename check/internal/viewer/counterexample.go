package viewer

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/tidemark-project/tidemark/internal/model"
	"github.com/tidemark-project/tidemark/internal/tla/blame"
	"github.com/tidemark-project/tidemark/internal/tla/search"
	"github.com/tidemark-project/tidemark/internal/tla/syntax"
	"github.com/tidemark-project/tidemark/internal/tla/value"
	"github.com/tidemark-project/tidemark/internal/tracecheck"
)

// FromCounterexample draws a model's counterexample. Its last step is the failing one.
func FromCounterexample(b *model.Behaviour) (*Run, error) {
	switch n := len(b.States); {
	case n == 0:
		return nil, errors.New("the counterexample has no states")
	case n > maxEvents:
		return nil, fmt.Errorf("the counterexample has %d states, and at most %d can be drawn", n, maxEvents)
	case b.LoopTo < 0 || b.LoopTo > n:
		return nil, fmt.Errorf("the counterexample loops to state %d of %d", b.LoopTo, n)
	}
	var (
		events []tracecheck.Event
		states []state
	)
	current := state{}
	for i, s := range b.States {
		args, next, err := parseState(s, current)
		if err != nil {
			return nil, fmt.Errorf("state %d: %w", i+1, err)
		}
		if i > 0 {
			events = append(events, eventOf(cmp.Or(s.Action, "Next"), args, current[netVariable], next[netVariable]))
		}
		states, current = append(states, next), next
	}
	facts := make([]blame.Fact, len(b.Facts))
	for i, fact := range b.Facts {
		v, err := syntax.ParseValue(fact[1])
		if err != nil {
			return nil, fmt.Errorf("the value of %s: %w", fact[0], err)
		}
		facts[i] = blame.Fact{Expression: fact[0], Value: v}
	}

	spell := newSpeller(events, untagged)
	shard := build("", events, slices.Values(states), spell)
	failure := violation(len(events), b.Property, b.Definition, facts, spell)
	if b.Verdict == search.Deadlock {
		failure.Headline, failure.Reason = "Deadlock", "No action is enabled in this state."
	}
	if b.LoopTo > 0 {
		failure.LoopTo = new(b.LoopTo - 1)
	}
	shard.fail(failure)
	return &Run{Title: b.Model, Verdict: failure.Headline, Failed: true, Off: b.Off, Shards: []*Shard{shard}}, nil
}

func parseState(s model.State, previous state) (args []value.Value, next state, err error) {
	args, next = make([]value.Value, len(s.Args)), maps.Clone(previous)
	for i, text := range s.Args {
		if args[i], err = syntax.ParseValue(text); err != nil {
			return nil, nil, err
		}
	}
	for variable, text := range s.Changed {
		if next[variable], err = syntax.ParseValue(text); err != nil {
			return nil, nil, err
		}
	}
	return args, next, nil
}

// eventOf reads a step as a trace would tell it: the message received is the
// last argument, and those sent are new to the network.
func eventOf(action string, args []value.Value, netBefore, netAfter value.Value) tracecheck.Event {
	e := tracecheck.Event{Action: action, Args: args}
	if netBefore.Kind() != value.KindSet || netAfter.Kind() != value.KindSet {
		return e
	}
	if last := len(args) - 1; last >= 0 && netBefore.Contains(args[last]) {
		e.Args, e.Recv = args[:last], args[last]
	}
	e.Send = value.Difference(netAfter, netBefore).Sorted()
	return e
}
