// Command probe runs one kind of check alone, up to its first failure, for the table of seeded
// faults. The packages' own tests cannot serve for that: they also fail on the simulator's oracle,
// or when a run misses some action, so a failure would not say which check caught the fault. It
// exits with 1 if the check fails, and with 2 if it could not be made.
package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"

	"github.com/tidemark-project/tidemark/check"
	"github.com/tidemark-project/tidemark/impl/convergence/sim"
	"github.com/tidemark-project/tidemark/internal/catalogue"
	"github.com/tidemark-project/tidemark/internal/replay/convergence"
	workload "github.com/tidemark-project/tidemark/internal/workload/convergence"
	"github.com/tidemark-project/tidemark/linearizability"
	"github.com/tidemark-project/tidemark/tla"
)

// How much work each kind of check may do.
const (
	traceSeeds   = 60
	replayStates = 2500 // in one model
	histories    = 12
)

func main() {
	checks := map[string]func(context.Context) error{"traces": checkTraces, "replay": replayModels, "porcupine": checkHistories}
	if len(os.Args) != 2 || checks[os.Args[1]] == nil {
		fmt.Fprintln(os.Stderr, "Usage: probe traces|replay|porcupine")
		os.Exit(2)
	}
	if err := checks[os.Args[1]](context.Background()); check.AsFailure(err) != nil {
		fmt.Println(err)
		os.Exit(1)
	} else if err != nil {
		fmt.Fprintln(os.Stderr, "probe:", err)
		os.Exit(2)
	}
}

func checkTraces(ctx context.Context) error {
	checker := check.NewTraceChecker(tla.Files)
	scripts, err := sim.Scenarios()
	if err != nil {
		return err
	}
	for seed := range uint64(traceSeeds) {
		scripts = append(scripts, sim.FromSeed(seed))
	}
	for _, script := range scripts {
		run, err := sim.Run(script)
		if err != nil {
			return err
		}
		if _, err := checker.Check(ctx, check.TraceOptions{}, run.Trace); err != nil {
			return err
		}
	}
	return nil
}

// replayModels follows every transition of the small models that hold, smallest first.
func replayModels(ctx context.Context) error {
	models, err := catalogue.Models(tla.Files, catalogue.Quick)
	if err != nil {
		return err
	}
	models = slices.DeleteFunc(models, func(m *catalogue.Model) bool {
		e := m.Entry
		return !e.OfConvergence() || e.Expect.Verdict != catalogue.OK || e.Record == nil || e.Record.Distinct > replayStates
	})
	if len(models) == 0 {
		return errors.New("the manifest records no model that is small enough")
	}
	slices.SortStableFunc(models, func(a, b *catalogue.Model) int { return cmp.Compare(a.Record.Distinct, b.Record.Distinct) })
	for _, m := range models {
		if _, err := convergence.Drive(ctx, m.Model, m.Off); err != nil {
			return err
		}
	}
	return nil
}

// checkHistories records and checks histories. Only a failure that porcupine finds counts.
func checkHistories(ctx context.Context) error {
	return workload.Run(ctx, workload.Options{Seed: 1, Runs: histories}, func(outcome workload.Outcome) error {
		for _, fault := range outcome.Faults {
			if fault.Check == linearizability.CheckReplicas || fault.Check == linearizability.CheckCluster {
				fmt.Printf("seed %d: %v\n", outcome.Seed, fault)
				os.Exit(1) // at once, since the fault may have made another history hang
			}
		}
		if outcome.Verdict != linearizability.OK {
			fmt.Fprintf(os.Stderr, "seed %d is %s for another reason: %s %v\n", outcome.Seed, outcome.Verdict, outcome.Failure, outcome.Faults)
		}
		return nil
	})
}
