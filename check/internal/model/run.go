package model

import (
	"context"
	"errors"
	"strings"

	"github.com/tidemark-project/tidemark/check/internal/search"
	"github.com/tidemark-project/tidemark/check/internal/tlc"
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
	Engine    Engine
	Workers   int                // 0 means one per core
	Progress  func(search.Stats) // optional
	Coverage  bool               // count the steps of each action, in Result.Actions
	Sometimes []string           // as in search.Options; TLC leaves them unchecked

	Walks  *search.Walks // take random walks, in place of a search
	Server *tlc.Server   // leave TLC's search to the workers that join this server
}

func (o Options) validate() error {
	switch {
	case o.Server != nil && o.Engine != TLC:
		return errors.New("only TLC can distribute a search")
	case o.Server != nil && (o.Walks != nil || o.Coverage):
		return errors.New("TLC's distributed mode neither simulates nor counts coverage")
	case o.Walks != nil && o.Walks.Each != nil && o.Engine == TLC:
		return errors.New("TLC does not hand over its walks")
	}
	return nil
}

// Result is what an engine found.
type Result struct {
	search.Result
	Engine    Engine
	Variables []string // the order of values in the counterexample's states
	Version   string   // TLC's
	Sampled   bool     // it comes from random walks, so a pass covers only those

	alias *aliasedTrace // nil unless the configuration has an ALIAS that could be evaluated
}

// Outcome is a verdict, with the property if one is violated.
type Outcome struct {
	Verdict  search.Verdict `json:"verdict"`
	Property string         `json:"property,omitempty"`
}

func (o Outcome) String() string {
	if o.Verdict == search.Violated || o.Verdict == search.Unreached {
		return o.Property + " " + string(o.Verdict)
	}
	return string(o.Verdict)
}

// Outcome returns the verdict and the property.
func (r *Result) Outcome() Outcome { return Outcome{r.Verdict, r.Property} }

// Run checks the model. If ctx ends first, the verdict is Incomplete. An error
// means that the model could not be read or evaluated.
func (m *Model) Run(ctx context.Context, opts Options) (*Result, error) {
	if err := opts.validate(); err != nil {
		return nil, err
	}
	if m.guarded { // a misspelt guard must not pass as one that is not needed
		if err := m.CheckGuards(); err != nil {
			return nil, err
		}
	}
	run := m.runEmbedded
	if opts.Engine == TLC {
		run = m.runTLC
	}
	result, err := run(ctx, opts)
	if err != nil {
		return nil, err
	}
	result.Sampled = opts.Walks != nil
	if opts.Engine == TLC && len(opts.Sometimes) > 0 {
		result.Warnings = append(result.Warnings, "TLC does not check that these are sometimes reached: "+strings.Join(opts.Sometimes, ", "))
	}
	if result.Verdict == search.OK && result.Distinct == 0 && !result.Sampled {
		result.Warnings = append(result.Warnings, "the configuration names no behaviour, so only the assumptions were checked")
	}
	return result, nil
}

func (m *Model) runEmbedded(ctx context.Context, opts Options) (*Result, error) {
	compiled, err := m.Compile()
	if err != nil {
		return nil, err
	}
	options := search.Options{Workers: opts.Workers, Progress: opts.Progress, Coverage: opts.Coverage, Sometimes: opts.Sometimes}
	var found *search.Result
	if opts.Walks != nil {
		found, err = search.Simulate(ctx, compiled, options, *opts.Walks)
	} else {
		found, err = search.Check(ctx, compiled, options)
	}
	if err != nil {
		return nil, err
	}
	result := &Result{Result: *found, Engine: Embedded, Variables: compiled.Variables}
	result.applyAlias(ctx, compiled)
	return result, nil
}

// CheckGuards refuses a configuration whose Off names anything but guards.
func (m *Model) CheckGuards() error {
	compiled, err := m.Compile()
	if err != nil {
		return err
	}
	return RequireGuards(compiled, nil, offIn(m.config))
}
