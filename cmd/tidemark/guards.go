package main

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/tidemark-project/tidemark/check/cli"
	"github.com/tidemark-project/tidemark/internal/guards"
)

func init() { register(guardsCommand) }

func guardsCommand(a *app) *cobra.Command {
	var (
		traces string
		steps  uint32
	)
	cmd := &cobra.Command{
		Use:   "guards [GUARD...]",
		Short: "Show what breaks without each guard, in the model and in the code",
		Long: `For each guard, find the shortest counterexample with the guard off, replay it
on the Go replica with the same guard off, and offer the same steps to a replica
with the guard on. HARM is the worst that a user would see with that guard alone
off, as a search of its model finds it. Naming guards adds the details.`,
		Example: `  tidemark guards
  tidemark guards hold --traces out && tidemark trace view out/without-hold.ndjson -o hold.html`,
		ValidArgs: guards.Names(),
		RunE: func(cmd *cobra.Command, args []string) error {
			matrix := guards.New(a.Specs())
			matrix.WalkSteps = int64(steps)
			return a.guardMatrix(cmd.Context(), matrix, args, traces)
		},
	}
	cmd.Flags().StringVar(&traces, "traces", "", "write each counterexample, as the Go replicas ran it, to `DIR`/without-GUARD.ndjson")
	cmd.Flags().Uint32Var(&steps, "steps", 0, "also walk each of five free models `N` steps with each guard off, and fail if that shows a worse harm")
	return cmd
}

func (a *app) guardMatrix(ctx context.Context, matrix *guards.Matrix, named []string, traces string) error {
	names := named
	if len(named) == 0 {
		names = guards.Names()
	}
	progress := a.NewProgress()
	rows, err := matrix.Rows(ctx, names, func(row *guards.Row) { progress.Update("examined %s", row.Guard) })
	progress.Clear()
	if err != nil {
		return err
	}
	a.Table(guardTable(rows))
	held := 0
	for _, row := range rows {
		if row.Holds() {
			held++
		}
		if len(named) > 0 || !row.Holds() {
			a.describeGuard(row)
		}
		if err := a.Emit(row); err != nil {
			return err
		}
		if traces != "" && row.Reproduced {
			if err := saveCounterexample(traces, row); err != nil {
				return err
			}
		}
	}
	a.Printf("\nModel and code agree on %d of %d guards.\n", held, len(rows))
	a.Printf("The worst harm with one guard off, within its model's bounds: %s.\n", countHarms(rows))
	if held < len(rows) {
		return cli.ErrFault
	}
	return nil
}

func countHarms(rows []*guards.Row) string {
	counts := map[guards.Harm]int{}
	for _, row := range rows {
		counts[row.Harm]++
	}
	var parts []string
	for _, harm := range guards.Harms() {
		parts = append(parts, fmt.Sprintf("%s %d", harm, counts[harm]))
	}
	return strings.Join(parts, ", ")
}

func guardTable(rows []*guards.Row) [][]string {
	table := [][]string{{"GUARD", "HARM", "ALSO OFF", "VIOLATES", "STEPS", "IN GO", "WITH THE GUARD ON"}}
	for _, row := range rows {
		steps, reproduced, defence := strconv.Itoa(row.Steps), "NO", "NOT HARMLESS"
		if row.Scripted > 0 {
			steps += fmt.Sprintf(" (%d scripted)", row.Scripted)
		}
		if row.Reproduced {
			reproduced = "reproduced"
		}
		if row.Harmless {
			defence = describeDefence(row.Defence)
		}
		table = append(table, []string{row.Guard, string(row.Harm), strings.Join(row.AlsoOff, ", "), row.Property, steps, reproduced, defence})
	}
	return table
}

func describeDefence(d guards.Defence) string {
	if d.Refused {
		return fmt.Sprintf("step %d, %s, is refused", d.Step, d.Action)
	}
	return fmt.Sprintf("step %d, %s, has another effect", d.Step, d.Action)
}

func (a *app) describeGuard(row *guards.Row) {
	a.Printf("\n%s\n", row.Guard)
	if row.Property != "" {
		a.Printf("  model    %s states pass with the guard on; `tidemark check %s` prints the counterexample\n", cli.Count(row.States), row.Model)
	}
	if row.Symptom != "" {
		a.Printf("  in Go    %s\n", row.Symptom)
	}
	if e := row.Evidence; e != nil && e.Symptom != "" {
		a.Printf("  harm     %s, at state %d of %s (%s): %s\n", row.Harm, e.Steps, e.Model, e.Property, e.Symptom)
	}
	if o := row.Overlap; o != nil {
		a.Printf("  overlap  with %s on: %s states and %d pages pulled without it, %s and %d with it\n", strings.Join(row.AlsoOff, ", "),
			cli.Count(o.Without.States), o.Without.PagesPulled, cli.Count(o.With.States), o.With.PagesPulled)
	}
	for _, problem := range row.Problems {
		a.Printf("  FAILED   %s\n", problem)
	}
}

func saveCounterexample(dir string, row *guards.Row) error {
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return err
	}
	return cli.WriteTrace(filepath.Join(dir, row.Model+".ndjson"), row.Trace)
}
