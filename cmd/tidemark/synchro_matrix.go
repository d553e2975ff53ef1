package main

import (
	"context"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/tidemark-project/tidemark/check"
	"github.com/tidemark-project/tidemark/check/cli"
	"github.com/tidemark-project/tidemark/impl/synchro/sim"
	"github.com/tidemark-project/tidemark/internal/catalogue"
	"github.com/tidemark-project/tidemark/internal/designs"
)

func init() {
	registerUnder("synchro", matrixCommand)
	registerUnder("synchro", synchroReplayCommand)
}

func matrixCommand(a *app) *cobra.Command {
	var engine check.Engine
	cmd := &cobra.Command{
		Use:   "matrix [VARIANT...]",
		Short: "Check the designs of a bootstrap against each property",
		Long: `Matrix model-checks each design against each property, and replays every
counterexample on the Go code. It holds if they all reproduce and the design
that the node runs, learner, violates nothing.

The variants: ` + strings.Join(sim.Variants(), ", ") + ".",
		RunE: func(cmd *cobra.Command, variants []string) error {
			if len(variants) == 0 {
				variants = sim.Variants()
			}
			for _, variant := range variants {
				if _, err := sim.AsProposed(variant); err != nil {
					return err
				}
			}
			return a.runMatrix(cmd.Context(), designs.New(a.Specs(), engine), variants)
		},
	}
	cli.EngineFlag(cmd, &engine)
	return cmd
}

func (a *app) runMatrix(ctx context.Context, x *designs.Matrix, variants []string) error {
	grid := [][]string{{"variant"}}
	for _, property := range designs.Properties {
		grid[0] = append(grid[0], property.Name)
	}
	faults := [][]string{{"variant", "model", "steps", "scripted", "in Go"}}
	progress := a.NewProgress()
	var verdict error
	for _, variant := range variants {
		row := []string{variant}
		for _, property := range designs.Properties {
			progress.Update("%s: %s", variant, property.Name)
			cell, err := x.Cell(ctx, variant, property)
			progress.Clear()
			if err == nil {
				err = a.Emit(cell)
			}
			if err != nil {
				return err
			}
			if !cell.Held() {
				verdict = cli.ErrFault
			}
			row = append(row, string(cell.Verdict))
			for _, c := range cell.Cases {
				if c.Verdict != catalogue.OK {
					faults = append(faults, []string{variant, c.Model, cli.Count(c.Steps), cli.Count(c.Scripted), inGo(c.Replay)})
				}
			}
		}
		grid = append(grid, row)
	}
	a.Table(grid)
	if len(faults) > 1 {
		a.Printf("\n")
		a.Table(faults)
	}
	a.Printf("\nEach search is bounded, and starts with a checked script that builds the cluster.\n" +
		"For a model's bounds and moves: tidemark synchro replay MODEL --variant VARIANT\n")
	return verdict
}

// inGo says what became of a counterexample when it was replayed on the Go code.
func inGo(r designs.Replay) string {
	if r.Reproduced {
		return r.Detail
	}
	return "NOT REPRODUCED: " + r.Detail
}

func synchroReplayCommand(a *app) *cobra.Command {
	var engine check.Engine
	var variant, tracePath string
	cmd := &cobra.Command{
		Use:   "replay MODEL",
		Short: "Check one bootstrap model, and replay its counterexample on the Go code",
		Long: `Replay checks one of the synchro-* models, tells its counterexample move by move,
and makes the same moves on the Go code. It holds unless the two disagree.`,
		Example: `  tidemark synchro replay synchro-freeze-two-joins
  tidemark synchro replay synchro-writes-degraded --variant fetch-register --trace stall.ndjson`,
		Args: cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			c, err := designs.New(a.Specs(), engine).Case(cmd.Context(), args[0], variant)
			if err != nil {
				return err
			}
			if tracePath != "" && len(c.Trace.Segments) > 0 {
				if err := cli.WriteTrace(tracePath, c.Trace); err != nil {
					return err
				}
			}
			a.printCase(c)
			if err := a.Emit(c); err != nil {
				return err
			}
			if c.Verdict != catalogue.OK && !c.Reproduced {
				return cli.ErrFault
			}
			return nil
		},
	}
	cli.EngineFlag(cmd, &engine)
	cmd.Flags().StringVar(&variant, "variant", "", "check this `VARIANT`, as it was proposed, in place of the model's")
	cmd.Flags().StringVar(&tracePath, "trace", "", "write the Go code's trace of the counterexample to `FILE`")
	return cmd
}

func (a *app) printCase(c designs.Case) {
	a.Printf("%s\n  %s\n\n", c.Model, strings.Join(c.Bounds, "\n  "))
	if c.Verdict == catalogue.OK {
		a.Printf("ok: %s distinct states\n", cli.Count(c.Distinct))
		return
	}
	a.Printf("%4s  the script that builds the cluster\n", fmt.Sprint("1-", c.Scripted))
	for i, move := range c.Moves[c.Scripted:] {
		a.Printf("%4d  %v\n", c.Scripted+i+1, move)
	}
	a.Printf("\n%s is violated. In Go: %s\n", c.Violated, inGo(c.Replay))
}
