// Package matrix runs one case of a study that varies a protocol: it checks a model, and makes the
// Go code reproduce the model's counterexample. The guard matrix and the matrix of Synchro's
// designs are both built on it.
package matrix

import (
	"cmp"
	"context"
	"fmt"
	"io/fs"
	"sync"

	"github.com/tidemark-project/tidemark/check"
	"github.com/tidemark-project/tidemark/check/trace"
	"github.com/tidemark-project/tidemark/internal/catalogue"
)

// Runner runs cases against one set of specifications. It is safe for concurrent use.
type Runner struct {
	Specs  fs.FS
	Traces *check.TraceChecker // checks every property

	options  check.Options
	searches sync.Map // memoizes Search by the model's hash, since cases often share a model
}

// New returns a Runner that searches with the given options.
func New(specs fs.FS, options check.Options) *Runner {
	return &Runner{Specs: specs, Traces: check.NewTraceChecker(specs), options: options}
}

// Search is the finished check of one model.
type Search struct {
	Model *check.Model
	catalogue.Result
}

// Length counts the states of the counterexample, as "tidemark check" numbers them.
func (s *Search) Length() int {
	switch {
	case s.Failure == nil:
		return 0
	case s.Failure.Cycle > 0: // the last step returns to an earlier state
		return len(s.Failure.Steps)
	}
	return len(s.Failure.Steps) + 1
}

// Search checks the model that an entry describes.
func (r *Runner) Search(ctx context.Context, entry *catalogue.Entry) (*Search, error) {
	model, err := entry.Load(r.Specs)
	if err != nil {
		return nil, err
	}
	run := sync.OnceValues(func() (*Search, error) {
		result, err := model.Run(ctx, r.options)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", entry.Name, err)
		}
		return &Search{model.Model, result}, nil
	})
	key := model.Hash()
	shared, _ := r.searches.LoadOrStore(key, run)
	search, err := shared.(func() (*Search, error))()
	if err != nil {
		r.searches.Delete(key) // not memoized: the error may be only this caller's cancelled context
	}
	return search, err
}

// Subject is one protocol's Go code, as a counterexample drives it.
type Subject interface {
	check.Program
	// Examine ends the run. It returns the trace of the steps so far, and how the
	// failure shows in the code's own state, or "" if it does not.
	Examine(*check.Failure) (_ trace.File, symptom string, err error)
}

// Reproduction is the result of replaying a counterexample on the code.
type Reproduction struct {
	Trace   trace.File
	Symptom string
	Problem string // why the counterexample was not reproduced, or ""
}

// Reproduce replays a counterexample. It is reproduced if the code follows every step, the
// specification allows every step of the code's trace, and the code's own state then shows the
// fault. If property is not nil, that checker is used in place of r.Traces, and must also find the
// violation in the trace.
func (r *Runner) Reproduce(ctx context.Context, search *Search, start func(initial check.Value) (Subject, error),
	property *check.TraceChecker,
) (rep Reproduction, err error) {
	var subject Subject
	err = search.Model.Replay(search.Failure.Run, func(initial check.Value) (_ check.Program, err error) {
		subject, err = start(initial)
		return subject, err
	})
	if diverged := check.AsFailure(err); diverged != nil {
		rep.Problem = fmt.Sprintf("at state %d of the counterexample, %s", len(diverged.Steps)+1, diverged.Summary())
		return rep, nil
	} else if err != nil {
		return rep, err
	}
	rep.Trace, rep.Symptom, err = subject.Examine(search.Failure)
	if err != nil {
		return rep, err
	}
	checked, err := CheckTrace(ctx, cmp.Or(property, r.Traces), rep.Trace)
	switch {
	case err != nil:
		return rep, err
	case checked.Refusal != nil:
		rep.Problem = "the specification refuses the code's trace: " + checked.Refusal.Error()
	case property != nil && checked.Violation == nil:
		rep.Problem = "the code's trace does not violate " + search.Failure.Property
	case rep.Symptom == "":
		rep.Problem = "the code takes every step, and its own state shows no sign that " + search.Failure.Property + " is violated"
	}
	return rep, nil
}

// CheckTrace checks every step of a trace, and every property after each. A
// rejection is in the result, and is not an error.
func CheckTrace(ctx context.Context, checker *check.TraceChecker, file trace.File) (check.TraceResult, error) {
	result, err := checker.Check(ctx, check.TraceOptions{KeepGoing: true, Period: 1}, file)
	if err != nil && check.AsFailure(err) == nil {
		return result, err
	}
	return result, nil
}
