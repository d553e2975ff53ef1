package main

import (
	"context"
	"errors"
	"os"
	"time"

	"github.com/spf13/cobra"

	"github.com/tidemark-project/tidemark/check/cli"
	workload "github.com/tidemark-project/tidemark/internal/workload/convergence"
	"github.com/tidemark-project/tidemark/linearizability"
)

func init() { registerUnder("history", historyRunCommand) }

func historyRunCommand(a *app) *cobra.Command {
	var options workload.Options
	cmd := &cobra.Command{
		Use:   "run",
		Short: "Record and check histories of the real database",
		Long: `Run sets concurrent clients on three replicas while these are partitioned, restarted
and wiped, and checks each history. The replicas are the library in this process, or with
--processes nodes that are reached by HTTP and stopped with kill -9.

A seed picks the operations and the faults but not their timing, so a history that
does not pass is kept in a temporary directory, with porcupine's picture of it.`,
		Args: cobra.NoArgs,
	}
	cmd.Flags().Uint64Var(&options.Seed, "seed", 1, "the first seed")
	cmd.Flags().Uint64Var(&options.Runs, "runs", 20, "how many histories")
	processes := cmd.Flags().Bool("processes", false, "run the replicas as processes")
	cmd.Flags().BoolVar(&options.Sessions, "sessions", false, "clients roam among the replicas, and carry the token Tidemark-Seen")
	cmd.Flags().BoolVar(&options.DropTokens, "drop-tokens", false, "like --sessions, but clients forget their tokens, so the check must fail")
	cmd.RunE = func(cmd *cobra.Command, _ []string) (err error) {
		if options.Runs == 0 {
			return errors.New("--runs must be at least 1")
		}
		options.Sessions = options.Sessions || options.DropTokens
		if *processes {
			options.Binary, err = os.Executable()
			if err != nil {
				return err
			}
		}
		return a.runHistories(cmd.Context(), options)
	}
	return cmd
}

type historyOutcome struct {
	workload.Outcome
	Explanation string `json:"explanation,omitempty"`
}

func (a *app) runHistories(ctx context.Context, options workload.Options) error {
	var tally workload.Tally
	started, progress := time.Now(), a.NewProgress()
	err := workload.Run(ctx, options, func(outcome workload.Outcome) (err error) {
		tally.Add(outcome)
		progress.Update("%s of %s histories", cli.Count(tally.Histories), cli.Count(options.Runs))
		result := historyOutcome{Outcome: outcome}
		if outcome.Verdict != linearizability.OK {
			result.Explanation, err = outcome.Explain(ctx, "")
			progress.Clear()
			a.Printf("%s\n", result.Explanation)
		}
		return errors.Join(err, a.Emit(result))
	})
	progress.Clear()
	a.Printf("%s histories (%s as black boxes) in %s: %s violated, %s incomplete\n",
		cli.Count(tally.Histories), cli.Count(tally.BlackBoxes), cli.Elapsed(time.Since(started)), cli.Count(tally.Violated), cli.Count(tally.Incomplete))
	a.Printf("%s operations, %s overlapping, %s in doubt\n", cli.Count(tally.Operations), cli.Count(tally.Overlapping), cli.Count(tally.InDoubt))
	a.Printf("%s partitions, %s restarts, %s wipes, %s snapshots installed\n",
		cli.Count(tally.Partitions), cli.Count(tally.Restarts), cli.Count(tally.Wipes), cli.Count(tally.Installs))
	if options.Sessions {
		a.Printf("%s hops of a session to another replica, %s calls refused by one that was behind\n", cli.Count(tally.Hops), cli.Count(tally.Behind))
	}
	switch {
	case tally.Violated > 0:
		return errors.Join(cli.ErrFault, err)
	case err == nil && tally.Incomplete > 0:
		return cli.ErrIncomplete
	}
	return err
}
