package model

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/tidemark-project/tidemark/check/internal/eval"
	"github.com/tidemark-project/tidemark/check/internal/statediff"
	"github.com/tidemark-project/tidemark/check/internal/value"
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

// aliasedTrace is a counterexample as the configuration's ALIAS shows it.
type aliasedTrace struct {
	fields []string
	states []eval.State // the values of the fields
}

// applyAlias evaluates the ALIAS. Unless it gives the same fields in every
// state, the states are shown as they are.
func (r *Result) applyAlias(ctx context.Context, compiled *eval.Model) {
	if len(r.Trace) == 0 || compiled.Config.Alias.Text == "" {
		return
	}
	machine, err := compiled.NewMachineContext(ctx, nil)
	if err != nil {
		return
	}
	alias := &aliasedTrace{}
	for i, step := range r.Trace {
		var next eval.State
		if i+1 < len(r.Trace) {
			next = r.Trace[i+1].State
		} else if r.Loop != nil {
			next = r.Trace[r.Loop.To].State
		}
		machine.SetLevel(i + 1)
		fields, values, ok := machine.Alias(step.State, next)
		if !ok || (i > 0 && !slices.Equal(fields, alias.fields)) {
			r.Warnings = append(r.Warnings, fmt.Sprintf("the ALIAS does not give its record in state %d, so the states are shown as they are", i+1))
			return
		}
		alias.fields, alias.states = fields, append(alias.states, values)
	}
	r.alias = alias
}

// Steps returns the counterexample, which is empty if there is none.
func (r *Result) Steps() []Step {
	if len(r.Trace) == 0 {
		return nil
	}
	variables, state := r.Variables, func(i int) eval.State { return r.Trace[i].State }
	if r.alias != nil {
		variables, state = r.alias.fields, func(i int) eval.State { return r.alias.states[i] }
	}
	steps := []Step{{Action: "Initial state"}}
	for i, name := range variables {
		steps[0].Changes = append(steps[0].Changes, describeVariable(name, state(0)[i])...)
	}
	var short abbreviations
	for i, s := range r.Trace[1:] {
		step := Step{Where: short.define(s.Action.Args)}
		step.Action = short.apply(actionName(s.Action))
		for _, change := range statediff.States(variables, state(i), state(i+1)) {
			for _, line := range change.Lines() {
				step.Changes = append(step.Changes, short.apply(line))
			}
		}
		steps = append(steps, step)
	}
	return steps
}

// describeVariable gives a long function one line for each key, since the keys are usually processes.
func describeVariable(variable string, v value.Value) []string {
	if text := v.String(); v.Kind() != value.KindFunc || len(text) < 2*lineWidth {
		return []string{variable + " = " + text}
	}
	var lines []string
	for _, p := range v.Pairs() {
		lines = append(lines, variable+statediff.Selector(p.Key)+" = "+p.Value.String())
	}
	return lines
}

// abbreviations holds the text of the long records that #1, #2 and so on stand
// for, inner ones first. An operation or a message recurs on most lines, and
// would bury the rest.
type abbreviations []string

// define numbers the long records among the values, and returns a line for each new one.
func (s *abbreviations) define(values []value.Value) (definitions []string) {
	for _, v := range values {
		if v.Kind() == value.KindSet {
			definitions = append(definitions, s.define(v.Sorted())...)
			continue
		}
		definitions = append(definitions, s.define(v.Elems())...)
		if !v.IsRecord() {
			continue
		}
		if text := s.apply(v.String()); len(text) > longRecord {
			*s = append(*s, text)
			definitions = append(definitions, fmt.Sprintf("#%d = %s", len(*s), text))
		}
	}
	return definitions
}

func (s *abbreviations) apply(text string) string {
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
