package main

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/spf13/cobra"

	"github.com/tidemark-project/tidemark/internal/model"
	"github.com/tidemark-project/tidemark/internal/tracecheck"
)

func init() { registerUnder("trace", traceCheckCommand) }

func traceCheckCommand(a *app) *cobra.Command {
	var (
		opts    tracecheck.Options
		guarded bool
		timeout time.Duration
	)
	cmd := &cobra.Command{
		Use:   "check FILE...",
		Short: "Check a trace against the specification",
		Long: `Check accepts a trace if the TLA+ specification allows every step and every
property holds on the way. Give all of a cluster's files together.`,
		Example: `  tidemark trace check run.ndjson
  tidemark trace check a.ndjson b.ndjson c.ndjson --engine tlc`,
		Args: cobra.MinimumNArgs(1),
		RunE: func(cmd *cobra.Command, paths []string) error {
			if opts.Period < 0 || timeout < 0 {
				return errors.New("--period and --timeout must not be negative")
			}
			if guarded {
				opts.Off = []string{}
			}
			ctx, cancel := withTimeout(cmd.Context(), timeout)
			defer cancel()
			return a.checkTrace(ctx, opts, paths)
		},
	}
	flags := cmd.Flags()
	engineFlag(cmd, &opts.Engine)
	flags.StringSliceVar(&opts.Off, "off", nil, "check with only this `GUARD` off, whatever the header says")
	flags.BoolVar(&guarded, "guarded", false, "check with every guard on, whatever the header says")
	flags.BoolVar(&opts.KeepGoing, "keep-going", false, "after a violated property, still check that the later steps are allowed")
	flags.IntVar(&opts.Period, "period", 0, "check the costly invariants every `N` steps (default 100, growing with the trace)")
	flags.DurationVar(&timeout, "timeout", 0, "give up after this long, such as 90s")
	cmd.MarkFlagsMutuallyExclusive("off", "guarded")
	return cmd
}

// traceReport is the --json form of a result. File and line are those of the first fault.
type traceReport struct {
	Verdict   string                `json:"verdict"`
	Events    int                   `json:"events"`
	File      string                `json:"file,omitempty"`
	Line      int                   `json:"line"`
	Seconds   float64               `json:"seconds"`
	Engine    model.Engine          `json:"engine"`
	Refusal   *tracecheck.Fault     `json:"refusal,omitempty"`
	Violation *tracecheck.Fault     `json:"violation,omitempty"`
	Actions   map[string]int        `json:"actions,omitempty"`
	Unchecked *tracecheck.Unchecked `json:"unchecked,omitempty"`
}

func (a *app) checkTrace(ctx context.Context, opts tracecheck.Options, paths []string) error {
	started := time.Now()
	files, err := readTraces(paths)
	if err != nil {
		return err
	}
	var taken atomic.Int64
	progress := a.progress()
	opts.Progress = func(steps int) { progress.update("%s steps taken", count(taken.Add(int64(steps)))) }
	result, err := tracecheck.New(a.specs()).Check(ctx, opts, files...)
	progress.clear()
	took := time.Since(started)
	report := traceReport{Verdict: "incomplete", Engine: opts.Engine, Seconds: seconds(took)}
	if errors.Is(err, context.Canceled) || errors.Is(err, context.DeadlineExceeded) {
		a.printf("incomplete\n")
		return errors.Join(errIncomplete, a.emit(report))
	} else if err != nil {
		return err
	}

	report.Events, report.Actions, report.Refusal, report.Violation = result.Events, result.Actions, result.Refusal, result.Violation
	summary := fmt.Sprintf("%s events against %s, %s (%s)", count(result.Events), result.Spec, elapsed(took), opts.Engine)
	first := result.Fault()
	if first == nil {
		report.Verdict, report.Unchecked = "accepted", &result.Unchecked
		a.printf("accepted: %s\n", summary)
		a.printUnchecked(result.Unchecked)
		return a.emit(report)
	}
	report.Verdict, report.File, report.Line = "rejected", first.File, first.Line
	a.printf("rejected: %s\n", summary)
	if result.Violation != nil {
		a.printf("%s\n", result.Violation)
	}
	if result.Refusal != nil {
		a.printf("%s\n", result.Refusal)
	} else if opts.KeepGoing {
		a.printf("The specification allows every step.\n")
	}
	if err := a.emit(report); err != nil {
		return err
	}
	return errFault
}

func (a *app) printUnchecked(u tracecheck.Unchecked) {
	const namesPerLine = 6
	list := func(heading string, names []string) {
		for line := range slices.Chunk(names, namesPerLine) {
			a.printf("  %-21s %s\n", heading, strings.Join(line, " "))
			heading = ""
		}
	}
	if len(u.Variables)+len(u.Guards)+len(u.Actions)+len(u.Periodic) > 0 {
		a.printf("Not checked:\n")
	}
	list("variables not logged", u.Variables)
	list("guards off", u.Guards)
	list("actions never taken", u.Actions)
	list("only now and then", u.Periodic)
}
