package viewer

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/tidemark-project/tidemark/check/internal/blame"
	"github.com/tidemark-project/tidemark/check/internal/model"
	"github.com/tidemark-project/tidemark/check/internal/search"
	"github.com/tidemark-project/tidemark/check/internal/syntax"
	"github.com/tidemark-project/tidemark/check/internal/tracecheck"
	"github.com/tidemark-project/tidemark/check/internal/value"
)

// Counterexample is a behaviour whose last step fails. Unless it has a
// Headline, the failure is the model's own: a violation or a deadlock.
type Counterexample struct {
	model.Behaviour

	// How a program and the model disagree at the last step.
	Headline    string       `json:"headline,omitempty"`
	Reason      string       `json:"reason,omitempty"`
	Differences []Difference `json:"differences,omitempty"`
}

// Difference is a place at which a program's state is not the model's.
type Difference struct {
	Path     string `json:"path"`
	Expected string `json:"expected"`
	Logged   string `json:"logged"`
}

// FromCounterexample draws a counterexample, as the first of the protocols that fits it says.
func FromCounterexample(c *Counterexample, protocols []Protocol) (*Run, error) {
	switch n := len(c.States); {
	case n == 0:
		return nil, errors.New("the counterexample has no states")
	case n > maxEvents:
		return nil, fmt.Errorf("the counterexample has %d states, and at most %d can be drawn", n, maxEvents)
	case c.LoopTo < 0 || c.LoopTo > n:
		return nil, fmt.Errorf("the counterexample loops to state %d of %d", c.LoopTo, n)
	}
	events, states, err := parseStates(c.States)
	if err != nil {
		return nil, err
	}
	facts := make([]blame.Fact, len(c.Facts))
	for i, fact := range c.Facts {
		v, err := syntax.ParseValue(fact[1])
		if err != nil {
			return nil, fmt.Errorf("the value of %s: %w", fact[0], err)
		}
		facts[i] = blame.Fact{Expression: fact[0], Value: v}
	}

	protocol := protocolOf(protocols, c.Modules, states[0])
	findMessages(events, states, protocol.Module != "")
	b := build("", events, slices.Values(states), protocol, untagged)
	failure := b.violation(len(events), c.Property, c.Definition, facts)
	switch {
	case c.Headline != "":
		failure = b.disagreement(len(events), c.Headline, c.Reason, c.Differences)
	case c.Verdict == search.Deadlock:
		failure.Headline, failure.Reason = "Deadlock", "No action is enabled in this state."
	case c.LoopTo > 0:
		failure.LoopTo, failure.LoopAction = new(c.LoopTo-1), Clip(c.LoopAction, maxLabel)
	}
	b.fail(failure)
	return &Run{Title: c.Model, Verdict: failure.Headline, Failed: true, Off: c.Off, Shards: []*Shard{b.Shard}}, nil
}

// parseStates returns the states, and an event for each but the first.
func parseStates(texts []model.State) (events []tracecheck.Event, states []state, err error) {
	current := state{}
	for i, s := range texts {
		event := tracecheck.Event{Action: cmp.Or(s.Action, "Next"), Args: make([]value.Value, len(s.Args))}
		for j, text := range s.Args {
			event.Args[j], err = syntax.ParseValue(text)
			if err != nil {
				return nil, nil, fmt.Errorf("state %d: %w", i+1, err)
			}
		}
		current = maps.Clone(current)
		for variable, text := range s.Changed {
			current[variable], err = syntax.ParseValue(text)
			if err != nil {
				return nil, nil, fmt.Errorf("state %d: %w", i+1, err)
			}
		}
		events, states = append(events, event), append(states, current)
	}
	return events[1:], states, nil
}

// findMessages infers sends and receipts from a counterexample's states, if net is a set: a step
// sends what is new there, and receives its last argument if that is there. Unless a protocol says
// that this is right, every message must have addresses, and some step must receive one; otherwise
// the arrows would be a guess.
func findMessages(events []tracecheck.Event, states []state, vouched bool) {
	found := slices.Clone(events)
	received := false
	for i := range found {
		e, before, after := &found[i], states[i][netVariable], states[i+1][netVariable]
		if before.Kind() != value.KindSet || after.Kind() != value.KindSet {
			continue
		}
		if last := len(e.Args) - 1; last >= 0 && before.Contains(e.Args[last]) {
			e.Args, e.Recv, received = e.Args[:last], e.Args[last], true
		}
		e.Send = value.Difference(after, before).Sorted()
		if !vouched && slices.ContainsFunc(e.Send, func(m value.Value) bool { return !hasAddresses(m) }) {
			return
		}
	}
	if vouched || received {
		copy(events, found)
	}
}

// Report is what a drawing needs of a result that was saved as JSON.
type Report struct {
	Model     string          `json:"model"`
	Verdict   string          `json:"verdict"`
	Behaviour *Counterexample `json:"behaviour,omitempty"`
}
