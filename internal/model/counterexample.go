package model

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/tidemark-project/tidemark/internal/tla/eval"
	"github.com/tidemark-project/tidemark/internal/tla/statediff"
	"github.com/tidemark-project/tidemark/internal/tla/value"
)

const (
	lineWidth  = 100
	longRecord = 70
)

// Step is one state of a counterexample, told as a change.
type Step struct {
	Action string `json:"action"`
	// Where spells out the long arguments, which this step and later ones call #1, #2 and so on.
	Where   []string `json:"where,omitempty"`
	Changes []string `json:"changes"` // for the first state, all of it
}

// Steps returns the counterexample, which is empty if there is none.
func (r *Result) Steps() []Step {
	if len(r.Trace) == 0 {
		return nil
	}
	steps := []Step{{Action: "Initial state"}}
	for i, name := range r.Variables {
		steps[0].Changes = append(steps[0].Changes, spellOut(name, r.Trace[0].State[i])...)
	}
	var short shorthand
	for i, s := range r.Trace[1:] {
		step := Step{Where: short.learn(s.Action.Args)}
		step.Action = short.apply(actionName(s.Action))
		for _, change := range statediff.States(r.Variables, r.Trace[i].State, s.State) {
			for _, line := range change.Lines() {
				step.Changes = append(step.Changes, short.apply(line))
			}
		}
		steps = append(steps, step)
	}
	return steps
}

// spellOut gives a long function an entry for each key, since that is usually a process.
func spellOut(variable string, v value.Value) []string {
	if text := v.String(); v.Kind() != value.KindFunc || len(text) < 2*lineWidth {
		return []string{variable + " = " + text}
	}
	var lines []string
	for _, p := range v.Pairs() {
		lines = append(lines, variable+statediff.Selector(p.Key)+" = "+p.Value.String())
	}
	return lines
}

// shorthand holds the text of the records that have numbers, inner ones first.
// An operation or a message recurs on most lines, and would bury the rest.
type shorthand []string

func (s *shorthand) learn(values []value.Value) (definitions []string) {
	for _, v := range values {
		if v.Kind() == value.KindSet {
			definitions = append(definitions, s.learn(v.Sorted())...)
			continue
		}
		if definitions = append(definitions, s.learn(v.Elems())...); !v.IsRecord() {
			continue
		}
		if text := s.apply(v.String()); len(text) > longRecord {
			*s = append(*s, text)
			definitions = append(definitions, fmt.Sprintf("#%d = %s", len(*s), text))
		}
	}
	return definitions
}

func (s *shorthand) apply(text string) string {
	for i, record := range *s {
		text = strings.ReplaceAll(text, record, "#"+strconv.Itoa(i+1))
	}
	return text
}

func actionName(call eval.Call) string {
	if call.Name == "" {
		return "Next"
	}
	return call.String()
}

// Counterexample tells the counterexample as numbered steps, with only what changed.
func (r *Result) Counterexample() string {
	var text strings.Builder
	for i, step := range r.Steps() {
		text.WriteString(statediff.Wrap(fmt.Sprintf("%3d. ", i+1), step.Action, lineWidth))
		for _, definition := range step.Where {
			text.WriteString(statediff.Wrap("     where ", definition, lineWidth))
		}
		for _, change := range step.Changes {
			text.WriteString(statediff.Wrap("       ", change, lineWidth))
		}
	}
	switch loop := r.Loop; {
	case loop == nil:
	case loop.To == len(r.Trace)-1:
		text.WriteString("     It stays in this state for ever.\n")
	default:
		fmt.Fprintf(&text, "     %s leads back to state %d, and so on for ever.\n", actionName(loop.Action), loop.To+1)
	}
	return text.String()
}

// nameActions gives the steps of TLC's counterexample their arguments, which
// TLC does not print, by finding each among the embedded checker's transitions.
func (r *Result) nameActions(compiled *eval.Model) {
	machine, err := compiled.NewMachine(nil)
	if err != nil || compiled.Next == nil {
		return
	}
	states := make([]eval.State, len(r.Trace))
	for _, variable := range compiled.Variables {
		at := slices.Index(r.Variables, variable)
		if at < 0 {
			return
		}
		for i, step := range r.Trace {
			states[i] = append(states[i], step.State[at])
		}
	}
	name := func(call *eval.Call, from, to eval.State) {
		_ = machine.Transitions(eval.Step{Action: compiled.Next, From: from}, func(next eval.State, chain []eval.Call) bool {
			found := slices.EqualFunc(next, to, value.Equal)
			if found {
				*call = compiled.Label(chain)
			}
			return !found
		})
	}
	r.Variables = compiled.Variables
	for i := range r.Trace {
		if r.Trace[i].State = states[i]; i > 0 {
			name(&r.Trace[i].Action, states[i-1], states[i])
		}
	}
	if last := len(states) - 1; r.Loop != nil && r.Loop.To != last {
		name(&r.Loop.Action, states[last], states[r.Loop.To])
	}
}
