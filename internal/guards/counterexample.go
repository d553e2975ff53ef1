package guards

import (
	"cmp"
	"context"
	"fmt"
	"io/fs"
	"path"
	"testing/fstest"

	"github.com/tidemark-project/tidemark/check"
	"github.com/tidemark-project/tidemark/impl/trace"
	"github.com/tidemark-project/tidemark/internal/catalogue"
	"github.com/tidemark-project/tidemark/internal/matrix"
	"github.com/tidemark-project/tidemark/internal/replay/convergence"
)

// roundsAfter is how long replicas run on after a counterexample ends. Two strikes and
// an install take three rounds, so this leaves room for several repairs.
const roundsAfter = 10

// counterexample is a model's shortest failing run, to be followed by the code under various guards.
type counterexample struct {
	*Matrix
	entry *catalogue.Entry
	found *matrix.Search
	spec  *convergence.Spec
	// property checks the violated property and no other. It is nil for a
	// liveness property, which no finite trace violates.
	property *check.TraceChecker
	// roundsAfter is how long the replicas run on after a loop.
	roundsAfter int
}

func (m *Matrix) newCounterexample(entry *catalogue.Entry, found *matrix.Search) (_ *counterexample, err error) {
	c := &counterexample{Matrix: m, entry: entry, found: found, roundsAfter: roundsAfter}
	if !c.loops() {
		c.property = check.NewTraceChecker(checkingOnly(m.runner.Specs, entry.Dir, found.Failure))
	}
	c.spec, err = convergence.NewSpec(found.Model)
	return c, err
}

func (c *counterexample) loops() bool { return c.found.Failure.Cause == check.Liveness }

// checkingOnly narrows the trace specification to the violated property. Otherwise
// another property could fail first, and hide whether this one does.
func checkingOnly(specs fs.FS, dir string, failure *check.Failure) fs.FS {
	kind := "PROPERTY"
	if failure.Cause == check.Invariant {
		kind = "INVARIANT"
	}
	return overlay{under: specs, over: fstest.MapFS{
		path.Join(dir, "TraceConvergence.tla"): {Data: []byte("---- MODULE TraceConvergence ----\nEXTENDS Convergence\n====\n")},
		path.Join(dir, "TraceConvergence.cfg"): {Data: fmt.Appendf(nil, "INIT Init\n%s %s\n", kind, failure.Property)},
	}}
}

type overlay struct {
	under fs.FS
	over  fstest.MapFS
}

func (o overlay) Open(name string) (fs.File, error) {
	if o.over[name] != nil {
		return o.over.Open(name)
	}
	return o.under.Open(name)
}

// scripted counts the counterexample's steps that belong to the model's scripted prefix. It reads
// them from the variable `line` of tla/convergence/models/MCBase.tla.
func (c *counterexample) scripted() (count int) {
	for _, step := range c.found.Failure.Steps {
		if step.To.Get("line").Int() != 0 {
			count++
		}
	}
	return count
}

// subject is the Go replicas, as the matrix runner sees them.
type subject struct {
	*convergence.Cluster
	name        string // of the trace
	roundsAfter int
}

// Examine lets the replicas run on after a liveness failure, to show that it lasts.
func (s subject) Examine(failure *check.Failure) (_ trace.File, symptom string, err error) {
	file := s.Trace(s.name)
	look, known := symptoms[failure.Property]
	if !known {
		return file, "", fmt.Errorf("there is no way yet to see %s in the code; add one to internal/guards/symptoms.go", failure.Property)
	}
	runsOn := failure.Cause == check.Liveness && s.roundsAfter > 0
	if runsOn {
		if err := s.RunOn(s.roundsAfter); err != nil {
			return file, "", err
		}
	}
	end, err := s.Inspect()
	if err != nil {
		return file, "", err
	}
	symptom = look(end)
	if runsOn && symptom != "" {
		symptom = fmt.Sprintf("%d rounds later, %s", s.roundsAfter, symptom)
	}
	return file, symptom, nil
}

// reproduce follows the counterexample with the same guards off in Go.
func (c *counterexample) reproduce(ctx context.Context, row *Row) error {
	start := func(initial check.Value) (matrix.Subject, error) {
		cluster, err := c.spec.Start(initial, c.entry.Off)
		return subject{cluster, c.entry.Name, c.roundsAfter}, err
	}
	replayed, err := c.runner.Reproduce(ctx, c.found, start, c.property)
	if err != nil {
		return err
	}
	row.Trace, row.Symptom = replayed.Trace, replayed.Symptom
	row.Reproduced = replayed.Problem == ""
	if !row.Reproduced {
		row.problem("%s", replayed.Problem)
	}
	return nil
}

// defend offers the counterexample's steps to replicas with the guard on. If
// the specification accepts their trace, they refused every step that it forbids.
func (c *counterexample) defend(ctx context.Context, row *Row) error {
	cluster, defence, err := c.offer(row.AlsoOff)
	if err != nil {
		return err
	}
	row.Defence = defence
	checker := c.runner.Traces
	if len(row.AlsoOff) > 0 && c.property != nil {
		checker = c.property // other properties may fail, since the guards in AlsoOff are still off
	}
	file, symptom, err := subject{cluster, "with-" + row.Guard, c.roundsAfter}.Examine(c.found.Failure)
	if err != nil {
		return err
	}
	checked, err := matrix.CheckTrace(ctx, checker, file)
	switch rejection := cmp.Or(checked.Violation, checked.Refusal); {
	case err != nil:
		return err
	case rejection != nil:
		row.problem("with the guard on, the code's trace is rejected: %v", rejection)
	case symptom != "":
		row.problem("with the guard on, the fault remains: %s", symptom)
	default:
		row.Harmless = true
	}
	return nil
}

// offer tries each step of the counterexample on replicas with these guards off, which may refuse
// it. It returns the first step that goes differently.
func (c *counterexample) offer(off []string) (_ *convergence.Cluster, first Defence, err error) {
	cluster, err := c.spec.Start(c.found.Failure.Initial, off)
	if err != nil {
		return nil, first, err
	}
	for i, step := range c.found.Failure.Steps {
		outcome, err := cluster.Attempt(step)
		if err != nil {
			return nil, first, fmt.Errorf("%s: %w", step, err)
		}
		if first.Step == 0 && (outcome != convergence.Taken || !cluster.Matches(step.To)) {
			// States count from 1, and step 0 leads to the second.
			first = Defence{Step: i + 2, Action: step.Action, Refused: outcome != convergence.Taken}
		}
	}
	return cluster, first, nil
}

// measureOverlap checks that the guards in AlsoOff do make up for this guard's absence, and measures
// the work that this guard still saves.
func (c *counterexample) measureOverlap(ctx context.Context, row *Row) (err error) {
	if len(row.AlsoOff) == 0 {
		return nil
	}
	row.Overlap = &Overlap{}
	row.Overlap.Without, err = c.cost(ctx, row, []string{row.Guard})
	if err != nil {
		return err
	}
	row.Overlap.With, err = c.cost(ctx, row, nil)
	return err
}

func (c *counterexample) cost(ctx context.Context, row *Row, off []string) (cost Cost, err error) {
	found, err := c.search(ctx, c.entry, off)
	if err != nil {
		return cost, err
	}
	cost.States = found.States
	if found.Failure != nil {
		row.problem("%v need not be off: with Off = %v, %s", row.AlsoOff, off, found.Outcome)
	}
	cluster, _, err := c.offer(off)
	if err == nil {
		err = cluster.RunOn(roundsAfter)
	}
	if err != nil {
		return cost, err
	}
	end, err := cluster.Inspect()
	if err != nil {
		return cost, err
	}
	for _, r := range end.Replicas {
		cost.PagesPulled += r.Counters.PagesPulled
	}
	return cost, nil
}
