package cli

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/tidemark-project/tidemark/check/internal/model"
	"github.com/tidemark-project/tidemark/check/internal/search"
	"github.com/tidemark-project/tidemark/check/internal/statediff"
)

// runModel runs a model and shows its progress.
func (a *App) runModel(ctx context.Context, m *model.Model, opts model.Options) (*model.Result, error) {
	progress := a.NewProgress()
	defer progress.Clear()
	opts.Progress = func(s search.Stats) {
		if opts.Walks != nil {
			progress.Update("%s: %s walks, %s steps, %.0fs", m.Name, Count(s.Walks), Count(s.Generated), s.Elapsed.Seconds())
			return
		}
		progress.Update("%s: %s distinct states, %s queued, depth %d, %.0fs",
			m.Name, Count(s.Distinct), Count(s.Queued), s.Depth, s.Elapsed.Seconds())
	}
	return m.Run(ctx, opts)
}

func (a *App) sourceOf(m *model.Model) string {
	module, config := m.Files()
	switch {
	case m.OnDisk():
		return module + " with " + config
	case a.SpecDir == "":
		return fmt.Sprintf("%s with %s (built in)", module, config)
	}
	return fmt.Sprintf("%s with %s (in %s)", module, config, a.SpecDir)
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
	Sometimes      map[string]int64 `json:"sometimes,omitempty"`
	Unreached      []string         `json:"unreached,omitempty"`
	Counterexample []model.Step     `json:"counterexample,omitempty"`

	Behaviour *model.Behaviour `json:"behaviour,omitempty"` // the counterexample in full, for trace view
}

func (c *modelCheck) reportModel(m subject, r *model.Result, judgement Judgement, withSteps bool) error {
	report := modelReport{
		Model: m.Name, Engine: r.Engine, Verdict: r.Verdict, Property: r.Property,
		Distinct: r.Distinct, Generated: r.Generated, Steps: len(r.Trace), Seconds: Seconds(r.Elapsed),
		Held: judgement.Fault == nil, Record: judgement.Record, Source: c.sourceOf(m.Model), Bounds: m.Bounds(),
		Constraints: r.Narrowed, Unchecked: r.Unchecked, Warnings: r.Warnings, Unreached: r.Unreached,
	}
	if judgement.Fault != nil {
		report.Reason = judgement.Fault.Error()
	}
	if r.Sampled {
		report.Walks, report.Seed = &r.Walks, &c.walks.Seed
		c.Printf("  walks   %s with seed %d, %s steps in all, up to %s each, %s (%s)\n",
			Count(r.Walks), c.walks.Seed, Count(r.Generated), Count(c.walksFor(m).Depth), Elapsed(r.Elapsed), r.Engine)
	} else {
		c.Printf("  search  %s distinct states, %s generated, depth %d, %s (%s)\n",
			Count(r.Distinct), Count(r.Generated), r.Depth, Elapsed(r.Elapsed), r.Engine)
	}
	if c.options.Coverage {
		report.Actions, report.Sometimes = c.reportCoverage(r), c.reportReached(r)
	}
	for _, warning := range r.Warnings {
		c.Printf("  warning %s\n", warning)
	}
	if withSteps && len(r.Trace) > 0 {
		if c.JSON {
			report.Counterexample, report.Behaviour = r.Steps(), m.Behaviour(r)
		}
		c.Printf("\n%s\n", r.Counterexample())
	}
	c.Printf("  result  %s\n\n", describeResult(m, r, judgement))
	return c.Emit(report)
}

// reportCoverage prints the count of each action, and returns them for --json.
func (a *App) reportCoverage(r *model.Result) map[string]int64 {
	counts := map[string]int64{}
	for _, action := range r.Actions {
		counts[action.Name] = action.Count
		if action.Count > 0 {
			a.Printf("  fired   %13s  %s\n", Count(action.Count), action.Name)
		}
	}
	if never := r.NeverFired(); never != nil {
		a.Printf("%s", statediff.Wrap("  never   ", strings.Join(never, ", "), reportWidth))
	}
	return counts
}

// reportReached prints how often each "sometimes" was reached, and returns the counts for --json.
func (a *App) reportReached(r *model.Result) map[string]int64 {
	counts := map[string]int64{}
	for _, target := range r.Sometimes {
		counts[target.Name] = target.Count
		a.Printf("  reached %13s  %s\n", Count(target.Count), target.Name)
	}
	return counts
}

const reportWidth = 100

func describeResult(m subject, r *model.Result, judgement Judgement) string {
	switch fault := judgement.Fault; {
	case errors.Is(fault, ErrIncomplete):
		return "incomplete: nothing was violated in the states reached"
	case r.Verdict == search.Unreached:
		return "FAILED: nothing was violated, but the run never reached " + strings.Join(r.Unreached, ", ")
	case fault != nil && m.Judge != nil:
		return "FAILED: " + fault.Error()
	case len(r.Trace) > 0:
		return fmt.Sprintf("%s at state %d%s", r.Outcome(), len(r.Trace), judgement.Remark)
	case r.Verdict != search.OK:
		return r.Outcome().String() + judgement.Remark
	}
	text := "ok" + judgement.Remark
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
