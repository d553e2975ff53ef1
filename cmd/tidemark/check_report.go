package main

import (
	"context"
	"errors"
	"fmt"

	"github.com/tidemark-project/tidemark/internal/catalogue"
	"github.com/tidemark-project/tidemark/internal/model"
	"github.com/tidemark-project/tidemark/internal/tla/search"
)

// runModel runs a model and shows its progress.
func (a *app) runModel(ctx context.Context, m *model.Model, opts model.Options) (*model.Result, error) {
	progress := a.progress()
	defer progress.clear()
	opts.Progress = func(s search.Stats) {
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
	Model          string         `json:"model"`
	Engine         model.Engine   `json:"engine"`
	Verdict        search.Verdict `json:"verdict"`
	Property       string         `json:"property"`
	Distinct       int64          `json:"distinct"`
	Generated      int64          `json:"generated"`
	Steps          int            `json:"steps"`
	Seconds        float64        `json:"seconds"`
	Held           bool           `json:"held"`
	Reason         string         `json:"reason,omitempty"`
	Source         string         `json:"source"`
	Bounds         []string       `json:"bounds,omitempty"`
	Record         string         `json:"record,omitempty"`
	Counterexample []model.Step   `json:"counterexample,omitempty"`

	Behaviour *model.Behaviour `json:"behaviour,omitempty"` // the counterexample in full, for trace view
}

// reportModel prints a result, given what Judge made of it.
func (a *app) reportModel(m subject, r *model.Result, fault error, withSteps bool) error {
	report := modelReport{
		Model: m.Name, Engine: r.Engine, Verdict: r.Verdict, Property: r.Property,
		Distinct: r.Distinct, Generated: r.Generated, Steps: len(r.Trace), Seconds: seconds(r.Elapsed),
		Held: fault == nil, Source: a.sourceOf(m.Model), Bounds: m.Bounds(),
	}
	if fault != nil {
		report.Reason = fault.Error()
	}
	if m.listed != nil {
		report.Record = string(m.listed.Freshness())
	}
	a.printf("  search  %s distinct states, %s generated, depth %d, %s (%s)\n",
		count(r.Distinct), count(r.Generated), r.Depth, elapsed(r.Elapsed), r.Engine)
	if withSteps && len(r.Trace) > 0 {
		if a.json {
			report.Counterexample, report.Behaviour = r.Steps(), m.Behaviour(r)
		}
		a.printf("\n%s\n", r.Counterexample())
	}
	a.printf("  result  %s\n\n", describeResult(m, r, fault))
	return a.emit(report)
}

func describeResult(m subject, r *model.Result, fault error) string {
	found := r.Outcome().String()
	if len(r.Trace) > 0 {
		found += fmt.Sprintf(" at state %d", len(r.Trace))
	}
	switch {
	case errors.Is(fault, errIncomplete):
		return "incomplete: nothing was violated in the states reached"
	case m.listed == nil:
		return found
	case fault != nil:
		return "FAILED: " + fault.Error()
	case m.listed.Freshness() == catalogue.Fresh:
		return found + ", as expected and as TLC recorded"
	}
	return fmt.Sprintf("%s, as expected; TLC's record is %s", found, m.listed.Freshness())
}
