package check

import (
	"context"
	"errors"
	"maps"
	"slices"
	"time"

	"github.com/tidemark-project/tidemark/check/internal/model"
	"github.com/tidemark-project/tidemark/check/internal/search"
)

// Engine is a checker of TLA+.
type Engine string

// The engines. An empty Engine means Embedded.
const (
	Embedded Engine = "embedded"
	// TLC needs Java, and the jar that TLA2TOOLS_JAR names. Without that variable
	// it downloads a pinned release.
	TLC Engine = "tlc"
)

// Options adjust [Model.Check] and [Model.Drive]. The zero value asks for an
// exhaustive search.
type Options struct {
	// Walks, if positive, asks for this many random walks instead.
	Walks int
	// Steps, if positive, asks for random walks until they have taken this many
	// steps in all. If Walks is set too, the first limit that is met ends them.
	Steps int64
	// Depth is the most steps in one walk. It is 100 by default.
	Depth int
	// Seed picks the walks. The same seed gives the same result.
	Seed uint64
	// Sometimes names what the check must reach, or else fail: actions of the model, and
	// definitions without parameters that must be true of some state or step.
	// Drive takes it only with random walks, and TLC only warns that it is not checked.
	Sometimes []string

	// The rest concern only Check.
	Coverage bool // count each action's steps in an exhaustive search too, and fill Result.Sometimes; it slows the check
	Workers  int  // 0 means one for each core
	Engine   Engine
	Progress func(states int64) // called about once a second, from another goroutine
}

// Sampled reports whether the options ask for random walks.
func (o Options) Sampled() bool { return o.Walks > 0 || o.Steps > 0 }

func (o Options) validate() error {
	switch {
	case o.Walks < 0 || o.Steps < 0 || o.Depth < 0 || o.Workers < 0:
		return errors.New("the options Walks, Steps, Depth and Workers must not be negative")
	case !o.Sampled() && (o.Depth != 0 || o.Seed != 0):
		return errors.New("the options Depth and Seed concern random walks, so set Walks or Steps too")
	}
	return o.Engine.validate()
}

func (e Engine) validate() error {
	if e != "" && e != Embedded && e != TLC {
		return errors.New("there is no engine " + string(e))
	}
	return nil
}

func (o Options) walks() search.Walks {
	return search.Walks{Seed: o.Seed, Count: o.Walks, Steps: o.Steps, Depth: o.Depth}
}

// Result says how much was checked.
type Result struct {
	States      int64 // distinct ones; random walks do not count them
	Transitions int64
	Runs        int64 // random walks, or the times that Drive started the program
	Elapsed     time.Duration
	Actions     Coverage
	// Sometimes counts the steps that reached each of Options.Sometimes, if Options.Coverage is set.
	Sometimes Coverage

	// Avoided counts the transitions of Drive on which the program went to
	// another state that the same action allows. What only they lead to is not checked.
	Avoided int64
	// Narrowed names the constraints that kept the check from some state.
	Narrowed []string
	// Unchecked names the properties that were left open: those about liveness
	// after random walks, and all of them after Drive has followed every transition.
	Unchecked []string
	// Warnings are what the checker doubts about the model. They do not stop the check.
	Warnings []string
}

// Coverage counts steps by action. It has every action of the model, taken or not.
type Coverage map[string]int

func coverageOf(counts []search.ActionCount) Coverage {
	if counts == nil {
		return nil
	}
	coverage := Coverage{}
	for _, action := range counts {
		coverage[action.Name] = int(action.Count)
	}
	return coverage
}

// Never lists the actions that were not taken. A pass says nothing about them.
func (c Coverage) Never() []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(c)), func(action string) bool { return c[action] > 0 })
}

// Check searches the model for a violation of what its configuration lists, and
// for deadlock. An exhaustive search gives a shortest counterexample, and random
// walks give a shrunk one.
//
// The error is a [*Failure] if the model has a fault, and wraps [ErrIncomplete]
// if ctx ends first. In both cases the Result says how far the search came.
func (m *Model) Check(ctx context.Context, opts Options) (Result, error) {
	if err := opts.validate(); err != nil {
		return Result{}, err
	}
	run := model.Options{Engine: model.Engine(opts.Engine), Workers: opts.Workers, Coverage: opts.Coverage, Sometimes: opts.Sometimes}
	if opts.Sampled() {
		run.Walks = new(opts.walks())
	}
	if opts.Progress != nil {
		run.Progress = func(stats search.Stats) { opts.Progress(stats.Distinct) }
	}
	found, err := m.source.Run(ctx, run)
	if err != nil {
		return Result{}, publicError(err)
	}
	result := Result{
		States: found.Distinct, Transitions: found.Generated, Runs: found.Walks, Elapsed: found.Elapsed,
		Narrowed: found.Narrowed, Unchecked: found.Unchecked, Warnings: found.Warnings,
		Actions: coverageOf(found.Actions), Sometimes: coverageOf(found.Sometimes),
	}
	return result, m.verdict(ctx, found)
}

// verdict returns nil if a search passed, and otherwise the error that stands for its result.
func (m *Model) verdict(ctx context.Context, found *model.Result) error {
	switch found.Verdict {
	case search.OK:
		return nil
	case search.Incomplete:
		return incomplete(context.Cause(ctx))
	}
	return m.violation(found)
}
