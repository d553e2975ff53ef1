package cli

import (
	"cmp"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/tidemark-project/tidemark/check/internal/prove"
)

type proving struct {
	*App
	options prove.Options
	off     []string
	record  bool
	timeout time.Duration
}

// ProveCommand returns "prove", which checks the specifications' proofs with TLAPS.
func (a *App) ProveCommand() *cobra.Command {
	c := &proving{App: a}
	cmd := &cobra.Command{
		Use:   "prove [MODULE...]",
		Short: "Check the specifications' proofs with TLAPS",
		Long: `Prove runs tlapm, from the PATH, on the modules in each folder proofs/, with no
cached results. It refuses a missing or omitted proof, and an axiom. A module's
proofs take as given the theorems of the modules that it uses.

A control is a lemma that must be proved with a guard on, and must fail with the
guard off. With no argument, prove checks every module and every control.`,
		Example: `  tidemark prove
  tidemark prove CellLemmas AbstractTheorems
  tidemark prove --off hold
  tidemark prove --spec tla --record`,
		RunE: c.run,
	}
	flags := cmd.Flags()
	flags.IntVar(&c.options.Workers, "workers", 0, "prove on `N` cores (default all)")
	flags.IntVar(&c.options.Stretch, "stretch", prove.DefaultStretch, "multiply the back ends' timeouts by `N`")
	flags.StringSliceVar(&c.off, "off", nil, "run the control of a `GUARD`, which should leave an obligation unproved")
	flags.BoolVar(&c.record, "record", false, "with --spec, write each result to proofs/records/")
	flags.DurationVar(&c.timeout, "timeout", 0, "give up after this long, such as 30m")
	return cmd
}

func (c *proving) checkFlags() error {
	switch {
	case c.options.Stretch < 1:
		return errors.New("--stretch must be positive")
	case c.timeout < 0:
		return errors.New("--timeout must not be negative")
	case c.record && c.SpecDir == "":
		return errors.New("--record writes among the specifications, so name their folder with --spec")
	}
	return requireWorkers(c.options.Workers)
}

func (c *proving) run(cmd *cobra.Command, modules []string) error {
	if err := c.checkFlags(); err != nil {
		return err
	}
	jobs, err := c.selectJobs(modules)
	if err != nil {
		return err
	}
	tool, err := prove.Find(cmd.Context())
	if err != nil {
		return err
	}
	ctx, cancel := WithTimeout(cmd.Context(), c.timeout)
	defer cancel()
	progress, start := c.NewProgress(), time.Now()
	c.options.OnProgress = func(job *prove.Job, proved, total int) {
		progress.Update("%s: %d of %d obligations", job.Name(), proved, total)
	}
	var ended, failed, proved int
	err = tool.Run(ctx, jobs, c.options, func(result prove.Result) error {
		progress.Clear()
		ended++
		if !result.AsExpected() {
			failed++
		} else if result.Off == "" {
			proved += result.Obligations
		}
		if err := c.report(result); err != nil || !c.record {
			return err
		}
		return tool.WriteRecord(c.SpecDir, result)
	})
	progress.Clear()
	if err != nil && ctx.Err() == nil {
		return err
	}
	if len(jobs) > 1 {
		c.Printf("%d runs: %d as expected, %d failed, %d incomplete; %s obligations proved in %s\n",
			len(jobs), ended-failed, failed, len(jobs)-ended, Count(proved), Elapsed(time.Since(start)))
	}
	return verdictOf(failed, len(jobs)-ended)
}

// selectJobs returns the named modules, or with --off the controls, or else everything.
func (c *proving) selectJobs(modules []string) ([]*prove.Job, error) {
	jobs, err := prove.Jobs(c.Specs())
	if err != nil {
		return nil, err
	}
	var known, guards []string
	for _, job := range jobs {
		if job.Off == "" {
			known = append(known, job.Module)
		} else if len(modules) == 0 || slices.Contains(modules, job.Module) {
			guards = append(guards, job.Off)
		}
	}
	for _, module := range modules {
		if !slices.Contains(known, module) {
			return nil, fmt.Errorf("no module %q has proofs; the modules are %s", module, strings.Join(known, ", "))
		}
	}
	for _, guard := range c.off {
		if !slices.Contains(guards, guard) {
			return nil, fmt.Errorf("--off: these proofs have no control for %q; they have %s", guard, cmp.Or(strings.Join(guards, ", "), "none"))
		}
	}
	return slices.DeleteFunc(jobs, func(job *prove.Job) bool {
		if len(c.off) > 0 {
			return !slices.Contains(c.off, job.Off)
		}
		return len(modules) > 0 && (job.Off != "" || !slices.Contains(modules, job.Module))
	}), nil
}

// proofReport is the --json form of a result.
type proofReport struct {
	Module      string          `json:"module"`
	Off         string          `json:"off,omitempty"`
	Obligations int             `json:"obligations"`
	Verdict     prove.Verdict   `json:"verdict"`
	AsExpected  bool            `json:"as_expected"`
	Unproved    []prove.Failure `json:"unproved,omitempty"`
	Problems    []string        `json:"problems,omitempty"`
	Seconds     float64         `json:"seconds"`
}

func (c *proving) report(r prove.Result) error {
	subject, verdict := r.Module, string(r.Verdict())
	if r.Off != "" {
		subject = fmt.Sprintf("%s!%s without %s", r.Module, r.Lemma.Name, r.Off)
	}
	switch {
	case r.Off != "" && r.AsExpected():
		verdict += ", as expected"
	case r.Off != "" && r.Problems == nil:
		verdict = "PROVED, so it does not need the guard"
	case !r.AsExpected():
		verdict = strings.ToUpper(verdict)
	}
	c.Printf("%s: %s (%s obligations, %s)\n", subject, verdict, Count(r.Obligations), Elapsed(r.Elapsed))
	for _, failure := range slices.Compact(slices.Clone(r.Failures)) {
		c.Printf("  %s.tla:%d: no proof found, in %s\n", path.Join(r.Folder, r.Module), failure.Line, cmp.Or(failure.Lemma, "no named lemma"))
	}
	for _, problem := range r.Problems {
		c.Printf("  %s\n", strings.ReplaceAll(problem, "\n", "\n    "))
	}
	return c.Emit(proofReport{
		Module: r.Module, Off: r.Off, Obligations: r.Obligations, Verdict: r.Verdict(), AsExpected: r.AsExpected(),
		Unproved: r.Failures, Problems: r.Problems, Seconds: Seconds(r.Elapsed),
	})
}
