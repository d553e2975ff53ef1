package check

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/tidemark-project/tidemark/check/internal/model"
	"github.com/tidemark-project/tidemark/check/internal/search"
	"github.com/tidemark-project/tidemark/check/internal/statediff"
	"github.com/tidemark-project/tidemark/check/internal/viewer"
)

// Cause says what kind of fault a Failure is.
type Cause string

// The causes.
const (
	Invariant Cause = "invariant" // an INVARIANT is false in the last state
	Safety    Cause = "safety"    // a PROPERTY is false of the run
	Liveness  Cause = "liveness"  // a PROPERTY is false of the run that repeats its Cycle for ever
	Deadlock  Cause = "deadlock"  // no step is possible in the last state
	Unreached Cause = "unreached" // the check never reached one of Options.Sometimes; there is no run
	Refused   Cause = "refused"   // the specification does not allow the program's last step
	Diverged  Cause = "diverged"  // the program does not follow the model's last step
)

// Failure is a fault that a check found, with the run that shows it.
type Failure struct {
	Cause    Cause
	Property string // the one that is violated, or the first that was not reached
	Action   string // of the failing step; empty if the initial state fails

	// Run ends with the failing step. It is empty for a trace in files, which has
	// File and Line instead, and where there is no counterexample, as for a POSTCONDITION.
	Run
	File string
	Line int
	// Cycle is the number of last steps that repeat for ever, for Liveness. With
	// 0, the run stays in its last state.
	Cycle int
	// Shortest is set by Drive if it has tried every shorter run.
	Shortest bool

	// Reason and Differences say how the program and the model disagree.
	Reason      string
	Differences []Difference
	// Err is what the program returned, for Diverged.
	Err error

	// The text and the drawing are made on demand, because most failures that
	// arise in shrinking or fuzzing are never shown.
	model    *Model
	found    *model.Result
	headline string
	text     string                      // if set, all of Error
	draw     func() (*viewer.Run, error) // if set, replaces the drawing of found
}

// AsFailure returns the Failure in err. It returns nil if err is nil, or says why
// a check could not be made.
func AsFailure(err error) *Failure {
	failure, _ := errors.AsType[*Failure](err)
	return failure
}

// Difference is a place at which a program's state is not the model's.
type Difference struct {
	Path           string // as TLA+ would select it, such as node.a.log[2]
	Model, Program string // the two values, in TLA+
}

// violation describes a model's own counterexample.
func (m *Model) violation(found *model.Result) *Failure {
	f := &Failure{Cause: Safety, Property: found.Property, model: m, found: found, headline: found.Property + " is violated"}
	behaviour := found.Trace
	switch {
	case found.Verdict == search.Deadlock:
		f.Cause, f.headline = Deadlock, "deadlock"
	case found.Verdict == search.Unreached:
		f.Cause, f.headline = Unreached, "never reached: "+strings.Join(found.Unreached, ", ")
	case found.Loop != nil:
		f.Cause = Liveness
		if loop := found.Loop; loop.To != len(behaviour)-1 {
			f.Cycle = len(behaviour) - loop.To
			behaviour = append(slices.Clip(behaviour), search.Step{Action: loop.Action, State: behaviour[loop.To].State})
		}
	case m.source.IsInvariant(found.Property):
		f.Cause = Invariant
	}
	f.Run, f.Action = m.run(found.Variables, behaviour), lastAction(behaviour)
	return f
}

// disagreement describes a behaviour in whose last step the program and the model disagree.
func (m *Model) disagreement(cause Cause, variables []string, behaviour []search.Step) *Failure {
	f := &Failure{Cause: cause, Action: lastAction(behaviour), Run: m.run(variables, behaviour), model: m}
	f.found = &model.Result{Result: search.Result{Verdict: search.Verdict(cause), Trace: behaviour}, Variables: variables}
	last := "the initial state"
	if len(f.Steps) > 0 {
		last = viewer.Clip(f.Steps[len(f.Steps)-1].String(), lineWidth)
	}
	f.headline = "the program does not follow " + last
	if cause == Refused {
		f.headline = "the specification refuses " + last
	}
	return f
}

func lastAction(behaviour []search.Step) string {
	if len(behaviour) < 2 {
		return ""
	}
	return behaviour[len(behaviour)-1].Action.Name
}

const (
	lineWidth  = 100
	stepsShown = 50
)

// Summary says what went wrong at the last step, without the run that leads there.
func (f *Failure) Summary() string {
	if f.found == nil {
		return cmp.Or(f.text, string(f.Cause))
	}
	text := f.headline
	if f.Reason != "" {
		text += ": " + f.Reason
	}
	text += "\n"
	for _, d := range f.Differences {
		text += "  " + d.Path + "\n" + statediff.Wrap("    model    ", d.Model, lineWidth) + statediff.Wrap("    program  ", d.Program, lineWidth)
	}
	return strings.TrimRight(text, "\n")
}

// Error gives the Summary, and then the run as numbered states, each with what
// changed. Of a long run it gives only the end.
func (f *Failure) Error() string {
	if f.found == nil {
		return f.Summary()
	}
	story := f.found.Counterexample()
	if omitted := len(f.found.Trace) - stepsShown; omitted > 0 {
		start := strings.Index(story, fmt.Sprintf("\n%3d. ", omitted+1))
		story = fmt.Sprintf("     (%d earlier states are left out)%s", omitted, story[max(start, 0):])
	}
	return strings.TrimRight(f.model.source.Name+": "+f.Summary()+"\n"+story, "\n")
}

// Unwrap returns Err.
func (f *Failure) Unwrap() error { return f.Err }

// WriteHTML draws the failure as one page that steps through the run. The page
// loads nothing. Package view can draw it in a protocol's own terms.
func (f *Failure) WriteHTML(out io.Writer) error {
	draw := f.draw
	if draw == nil {
		draw = f.drawCounterexample
	}
	run, err := draw()
	if err != nil {
		return err
	}
	return run.WriteHTML(out)
}

func (f *Failure) drawCounterexample() (*viewer.Run, error) {
	counterexample := f.counterexample()
	if counterexample == nil {
		return nil, errors.New("this failure has no run to draw")
	}
	return viewer.FromCounterexample(counterexample, nil)
}

// MarshalJSON saves the run in the form that "tidemark trace view" and package view draw.
func (f *Failure) MarshalJSON() ([]byte, error) {
	report := viewer.Report{Verdict: string(f.Cause), Behaviour: f.counterexample()}
	if f.model != nil {
		report.Model = f.model.source.Name
	}
	return json.Marshal(report)
}

func (f *Failure) counterexample() *viewer.Counterexample {
	if f.found == nil || len(f.found.Trace) == 0 {
		return nil
	}
	c := &viewer.Counterexample{Behaviour: *f.model.source.Behaviour(f.found), Reason: f.Reason}
	if f.Cause == Refused || f.Cause == Diverged {
		c.Headline = strings.ToUpper(f.headline[:1]) + f.headline[1:]
	}
	for _, d := range f.Differences {
		c.Differences = append(c.Differences, viewer.Difference{Path: d.Path, Expected: d.Model, Logged: d.Program})
	}
	return c
}
