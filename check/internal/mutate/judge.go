package mutate

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"sync"

	"github.com/tidemark-project/tidemark/check/internal/eval"
	"github.com/tidemark-project/tidemark/check/internal/mutant"
	"github.com/tidemark-project/tidemark/check/internal/search"
	"github.com/tidemark-project/tidemark/check/internal/syntax"
)

// Model is a named model, as a [Loader] gives it.
type Model struct {
	*eval.Model
	Depth     int      // of its walks, or 0 for the default
	Sometimes []string // as in search.Options
}

// Loader compiles the model of that name.
type Loader func(name string) (Model, error)

// judge is a model that mutants are tried on. It is safe for concurrent use.
type judge struct {
	Model
	*mutant.Host
	name   string
	plan   *Plan
	config *syntax.Config // without the plan's Ignored

	searched memo[struct{}, *search.Result] // the control of a search
	samples  memo[uint64, *sample]          // the controls of walks, by seed
}

func newJudge(plan *Plan, name string, load Loader) (*judge, error) {
	model, err := load(name)
	if err != nil {
		return nil, err
	}
	host, err := mutant.NewHost(&plan.Rules, model.Model)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	j := &judge{Model: model, Host: host, name: name, plan: plan}
	j.config = keeping(model.Config, func(property string) bool { return !slices.Contains(plan.Ignored, property) })
	// Where one state violates several invariants, the first is named, and it should be one of the design.
	slices.SortStableFunc(j.config.Invariants, func(a, b syntax.Name) int {
		return cmp.Compare(slices.Index(Causes, plan.causeOf(a.Text)), slices.Index(Causes, plan.causeOf(b.Text)))
	})
	j.Model.Model, err = model.Recompile(j.config, nil)
	return j, err
}

// keeping returns a configuration with only some of its properties.
func keeping(config *syntax.Config, keep func(property string) bool) *syntax.Config {
	drop := func(name syntax.Name) bool { return !keep(name.Text) }
	kept := *config
	kept.Invariants = slices.DeleteFunc(slices.Clone(config.Invariants), drop)
	kept.Properties = slices.DeleteFunc(slices.Clone(config.Properties), drop)
	return &kept
}

func (p *Plan) causeOf(property string) Cause {
	switch {
	case slices.Contains(p.Types, property):
		return Malformed
	case slices.Contains(p.Reach, property):
		return Unreached
	}
	return Violation
}

// properties lists the properties of the design that the model checks.
func (j *judge) properties() (names []string) {
	for _, name := range slices.Concat(j.config.Invariants, j.config.Properties) {
		if j.plan.causeOf(name.Text) == Violation {
			names = append(names, name.Text)
		}
	}
	return names
}

// verdict turns the outcome of a mutant's run into a kill, or nil. The caller fills in the trial.
func (j *judge) verdict(result *search.Result, err error) *Kill {
	switch {
	case err != nil:
		return &Kill{Cause: Malformed}
	case result.Verdict == search.Violated:
		return &Kill{Cause: j.plan.causeOf(result.Property), Property: result.Property}
	case result.Verdict == search.Deadlock:
		return &Kill{Cause: Violation, Property: "deadlock"}
	case result.Verdict == search.Unreached:
		return &Kill{Cause: Unreached, Property: result.Property}
	}
	return nil
}

// ControlError means that a model fails with no mutant in it, so that its kills would show nothing.
type ControlError struct {
	Trial
	Outcome string
}

func (e *ControlError) Error() string {
	if e.Seed == 0 {
		return fmt.Sprintf("%s fails with no mutant in it: %s", e.Model, e.Outcome)
	}
	return fmt.Sprintf("%s fails with no mutant in it, from seed %d: %s", e.Model, e.Seed, e.Outcome)
}

// requirePass checks the outcome of a control.
func (j *judge) requirePass(ctx context.Context, seed uint64, result *search.Result, err error) error {
	if err := cmp.Or(ctx.Err(), err); err != nil {
		return fmt.Errorf("%s: %w", j.name, err)
	}
	if result.Verdict != search.OK {
		return &ControlError{Trial{j.name, seed}, fmt.Sprintf("%s %s", result.Property, result.Verdict)}
	}
	return nil
}

// memo computes one value for each key, once. It is safe for concurrent use.
type memo[K comparable, V any] struct {
	mu      sync.Mutex
	entries map[K]func() (V, error)
}

func (m *memo[K, V]) get(key K, compute func() (V, error)) (V, error) {
	m.mu.Lock()
	if m.entries == nil {
		m.entries = map[K]func() (V, error){}
	}
	if m.entries[key] == nil {
		m.entries[key] = sync.OnceValues(compute)
	}
	entry := m.entries[key]
	m.mu.Unlock()
	return entry()
}
