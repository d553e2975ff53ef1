package main

import (
	"context"
	"errors"
	"fmt"
	"runtime/debug"
	"time"

	"github.com/spf13/cobra"

	"github.com/tidemark-project/tidemark/check/cli"
	"github.com/tidemark-project/tidemark/internal/verify"
)

func init() { register(verifyCommand) }

type verifyResult struct {
	Check   string   `json:"check"`
	Verdict string   `json:"verdict"`
	Covered string   `json:"covered"`
	Faults  []string `json:"faults,omitempty"`
	Seconds float64  `json:"seconds"`
}

func verifyCommand(a *app) *cobra.Command {
	var keepGoing bool
	cmd := &cobra.Command{
		Use:   "verify",
		Short: "Check the quick models, random walks, simulated clusters, and their traces",
		Long: `Verify is the main job. It checks every quick model against the manifest, walks
the models with no schedule, and replays some walks on the Go code. It runs
simulated clusters, and checks their traces against the same TLA+ text. It fails
if any action of Convergence occurs in no trace, or if a run with a guard
off goes unnoticed. It stops at the first fault.`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			return a.verify(cmd.Context(), verify.Checks(a.Specs(), keepGoing), keepGoing)
		},
	}
	cmd.Flags().BoolVar(&keepGoing, "keep-going", false, "make every check, even after one has found a fault")
	return cmd
}

func (a *app) verify(ctx context.Context, checks []verify.Check, keepGoing bool) error {
	rows, faults := [][]string{{"CHECK", "RESULT", "COVERED", "TIME"}}, []string(nil)
	var stopped error // why a check could not finish
	began, progress := time.Now(), a.NewProgress()
	// The checks allocate much and keep little, so a larger heap saves most of the collector's work.
	defer debug.SetGCPercent(debug.SetGCPercent(400))
	checks, stop := verify.Overlap(ctx, checks)
	defer stop()
	for _, check := range checks {
		start := time.Now()
		finding, err := check.Run(ctx, func(status string) { progress.Update("%s: %s", check.Name, status) })
		progress.Clear()
		if err == nil || len(finding.Faults) > 0 {
			result := verifyResult{check.Name, "ok", finding.Covered, finding.Faults, cli.Seconds(time.Since(start))}
			if len(finding.Faults) > 0 {
				result.Verdict = "violated"
				faults = append(faults, finding.Faults...)
			}
			rows = append(rows, []string{result.Check, result.Verdict, result.Covered, cli.Elapsed(time.Since(start))})
			if err := a.Emit(result); err != nil {
				return err
			}
		}
		if err != nil {
			stopped = fmt.Errorf("%s: %w", check.Name, err)
			break
		}
		if len(faults) > 0 && !keepGoing {
			break
		}
	}
	// As in "tidemark check", a fault that was found takes precedence over an error that stopped other checks.
	if len(faults) == 0 && stopped != nil {
		return stopped
	}
	a.Table(rows)
	const shown = 5
	for _, fault := range faults[:min(len(faults), shown)] {
		a.Printf("\n%s\n", fault)
	}
	if len(faults) > 0 {
		if keepGoing {
			a.Printf("\nFAILED, with %d faults (--json lists them all).\n", len(faults))
		} else {
			a.Printf("\nFAILED. With --keep-going, the other checks are made too.\n")
		}
		return errors.Join(cli.ErrFault, stopped)
	}
	a.Printf("\nAll checks held, in %s. They are bounded, so they are evidence and not proof:\n", cli.Elapsed(time.Since(began)))
	a.Printf("\"tidemark check\" prints the bounds of every model.\n")
	return nil
}
