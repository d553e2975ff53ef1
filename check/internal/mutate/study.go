package mutate

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"path"
	"runtime"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/tidemark-project/tidemark/check/internal/mutant"
)

// Study is the mutants of one specification, with all that is on file about them.
type Study struct {
	Plan    *Plan
	Mutants []*mutant.Mutant
	Reasons Reasons
	Hints   Hints

	folder string
	load   Loader
	judges memo[string, *judge]
}

// Open reads one of the [Folders], and derives the mutants.
func Open(specs fs.FS, folder string, load Loader) (_ *Study, err error) {
	s := &Study{folder: folder, load: load}
	s.Plan, err = readPlan(specs, path.Join(folder, planFile))
	if err != nil {
		return nil, err
	}
	s.Reasons, err = readWith(parseReasons, specs, s.ReasonsFile())
	if err != nil {
		return nil, err
	}
	s.Hints, err = readWith(parseHints, specs, s.HintsFile())
	if err != nil {
		return nil, err
	}
	first, err := s.judge(s.Plan.trials()[0].Model)
	if err == nil {
		s.Mutants, err = mutant.Derive(&s.Plan.Rules, first.Modules())
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path.Join(folder, planFile), err)
	}
	return s, nil
}

func readWith[T any](parse func(file, text string) (T, error), specs fs.FS, file string) (parsed T, err error) {
	text, err := readOptional(specs, file)
	if err != nil {
		return parsed, err
	}
	return parse(file, text)
}

// ReasonsFile returns the path of the reasons within the specifications.
func (s *Study) ReasonsFile() string { return path.Join(s.folder, reasonsFile) }

// HintsFile returns the path of the hints within the specifications.
func (s *Study) HintsFile() string { return path.Join(s.folder, hintsFile) }

func (s *Study) judge(name string) (*judge, error) {
	return s.judges.get(name, func() (*judge, error) { return newJudge(s.Plan, name, s.load) })
}

func (s *Study) keys() (keys []string) {
	for _, m := range s.Mutants {
		keys = append(keys, m.Key())
	}
	return keys
}

// StaleReasons lists the keys that have a reason, but are those of no mutant.
func (s *Study) StaleReasons() []string {
	stale := maps.Clone(s.Reasons)
	for _, key := range s.keys() {
		delete(stale, key)
	}
	return slices.Sorted(maps.Keys(stale))
}

// Result is what became of a mutant.
type Result struct {
	*mutant.Mutant
	Kill   *Kill   // nil for a survivor
	Reason *Reason // nil if there is none on file
	Difference
}

// Fault says what is wrong with the result, or returns nil.
func (r Result) Fault() error {
	switch {
	case r.Kill == nil && r.Reason == nil:
		return errors.New("survives, and has no reason")
	case r.Kill != nil && r.Reason != nil:
		return errors.New("is killed, but has a reason")
	case r.Kill == nil && r.Reason.Class == Equivalent && (r.Adds || r.Removes):
		return errors.New("is called equivalent, but its steps differ")
	}
	return nil
}

// Recorded returns the result that is on file, and runs nothing.
func (s *Study) Recorded(m *mutant.Mutant) Result {
	result := Result{Mutant: m, Reason: s.Reasons[m.Key()]}
	if hints := s.Hints[m.Key()]; hints != nil {
		result.Kill = &hints[0]
	}
	return result
}

// Effort says which mutants have to survive the plan's thorough budget.
type Effort string

// The efforts. The empty one means those mutants that have no reason.
const (
	Usual    Effort = "usual"    // none
	Thorough Effort = "thorough" // all
)

// Options adjust a run. The zero value is ready to use.
type Options struct {
	Workers int // 0 means one per core
	Effort  Effort
}

// Run tries the mutants, and hands their results to report, in order and never concurrently.
func (s *Study) Run(ctx context.Context, mutants []*mutant.Mutant, opts Options, report func(Result) error) error {
	results := make([]chan Result, len(mutants))
	for i := range results {
		results[i] = make(chan Result, 1)
	}
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(1 + cmp.Or(opts.Workers, runtime.GOMAXPROCS(0)))
	group.Go(func() error {
		for _, next := range results {
			select {
			case <-ctx.Done():
				return ctx.Err()
			case result := <-next:
				if err := report(result); err != nil {
					return err
				}
			}
		}
		return nil
	})
	var current *family // only its mutants refer to it, so its models are freed after them
	for i := 0; i < len(mutants) && ctx.Err() == nil; i++ {
		if i == 0 || mutants[i].Definition != mutants[i-1].Definition {
			current = &family{}
		}
		c := &candidate{Mutant: mutants[i], family: current, study: s}
		group.Go(func() error {
			result, err := s.try(ctx, c, opts.Effort)
			if err == nil {
				results[i] <- result
			}
			return err
		})
	}
	return group.Wait()
}

func (s *Study) try(ctx context.Context, c *candidate, effort Effort) (_ Result, err error) {
	recorded := s.Recorded(c.Mutant)
	var kill *Kill
	if recorded.Kill != nil {
		kill, err = c.repeat(ctx, *recorded.Kill)
	}
	if kill == nil && err == nil {
		kill, err = c.spend(ctx, s.Plan.Usual)
	}
	thorough := effort == Thorough || (effort == "" && recorded.Reason == nil)
	if kill == nil && err == nil && thorough {
		kill, err = c.spend(ctx, s.Plan.Thorough)
	}
	return Result{c.Mutant, kill, recorded.Reason, c.Difference}, err
}

// Note makes a result the mutant's hint. It must not be called during a Run.
func (s *Study) Note(result Result) {
	old := s.Hints[result.Key()]
	switch {
	case result.Kill == nil:
		delete(s.Hints, result.Key())
	case old == nil:
		s.Hints[result.Key()] = []Kill{*result.Kill}
	default:
		old[0] = *result.Kill
	}
}

// HintsText returns what the file of hints should hold.
func (s *Study) HintsText() string { return s.Hints.format(s.keys()) }
