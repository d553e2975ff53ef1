package main

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/tidemark-project/tidemark/internal/model"
	"github.com/tidemark-project/tidemark/internal/tla/search"
	"github.com/tidemark-project/tidemark/internal/tla/statediff"
)

// runModel runs a model and shows its progress.
func (a *app) runModel(ctx context.Context, m *model.Model, opts model.Options) (*model.Result, error) {
	progress := a.progress()
	defer progress.clear()
	opts.Progress = func(s search.Stats) {
		if opts.Walks != nil {
			progress.update("%s: %s walks, %s steps, %.0fs", m.Name, count(s.Walks), count(s.Generated), s.Elapsed.Seconds())
			return
		}
		progress.update("%s: %s distinct states, %s queued, depth %d, %.0fs",
			m.Name, count(s.Distinct), count(s.Queued), s.Depth, s.Elapsed.Seconds())
	}
	return m.Run(ctx, opts)
}

func (a *app) sourceOf(m *model.Model) string {
	module, config := m.Files()
	switch {
	case m.OnDisk():
		return module + " with " + config
	case a.specDir == "":
		return fmt.Sprintf("%s with %s (built in)", module, config)
	}
	return fmt.Sprintf("%s with %s (in %s)", module, config, a.specDir)
}

// modelReport is the --json form of a model's result.
type modelReport struct {
	Model          string           `json:"model"`
	Engine         model.Engine     `json:"engine"`
	Verdict        search.Verdict   `json:"verdict"`
	Property       string           `json:"property"`
	Distinct       int64            `json:"distinct"`
	Generated      int64            `json:"generated"`
	Steps          int              `json:"steps"`
	Seconds        float64          `json:"seconds"`
	Held           bool             `json:"held"`
	Reason         string           `json:"reason,omitempty"`
	Source         string           `json:"source"`
	Bounds         []string         `json:"bounds,omitempty"`
	Record         string           `json:"record,omitempty"`
	Walks          *int64           `json:"walks,omitempty"`
	Seed           *uint64          `json:"seed,omitempty"`
	Constraints    []string         `json:"constraints,omitempty"`
	Unchecked      []string         `json:"unchecked,omitempty"`
	Warnings       []string         `json:"warnings,omitempty"`
	Actions        map[string]int64 `json:"actions,omitempty"`
	Counterexample []model.Step     `json:"counterexample,omitempty"`

	Behaviour *model.Behaviour `json:"behaviour,omitempty"` // the counterexample in full, for trace view
}

// reportModel prints a result. The fault is why it does not hold, or nil.
func (c *modelCheck) reportModel(m subject, r *model.Result, fault error, withSteps bool) error {
	report := modelReport{
		Model: m.Name, Engine: r.Engine, Verdict: r.Verdict, Property: r.Property,
		Distinct: r.Distinct, Generated: r.Generated, Steps: len(r.Trace), Seconds: seconds(r.Elapsed),
		Held: fault == nil, Source: c.sourceOf(m.Model), Bounds: m.Bounds(),
		Constraints: r.Narrowed, Unchecked: r.Unchecked, Warnings: r.Warnings,
	}
	if fault != nil {
		report.Reason = fault.Error()
	}
	if m.listed != nil {
		report.Record = string(m.listed.Freshness())
	}
	if r.Sampled {
		report.Walks, report.Seed = &r.Walks, &c.walks.Seed
		c.printf("  walks   %s with seed %d, %s steps in all, up to %s each, %s (%s)\n",
			count(r.Walks), c.walks.Seed, count(r.Generated), count(c.walks.Depth), elapsed(r.Elapsed), r.Engine)
	} else {
		c.printf("  search  %s distinct states, %s generated, depth %d, %s (%s)\n",
			count(r.Distinct), count(r.Generated), r.Depth, elapsed(r.Elapsed), r.Engine)
	}
	if c.options.Coverage {
		report.Actions = c.reportCoverage(r)
	}
	for _, warning := range r.Warnings {
		c.printf("  warning %s\n", warning)
	}
	if withSteps && len(r.Trace) > 0 {
		if c.json {
			report.Counterexample, report.Behaviour = r.Steps(), m.Behaviour(r)
		}
		c.printf("\n%s\n", r.Counterexample())
	}
	c.printf("  result  %s\n\n", describeResult(m, r, fault))
	return c.emit(report)
}

// reportCoverage prints the count of each action, and returns them for --json.
func (a *app) reportCoverage(r *model.Result) map[string]int64 {
	counts := map[string]int64{}
	for _, action := range r.Actions {
		counts[action.Name] = action.Count
		if action.Count > 0 {
			a.printf("  fired   %13s  %s\n", count(action.Count), action.Name)
		}
	}
	if never := r.NeverFired(); never != nil {
		a.printf("%s", statediff.Wrap("  never   ", strings.Join(never, ", "), reportWidth))
	}
	return counts
}

const reportWidth = 100

func describeResult(m subject, r *model.Result, fault error) string {
	switch {
	case errors.Is(fault, errIncomplete):
		return "incomplete: nothing was violated in the states reached"
	case fault != nil && m.listed != nil:
		return "FAILED: " + fault.Error()
	case len(r.Trace) > 0:
		return fmt.Sprintf("%s at state %d%s", r.Outcome(), len(r.Trace), m.expectation(r))
	case r.Verdict != search.OK:
		return r.Outcome().String() + m.expectation(r)
	}
	text := "ok" + m.expectation(r)
	if r.Sampled {
		text += " in this sample of random walks, which is not a whole search"
	}
	if r.Narrowed != nil {
		text += "; narrowed by the constraint " + strings.Join(r.Narrowed, " and ")
	}
	if r.Unchecked != nil {
		text += "; walks cannot establish liveness (" + strings.Join(r.Unchecked, ", ") + ")"
	}
	return text
}
