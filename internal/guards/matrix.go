// Package guards shows what each guard of the protocol is for. It finds the
// shortest counterexample with the guard off, replays it on the Go replica with
// the same guard off, and then offers the same steps to one with the guard on.
// It also measures the worst harm that a user would see with that guard alone off.
//
// Nothing here is particular to any guard. The model of guard G is the one that
// the manifest calls without-G. docs/guards.md says how to add one.
package guards

import (
	"context"
	"fmt"
	"io/fs"
	"runtime"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/tidemark-project/tidemark/check"
	"github.com/tidemark-project/tidemark/impl/convergence/sim"
	"github.com/tidemark-project/tidemark/impl/trace"
	"github.com/tidemark-project/tidemark/internal/catalogue"
	"github.com/tidemark-project/tidemark/internal/matrix"
)

// modelPrefix and a guard's name make the name of its model.
const modelPrefix = "without-"

// Names lists the guards.
func Names() []string { return sim.Guards() }

// Row is what was found for one guard.
type Row struct {
	Guard   string   `json:"guard"`
	AlsoOff []string `json:"also_off"` // its partners: the guards that would hide this one's absence
	Model   string   `json:"model"`

	// With this guard alone off.
	Harm     Harm      `json:"harm"`
	Evidence *Evidence `json:"evidence,omitempty"` // unless the harm is None

	// With the guard and its partners off, in the model.
	Property string `json:"property"`
	Steps    int    `json:"steps"`    // states in the shortest counterexample
	Scripted int    `json:"scripted"` // how many of its steps are the model's scripted prefix
	Loops    bool   `json:"loops"`    // it ends in a loop that goes on for ever

	// With the guard off, in Go.
	Reproduced bool       `json:"reproduced"`
	Symptom    string     `json:"symptom"` // the fault, as the replicas' reads and storage show it
	Trace      trace.File `json:"-"`

	// With the guard on.
	States   int64   `json:"states"`   // of the same model, none of which violates anything
	Harmless bool    `json:"harmless"` // the same steps cause no fault in Go
	Defence  Defence `json:"defence"`

	Overlap  *Overlap `json:"overlap,omitempty"` // if AlsoOff is not empty
	Problems []string `json:"problems,omitempty"`
}

// Holds reports whether model and code agree on what the guard does. Only Harm says whether a user needs it.
func (r *Row) Holds() bool { return r.Reproduced && r.Harmless && len(r.Problems) == 0 }

func (r *Row) problem(format string, args ...any) {
	r.Problems = append(r.Problems, fmt.Sprintf(format, args...))
}

// Defence is the first step of the counterexample that goes differently with the guard on.
type Defence struct {
	Step    int    `json:"step"` // the number of the state that it leads to
	Action  string `json:"action"`
	Refused bool   `json:"refused"` // if not, it is taken with another result
}

// Overlap measures a guard whose absence the guards in AlsoOff make up for. With those on, the model
// passes whether this guard is on or off.
type Overlap struct {
	Without Cost `json:"without"`
	With    Cost `json:"with"`
}

// Cost measures a model, and one schedule of the code, under one set of guards.
type Cost struct {
	States      int64  `json:"states"`
	PagesPulled uint64 `json:"pages_pulled"` // in Go, on the counterexample's steps and in the rounds after them
}

// Matrix examines guards. It is safe for concurrent use.
type Matrix struct {
	// WalkSteps, if positive, is how far to walk each of several free models with each guard off. It
	// is a problem if they show a worse harm than the guard's own model does.
	WalkSteps int64

	runner *matrix.Runner
}

// New returns the matrix of a set of specifications. Each search has one worker,
// because the guards are examined in parallel.
func New(specs fs.FS) *Matrix { return &Matrix{runner: matrix.New(specs, check.Options{Workers: 1})} }

// Rows examines guards on all cores, and returns their rows in the same order.
// done, unless nil, is told of each one from any goroutine.
func (m *Matrix) Rows(ctx context.Context, guards []string, done func(*Row)) ([]*Row, error) {
	if _, err := sim.Without(guards...); err != nil {
		return nil, err
	}
	rows := make([]*Row, len(guards))
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(runtime.GOMAXPROCS(0))
	for i, guard := range guards {
		group.Go(func() (err error) {
			rows[i], err = m.examine(ctx, guard)
			if err != nil {
				return fmt.Errorf("guard %s: %w", guard, err)
			}
			if done != nil {
				done(rows[i])
			}
			return nil
		})
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}
	return rows, nil
}

func (m *Matrix) examine(ctx context.Context, guard string) (*Row, error) {
	entry, err := catalogue.ReadEntry(m.runner.Specs, modelPrefix+guard)
	if err != nil {
		return nil, err
	}
	if !slices.Contains(entry.Off, guard) {
		return nil, fmt.Errorf(`the "off" of model %s does not list it`, entry.Name)
	}
	partners := slices.DeleteFunc(slices.Clone(entry.Off), func(name string) bool { return name == guard })
	row := &Row{Guard: guard, AlsoOff: partners, Model: entry.Name, Harm: None}

	guarded, err := m.search(ctx, entry, partners)
	if err != nil {
		return nil, err
	}
	if guarded.Verdict != catalogue.OK {
		row.problem("the model fails with the guard on too: %s", guarded.Outcome)
		return row, nil
	}
	row.States = guarded.States
	found, err := m.search(ctx, entry, entry.Off)
	if err != nil {
		return nil, err
	}
	if found.Verdict != catalogue.Violated {
		row.problem("nothing is violated with the guard off")
		return row, nil
	}
	s, err := m.newCounterexample(entry, found)
	if err != nil {
		return nil, err
	}
	row.Property = found.Failure.Property
	row.Steps = found.Length()
	row.Scripted = s.scripted()
	row.Loops = s.loops()
	for _, stage := range []func(context.Context, *Row) error{s.reproduce, s.defend, s.measureOverlap, s.measureHarm, s.challengeHarm} {
		if err := stage(ctx, row); err != nil {
			return nil, err
		}
	}
	return row, nil
}

// search checks a model at its bounds, with just these guards off.
func (m *Matrix) search(ctx context.Context, entry *catalogue.Entry, off []string) (*matrix.Search, error) {
	changed := *entry
	changed.Off = off
	return m.runner.Search(ctx, &changed)
}
