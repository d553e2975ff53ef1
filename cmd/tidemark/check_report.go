package main

import (
	"context"
	"errors"
	"fmt"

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
	case !m.Catalogued():
		return module + " with " + config
	case a.specDir == "":
		return fmt.Sprintf("%s with %s (built in)", module, config)
	}
	return fmt.Sprintf("%s with %s (in %s)", module, config, a.specDir)
}

// modelReport is the --json form of a model's result.
type modelReport struct {
	Model          string          `json:"model"`
	Engine         model.Engine    `json:"engine"`
	Verdict        search.Verdict  `json:"verdict"`
	Property       string          `json:"property"`
	Distinct       int64           `json:"distinct"`
	Generated      int64           `json:"generated"`
	Steps          int             `json:"steps"`
	Seconds        float64         `json:"seconds"`
	Held           bool            `json:"held"`
	Reason         string          `json:"reason,omitempty"`
	Source         string          `json:"source"`
	Bounds         []string        `json:"bounds,omitempty"`
	Record         model.Freshness `json:"record,omitempty"`
	Counterexample []model.Step    `json:"counterexample,omitempty"`

	Behaviour *model.Behaviour `json:"behaviour,omitempty"` // the counterexample in full, for trace view
}

// reportModel prints a result, given what Judge made of it.
func (a *app) reportModel(m *model.Model, r *model.Result, fault error, withSteps bool) error {
	report := modelReport{
		Model: m.Name, Engine: r.Engine, Verdict: r.Verdict, Property: r.Property,
		Distinct: r.Distinct, Generated: r.Generated, Steps: len(r.Trace), Seconds: seconds(r.Elapsed),
		Held: fault == nil, Source: a.sourceOf(m), Bounds: m.Bounds(),
	}
	if fault != nil {
		report.Reason = fault.Error()
	}
	if m.Entry != nil {
		report.Record = m.Freshness()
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

func describeResult(m *model.Model, r *model.Result, fault error) string {
	found := r.Outcome().String()
	if len(r.Trace) > 0 {
		found += fmt.Sprintf(" at state %d", len(r.Trace))
	}
	switch {
	case errors.Is(fault, errIncomplete):
		return "incomplete: nothing was violated in the states reached"
	case m.Entry == nil:
		return found
	case fault != nil:
		return "FAILED: " + fault.Error()
	case m.Freshness() == model.Fresh:
		return found + ", as expected and as TLC recorded"
	}
	return fmt.Sprintf("%s, as expected; TLC's record is %s", found, m.Freshness())
}

// modelListing is the --json form of an entry in the catalogue.
type modelListing struct {
	Model    string          `json:"model"`
	Module   string          `json:"module"`
	Tier     model.Tier      `json:"tier"`
	Summary  string          `json:"summary"`
	Expect   model.Outcome   `json:"expect"`
	Bounds   []string        `json:"bounds"`
	Record   model.Freshness `json:"record"`
	Distinct int64           `json:"distinct,omitempty"`
}

func (a *app) listModels(models []*model.Model) error {
	rows := [][]string{{"MODEL", "TIER", "EXPECTED", "TLC RECORD", "SUMMARY"}}
	for _, m := range models {
		e := m.Entry
		if e == nil {
			return errors.New("--list takes only unchanged models of the manifest")
		}
		listing := modelListing{
			Model: m.Name, Module: e.Module, Tier: e.Tier, Summary: e.Summary,
			Expect: e.Expect, Bounds: m.Bounds(), Record: m.Freshness(),
		}
		record := string(listing.Record)
		switch {
		case listing.Record != model.Fresh:
		case e.Record.Outcome() != e.Expect:
			record = "DIFFERS: " + e.Record.Outcome().String()
		case e.Record.Verdict == search.OK:
			listing.Distinct, record = e.Record.Distinct, count(e.Record.Distinct)+" states"
		default:
			record = string(e.Record.Verdict)
		}
		rows = append(rows, []string{m.Name, string(e.Tier), e.Expect.String(), record, e.Summary})
		if err := a.emit(listing); err != nil {
			return err
		}
	}
	a.table(rows)
	return nil
}
