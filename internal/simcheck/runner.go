// Package simcheck runs simulated clusters under every check: the simulator's
// own, and the specification's check of the trace.
package simcheck

import (
	"cmp"
	"context"
	"runtime"

	"golang.org/x/sync/errgroup"

	"github.com/tidemark-project/tidemark/check"
	"github.com/tidemark-project/tidemark/impl/convergence/sim"
	synchro "github.com/tidemark-project/tidemark/impl/synchro/sim"
	"github.com/tidemark-project/tidemark/impl/trace"
)

// Protocol is what a Runner simulates.
type Protocol string

// The protocols.
const (
	Convergence Protocol = "convergence"
	Synchro     Protocol = "synchro"
)

// Conformance is the property that fails when the code takes a step that the
// specification does not allow.
const Conformance = "Conformance"

// Runner runs one protocol. It is safe for concurrent use.
type Runner struct {
	Checker  *check.TraceChecker
	Protocol Protocol // empty means Convergence
	// Off names guards to switch off, in the code and in the specification alike.
	Off []string
	// Period is as in check.TraceOptions.
	Period int
}

// Outcome is what one run showed.
type Outcome struct {
	Seed   uint64
	Script *sim.Script // nil for a protocol without scripts
	Trace  trace.File
	Events int
	// Property is the first that failed, or empty. Detail says where and how.
	Property, Detail string
	Actions          check.Coverage
	Counts           map[string]int
}

// Script plays a script of Convergence.
func (r *Runner) Script(ctx context.Context, script sim.Script) (Outcome, error) {
	result, err := sim.Run(script, r.Off...)
	if err != nil {
		return Outcome{}, err
	}
	outcome := Outcome{Script: &script, Trace: result.Trace, Counts: result.Counts}
	if v := result.Violation; v != nil {
		outcome.Property, outcome.Detail = v.Property, v.Detail
	}
	return r.checkTrace(ctx, outcome)
}

// Seed plays the run that a seed stands for.
func (r *Runner) Seed(ctx context.Context, seed uint64) (Outcome, error) {
	if r.Protocol != Synchro {
		outcome, err := r.Script(ctx, sim.FromSeed(seed))
		outcome.Seed = seed
		return outcome, err
	}
	result, err := synchro.Run(seed, synchro.Options{Design: synchro.Design{Off: r.Off}})
	if err != nil {
		return Outcome{}, err
	}
	return r.checkTrace(ctx, Outcome{Seed: seed, Trace: result.Trace, Property: result.Property, Detail: result.Detail})
}

// checkTrace adds the specification's verdict. A fault in the trace replaces the
// simulator's own: the trace ends at the simulator's fault, so any fault in it came first.
func (r *Runner) checkTrace(ctx context.Context, outcome Outcome) (Outcome, error) {
	result, err := r.Checker.Check(ctx, check.TraceOptions{Period: r.Period}, outcome.Trace)
	failure := check.AsFailure(err)
	if err != nil && failure == nil {
		return outcome, err
	}
	outcome.Events, outcome.Actions = result.Events, result.Actions
	if failure != nil {
		outcome.Property, outcome.Detail = cmp.Or(failure.Property, Conformance), failure.Error()
	}
	return outcome, nil
}

// Seeds plays count seeds from first on, on all cores, and reports them in order.
func (r *Runner) Seeds(ctx context.Context, first, count uint64, report func(Outcome) error) error {
	return inOrder(ctx, count, func(ctx context.Context, i uint64) (Outcome, error) { return r.Seed(ctx, first+i) }, report)
}

// Scripts is Seeds for scripts.
func (r *Runner) Scripts(ctx context.Context, scripts []sim.Script, report func(Outcome) error) error {
	play := func(ctx context.Context, i uint64) (Outcome, error) { return r.Script(ctx, scripts[i]) }
	return inOrder(ctx, uint64(len(scripts)), play, report)
}

// inOrder plays count runs concurrently, and reports their outcomes in order.
func inOrder(ctx context.Context, count uint64, play func(context.Context, uint64) (Outcome, error), report func(Outcome) error) error {
	group, ctx := errgroup.WithContext(ctx)
	started := make(chan chan Outcome, 4*runtime.GOMAXPROCS(0))
	group.Go(func() error {
		defer close(started)
		for i := range count {
			done := make(chan Outcome, 1)
			select {
			case started <- done:
			case <-ctx.Done():
				return ctx.Err()
			}
			group.Go(func() error {
				outcome, err := play(ctx, i)
				if err == nil {
					done <- outcome
				}
				return err
			})
		}
		return nil
	})
	group.Go(func() error {
		for done := range started {
			select {
			case outcome := <-done:
				if err := report(outcome); err != nil {
					return err
				}
			case <-ctx.Done():
				return ctx.Err()
			}
		}
		return nil
	})
	return group.Wait()
}

// Shrink returns a shorter script that fails the same property, and its outcome.
func (r *Runner) Shrink(ctx context.Context, failed Outcome) Outcome {
	smallest := failed
	sim.Shrink(*failed.Script, func(script sim.Script) bool {
		if ctx.Err() != nil {
			return false
		}
		outcome, err := r.Script(ctx, script)
		same := err == nil && outcome.Property == failed.Property
		if same {
			smallest = outcome
		}
		return same
	})
	return smallest
}
