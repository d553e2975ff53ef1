// Package search explores the states of a model and checks its properties:
// all of them with Check, or a random sample with Simulate.
//
// In Check, workers expand batches of the queue in parallel, and their findings
// are committed in queue order. So the result, down to the counterexample, is
// that of a sequential breadth-first search, whatever the number of workers.
package search

import (
	"context"
	"runtime"
	"slices"
	"time"

	"github.com/tidemark-project/tidemark/check/internal/eval"
	"github.com/tidemark-project/tidemark/check/internal/value"
)

// Options adjust a search. The zero value is ready to use.
type Options struct {
	Workers   int                    // 0 means one per core
	Constants map[string]value.Value // replace those of the configuration
	From      []eval.State           // start here in place of Init
	Progress  func(Stats)            // called about once a second, never concurrently
	Coverage  bool                   // makes Check count the steps of each action, as Simulate always does
	MaxStates int64                  // if positive, Check ends as Incomplete once it has found more

	// Sometimes names what the run must reach: an action of the model, or a definition
	// without parameters that is true of some state or step within the constraints.
	Sometimes []string
}

func (o Options) workers(model *eval.Model) int {
	if model.Stateful {
		return 1
	}
	if o.Workers > 0 {
		return o.Workers
	}
	return runtime.GOMAXPROCS(0)
}

// Verdict is the outcome of a search.
type Verdict string

// The verdicts. Incomplete means that the search was stopped first, and Unreached
// that it violated nothing but missed one of Options.Sometimes.
const (
	OK         Verdict = "ok"
	Violated   Verdict = "violated"
	Deadlock   Verdict = "deadlock"
	Incomplete Verdict = "incomplete"
	Unreached  Verdict = "unreached"
)

// Stats measure a search.
type Stats struct {
	Distinct, Generated, Queued int64
	Walks                       int64 // of a simulation
	Depth                       int   // states in the longest shortest path, or in the longest walk
	Elapsed                     time.Duration
}

// Step is a state and the action that led to it, which is empty for the first.
type Step struct {
	Action eval.Call
	State  eval.State
}

// Result is what a search found.
type Result struct {
	Stats
	Verdict  Verdict
	Property string // the violated INVARIANT, PROPERTY or POSTCONDITION, or the first of Unreached
	Trace    []Step // the counterexample; none for a postcondition, or if ctx ended before it was rebuilt
	Loop     *Loop  // how a liveness counterexample goes on for ever

	Actions   []ActionCount // see Options.Coverage
	Sometimes []ActionCount // with Options.Coverage, how often each of Options.Sometimes was reached
	Unreached []string      // those never reached, if that is the verdict
	Narrowed  []string      // the constraints that kept the search from some state
	Unchecked []string      // the liveness properties, which a simulation cannot check
	Warnings  []string
}

// Loop closes a lasso: Action leads from the last state back to Trace[To].
// If To is the last state itself, the behaviour stutters there.
type Loop struct {
	To     int
	Action eval.Call
}

// Check explores the model breadth first and checks all that its configuration
// asks for. An error means that the model could not be evaluated; if a result
// comes with it, its Trace leads to where that happened.
func Check(ctx context.Context, model *eval.Model, opts Options) (*Result, error) {
	machine, err := model.NewMachineContext(ctx, opts.Constants)
	if err != nil {
		return notStarted(err)
	}
	if onlyAssumes(model) {
		result := &Result{Verdict: OK}
		err := result.conclude(model, postconditionViolation(model, machine))
		result.requireReached(opts, nil, nil)
		return result, err
	}
	s, err := newSearch(model, machine, opts)
	if err != nil {
		return notStarted(err)
	}
	defer reportProgress(opts.Progress, s.snapshot)()
	found := s.run(ctx)
	if found == nil && len(s.links) == 0 {
		return nil, NoInitialState(model.Config.File)
	}
	if found == nil && s.behaviours != nil {
		found = s.behaviours.check(ctx, s.links)
	}
	if found == nil {
		found = postconditionViolation(model, machine)
	}
	result := &Result{Stats: s.snapshot(), Verdict: OK, Narrowed: s.narrowed.names(model)}
	if opts.Coverage {
		result.Actions = s.coverage.counts
	}
	fault := result.conclude(model, found)
	result.requireReached(opts, s.coverage, s.reached)
	if found == nil || found.path == nil || (found.verdict == Incomplete && fault == nil) {
		return result, fault
	}
	result.Trace, err = s.replay(found.path)
	switch {
	case isStop(err):
		result.Warnings = append(result.Warnings, NoCounterexample)
	case err != nil:
		return nil, err
	case found.lasso:
		result.closeLoop(found.loopTo)
	}
	return result, fault
}

// conclude records what ended the search, if anything did, and returns its error.
func (r *Result) conclude(model *eval.Model, found *finding) error {
	r.Warnings = slices.Clone(model.Warnings)
	if found == nil {
		return nil
	}
	r.Verdict, r.Property = found.verdict, found.property
	if found.exited {
		r.Warnings = append(r.Warnings, eval.ErrExit.Error())
	}
	return found.err
}

// notStarted is the outcome of a search whose preparation failed or was stopped.
func notStarted(err error) (*Result, error) {
	if isStop(err) {
		return &Result{Verdict: Incomplete}, nil
	}
	return nil, err
}

func postconditionViolation(model *eval.Model, m *eval.Machine) *finding {
	return firstViolated(m, model.Postconditions, nil, nil)
}

// forTLCGet is what a specification can ask about the search.
func (s Stats) forTLCGet(simulating bool) eval.Stats {
	return eval.Stats{Distinct: s.Distinct, Generated: s.Generated, Queued: s.Queued, Diameter: s.Depth, Simulating: simulating}
}

// onlyAssumes reports whether the model has nothing to check but ASSUMEs.
func onlyAssumes(model *eval.Model) bool {
	return len(model.Variables)+len(model.Config.Invariants)+len(model.Config.Properties) == 0 && model.Init == nil
}

// closeLoop turns a trace whose last state is also its to-th into a lasso.
func (r *Result) closeLoop(to int) {
	r.Loop = &Loop{To: to}
	if last := len(r.Trace) - 1; to < last {
		r.Loop.Action, r.Trace = r.Trace[last].Action, r.Trace[:last]
	}
}

// reportProgress calls report about once a second, until it is stopped.
func reportProgress(report func(Stats), snapshot func() Stats) (stop func()) {
	if report == nil {
		return func() {}
	}
	done := make(chan struct{})
	go func() {
		for tick := time.Tick(time.Second); ; {
			select {
			case <-tick:
				report(snapshot())
			case <-done:
				return
			}
		}
	}()
	return func() { done <- struct{}{} }
}
