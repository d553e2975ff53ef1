package guards

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"testing/fstest"

	"github.com/tidemark-project/tidemark/impl/trace"
	"github.com/tidemark-project/tidemark/internal/catalogue"
	"github.com/tidemark-project/tidemark/internal/model"
	"github.com/tidemark-project/tidemark/internal/replay"
	"github.com/tidemark-project/tidemark/internal/tla/eval"
	"github.com/tidemark-project/tidemark/internal/tla/search"
	"github.com/tidemark-project/tidemark/internal/tracecheck"
)

// Two strikes and an install take three rounds. This leaves room for several of each.
const roundsAfter = 10

// schedule is a counterexample, to be run on the code under various guards.
type schedule struct {
	*Matrix
	entry *catalogue.Entry
	found *model.Result
	steps []replay.Step
	spec  *replay.Spec
	harm  *tracecheck.Checker // checks the violated property and no other
}

func (m *Matrix) newSchedule(entry *catalogue.Entry, found *model.Result) (*schedule, error) {
	opened, err := entry.Open(m.specs)
	if err != nil {
		return nil, err
	}
	compiled, err := opened.Compile()
	if err != nil {
		return nil, err
	}
	s := &schedule{Matrix: m, entry: entry, found: found, steps: replay.Steps(&found.Result), harm: m.checker}
	if found.Loop == nil {
		s.harm = tracecheck.New(checkingOnly(m.specs, compiled, found.Property))
	}
	s.spec, err = replay.NewSpec(compiled)
	return s, err
}

// checkingOnly narrows the trace specification to one property, since a weaker one often fails sooner.
func checkingOnly(specs fs.FS, compiled *eval.Model, property string) fs.FS {
	kind := "PROPERTY"
	if slices.ContainsFunc(compiled.Invariants, func(op *eval.Operator) bool { return op.Name == property }) {
		kind = "INVARIANT"
	}
	return overlay{under: specs, over: fstest.MapFS{
		"TraceConvergence.tla": {Data: []byte("---- MODULE TraceConvergence ----\nEXTENDS Convergence\n====\n")},
		"TraceConvergence.cfg": {Data: fmt.Appendf(nil, "INIT Init\n%s %s\n", kind, property)},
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

// scripted counts the steps that the variable `line` of tla/MCBase.tla puts within the script.
func (s *schedule) scripted() (count int) {
	line := slices.Index(s.found.Variables, "line")
	for _, step := range s.steps {
		if line >= 0 && step.To[line].Int() != 0 {
			count++
		}
	}
	return count
}

// reproduce follows the counterexample with the same guards off in Go.
func (s *schedule) reproduce(ctx context.Context, row *Row) error {
	cluster, err := s.spec.Start(s.found.Trace[0].State, s.entry.Off)
	for i := 0; i < len(s.steps) && err == nil; i++ {
		err = cluster.Follow(s.steps[i])
	}
	if _, disagrees := errors.AsType[*replay.Disagreement](err); disagrees {
		row.problem("the code does not follow the counterexample: %v", err)
		return nil
	} else if err != nil {
		return err
	}
	row.Trace = cluster.Trace(s.entry.Name)
	checked, err := check(ctx, s.harm, row.Trace)
	if err != nil {
		return err
	}
	if row.Symptom, err = s.symptom(cluster); err != nil {
		return err
	}
	// No finite trace violates liveness. There, the code has come round the loop to the same state.
	switch {
	case checked.Refusal != nil:
		row.problem("the specification refuses the code's trace: %s", checked.Refusal)
	case !row.Loops && checked.Violation == nil:
		row.problem("the code's trace does not violate %s", row.Property)
	case row.Symptom == "":
		row.problem("the code's reads and storage show no sign that %s is violated", row.Property)
	default:
		row.Reproduced = true
	}
	return nil
}

// defend offers the counterexample's steps to replicas with the guard on. If
// the specification accepts their trace, they refused every step that it forbids.
func (s *schedule) defend(ctx context.Context, row *Row) error {
	cluster, defence, err := s.offer(row.AlsoOff)
	if err != nil {
		return err
	}
	row.Defence = defence
	checker := s.checker
	if len(row.AlsoOff) > 0 {
		checker = s.harm // the partners' own properties may fail
	}
	checked, err := check(ctx, checker, cluster.Trace("with-"+row.Guard))
	if err != nil {
		return err
	}
	switch symptom, err := s.symptom(cluster); {
	case err != nil:
		return err
	case !checked.Accepted():
		row.problem("with the guard on, the code's trace is rejected: %s", checked.Fault())
	case symptom != "":
		row.problem("with the guard on, the fault remains: %s", symptom)
	default:
		row.Harmless = true
	}
	return nil
}

// offer lets the code take whichever steps it will, with these guards off.
func (s *schedule) offer(off []string) (_ *replay.Cluster, first Defence, err error) {
	cluster, err := s.spec.Start(s.found.Trace[0].State, off)
	if err != nil {
		return nil, first, err
	}
	for i, step := range s.steps {
		outcome, err := cluster.Attempt(step)
		if err != nil {
			return nil, first, fmt.Errorf("%s: %w", step.Action, err)
		}
		if first.Step == 0 && (outcome != replay.Taken || !cluster.Matches(step.To)) {
			first = Defence{Step: i + 2, Action: step.Action.Name, Refused: outcome != replay.Taken}
		}
	}
	return cluster, first, nil
}

// measureOverlap checks that the partners do hide the guard, and measures what it still saves.
func (s *schedule) measureOverlap(ctx context.Context, row *Row) (err error) {
	if len(row.AlsoOff) == 0 {
		return nil
	}
	row.Overlap = &Overlap{}
	if row.Overlap.Without, err = s.cost(ctx, row, []string{row.Guard}); err == nil {
		row.Overlap.With, err = s.cost(ctx, row, nil)
	}
	return err
}

func (s *schedule) cost(ctx context.Context, row *Row, off []string) (cost Cost, err error) {
	found, err := s.search(ctx, s.entry, off)
	if err != nil {
		return cost, err
	}
	if cost.States = found.Distinct; found.Verdict != search.OK {
		row.problem("%v need not be off: with Off = %v, %s", row.AlsoOff, off, found.Outcome())
	}
	cluster, _, err := s.offer(off)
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

func (s *schedule) symptom(cluster *replay.Cluster) (string, error) {
	look, known := symptoms[s.found.Property]
	if !known {
		return "", fmt.Errorf("there is no way yet to see %s in the code; add one to internal/guards/symptoms.go", s.found.Property)
	}
	if s.found.Loop != nil {
		if err := cluster.RunOn(roundsAfter); err != nil {
			return "", err
		}
	}
	end, err := cluster.Inspect()
	if err != nil {
		return "", err
	}
	return look(end), nil
}

func check(ctx context.Context, checker *tracecheck.Checker, file trace.File) (*tracecheck.Result, error) {
	return checker.Check(ctx, tracecheck.Options{KeepGoing: true, Period: 1}, file)
}
