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
		library []string
		guarded bool
		timeout time.Duration
	)
	cmd := &cobra.Command{
		Use:   "check FILE...",
		Short: "Check a trace against the specification",
		Long: `Check accepts a trace if the TLA+ specification allows every step and every
property holds on the way. Give all the files of one run together.`,
		Example: `  tidemark trace check run.ndjson
  tidemark trace check a.ndjson b.ndjson c.ndjson --engine tlc
  tidemark trace check mine.ndjson --spec specs --silent Tick`,
		Args: cobra.MinimumNArgs(1),
		RunE: func(cmd *cobra.Command, paths []string) error {
			if opts.Period < 0 || opts.MaxStates < 0 || timeout < 0 {
				return errors.New("--period, --max-states and --timeout must not be negative")
			}
			if guarded {
				opts.Off = []string{}
			}
			ctx, cancel := withTimeout(cmd.Context(), timeout)
			defer cancel()
			return a.checkTrace(ctx, opts, paths, library...)
		},
	}
	flags := cmd.Flags()
	engineFlag(cmd, &opts.Engine)
	flags.StringSliceVar(&opts.Off, "off", nil, "check with only this `GUARD` off, whatever the header says")
	flags.BoolVar(&guarded, "guarded", false, "check with every guard on, whatever the header says")
	flags.BoolVar(&opts.KeepGoing, "keep-going", false, "after a violated property, still check that the later steps are allowed")
	flags.IntVar(&opts.Period, "period", 0, "check the costly invariants every `N` steps (default 100, growing with the trace)")
	flags.StringArrayVar(&library, "library", nil, "also look for modules in `DIR`")
	flags.StringSliceVar(&opts.Silent, "silent", nil, "let this `ACTION` happen without a line")
	flags.IntVar(&opts.MaxStates, "max-states", tracecheck.DefaultMaxStates, "give up after trying `N` states for what the trace leaves open")
	flags.DurationVar(&timeout, "timeout", 0, "give up after this long, such as 90s")
	cmd.MarkFlagsMutuallyExclusive("off", "guarded")
	return cmd
}

// traceReport is the --json form of a result. File and line are those of the
// first fault, or of the line at which an incomplete check gave up.
type traceReport struct {
	Verdict   string                `json:"verdict"`
	Events    int                   `json:"events"`
	File      string                `json:"file,omitempty"`
	Line      int                   `json:"line"`
	Reason    string                `json:"reason,omitempty"` // why the check is incomplete
	Silent    int                   `json:"silent,omitempty"` // the silent steps that were assumed
	Seconds   float64               `json:"seconds"`
	Engine    model.Engine          `json:"engine"`
	Refusal   *tracecheck.Fault     `json:"refusal,omitempty"`
	Violation *tracecheck.Fault     `json:"violation,omitempty"`
	Actions   map[string]int        `json:"actions,omitempty"`
	Unchecked *tracecheck.Unchecked `json:"unchecked,omitempty"`
}

func (a *app) traceChecker(library []string) (*tracecheck.Checker, error) {
	dirs, err := model.DiskLibrary(library)
	return tracecheck.New(a.specs(), dirs...), err
}

func (a *app) checkTrace(ctx context.Context, opts tracecheck.Options, paths []string, library ...string) error {
	started := time.Now()
	files, err := readTraces(paths)
	if err != nil {
		return err
	}
	checker, err := a.traceChecker(library)
	if err != nil {
		return err
	}
	var taken atomic.Int64
	progress := a.progress()
	opts.Progress = func(steps int) { progress.update("%s steps taken", count(taken.Add(int64(steps)))) }
	result, err := checker.Check(ctx, opts, files...)
	progress.clear()
	took := time.Since(started)
	report := traceReport{Verdict: "incomplete", Engine: opts.Engine, Seconds: seconds(took)}
	var incomplete *tracecheck.IncompleteError
	switch {
	case errors.As(err, &incomplete):
		report.File, report.Line, report.Reason = incomplete.File, incomplete.Line, incomplete.Reason
		a.printf("incomplete: %s\n", incomplete)
		return errors.Join(errIncomplete, a.emit(report))
	case errors.Is(err, context.Canceled), errors.Is(err, context.DeadlineExceeded):
		a.printf("incomplete\n")
		return errors.Join(errIncomplete, a.emit(report))
	case err != nil:
		return err
	}

	report.Silent = result.Silent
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
	title := "Not checked:\n"
	list := func(heading string, names []string) {
		for line := range slices.Chunk(names, namesPerLine) {
			a.printf("%s  %-21s %s\n", title, heading, strings.Join(line, " "))
			title, heading = "", ""
		}
	}
	list("variables not logged", u.Variables)
	list("logged only in part", u.Partial)
	list("arguments left out of", u.Arguments)
	list("guards off", u.Guards)
	list("actions never taken", u.Actions)
	list("assumed where needed", u.Silent)
	list("only now and then", u.Periodic)
	list("liveness properties", u.Liveness)
	list("model's constraints", u.Constraints)
}
