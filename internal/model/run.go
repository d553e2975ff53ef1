package model

import (
	"context"
	"fmt"
	"slices"

	"github.com/tidemark-project/tidemark/internal/tla/eval"
	"github.com/tidemark-project/tidemark/internal/tla/search"
	"github.com/tidemark-project/tidemark/internal/tla/syntax"
	"github.com/tidemark-project/tidemark/internal/tla/value"
	"github.com/tidemark-project/tidemark/internal/tlc"
)

// Engine is a checker of TLA+.
type Engine string

// The engines. An empty Engine means Embedded.
const (
	Embedded Engine = "embedded"
	TLC      Engine = "tlc"
)

// Options adjust a run. The zero value is ready to use.
type Options struct {
	Engine   Engine
	Workers  int                // 0 means one per core
	Progress func(search.Stats) // optional
}

// Result is what an engine found.
type Result struct {
	search.Result
	Engine    Engine
	Variables []string // the order of values in the counterexample's states
	Version   string   // TLC's
}

// Outcome is a verdict, with the property if one is violated.
type Outcome struct {
	Verdict  search.Verdict `json:"verdict"`
	Property string         `json:"property,omitempty"`
}

func (o Outcome) String() string {
	if o.Verdict == search.Violated {
		return o.Property + " violated"
	}
	return string(o.Verdict)
}

// Outcome returns the verdict and the property.
func (r *Result) Outcome() Outcome { return Outcome{r.Verdict, r.Property} }

// Run checks the model. If ctx ends first, the verdict is Incomplete. An error
// means that the model could not be read or evaluated.
func (m *Model) Run(ctx context.Context, opts Options) (*Result, error) {
	if m.guarded { // a misspelt guard must not pass as one that is not needed
		if err := m.CheckGuards(); err != nil {
			return nil, err
		}
	}
	if opts.Engine == TLC {
		return m.runTLC(ctx, opts)
	}
	compiled, err := m.Compile()
	if err != nil {
		return nil, err
	}
	found, err := search.Check(ctx, compiled, search.Options{Workers: opts.Workers, Progress: opts.Progress})
	if err != nil {
		return nil, err
	}
	return &Result{Result: *found, Engine: Embedded, Variables: compiled.Variables}, nil
}

// CheckGuards refuses a configuration whose Off names anything but guards.
func (m *Model) CheckGuards() error {
	compiled, err := m.Compile()
	if err != nil {
		return err
	}
	return RequireGuards(compiled, nil, offIn(m.config))
}
func (m *Model) runTLC(ctx context.Context, opts Options) (*Result, error) {
	if m.config != nil {
		for _, c := range m.config.Constants {
			if !c.Value.IsZero() && !fitsConfig(c.Value) {
				return nil, fmt.Errorf("%s: TLC cannot read %s = %s; define the value in the module and write %[2]s <- Definition",
					c.Name.Pos, c.Name.Text, c.Value.Brief())
			}
		}
	}
	tool, err := tlc.Find(ctx)
	if err != nil {
		return nil, err
	}
	found, err := tool.Run(ctx, tlc.Job{Modules: m.modules, Config: m.source, Workers: opts.Workers, Progress: opts.Progress})
	if err != nil {
		return nil, err
	}
	result := &Result{Result: found.Result, Engine: TLC, Variables: found.Variables, Version: found.Version}
	if result.Verdict == search.Violated && result.Property == "" {
		return m.nameLivenessProperty(ctx, opts, result)
	}
	// TLC's verdict stands even where the embedded checker cannot improve on its labels.
	if len(result.Trace) > 1 {
		if compiled, err := m.Compile(); err == nil {
			result.nameActions(compiled)
		}
	}
	return result, nil
}

func fitsConfig(v value.Value) bool {
	if v.Kind() == value.KindFunc || v.IsInt() && v.Int() < 0 {
		return false
	}
	return !slices.ContainsFunc(v.Elems(), func(member value.Value) bool { return !fitsConfig(member) })
}

// nameLivenessProperty checks one property at a time, because TLC says only
// that some temporal property was violated.
func (m *Model) nameLivenessProperty(ctx context.Context, opts Options, all *Result) (*Result, error) {
	if m.config == nil {
		all.Property = "a temporal property"
		return all, nil
	}
	compiled, err := m.Compile()
	properties := m.config.Properties
	if len(properties) == 1 {
		all.Property = properties[0].Text
		if err == nil {
			all.nameActions(compiled)
		}
		return all, nil
	}
	if err == nil {
		properties = safetyLast(properties, compiled)
	}
	for _, property := range properties {
		config := *m.config
		config.Invariants, config.CheckDeadlock, config.Properties = nil, false, []syntax.Name{property}
		if one, err := m.reconfigured(&config).runTLC(ctx, opts); err != nil || one.Verdict != search.OK {
			return one, err
		}
	}
	return nil, fmt.Errorf("TLC finds the properties of %s violated together, and none alone", m.Name)
}

// safetyLast puts off the properties that most likely cost a whole search for nothing.
func safetyLast(properties []syntax.Name, compiled *eval.Model) []syntax.Name {
	safety := map[string]int{}
	for _, op := range slices.Concat(compiled.Invariants, compiled.StepProperties) {
		safety[op.Name] = 1
	}
	return slices.SortedStableFunc(slices.Values(properties), func(a, b syntax.Name) int { return safety[a.Text] - safety[b.Text] })
}
