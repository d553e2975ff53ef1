package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/tidemark-project/tidemark/check/cli"
	"github.com/tidemark-project/tidemark/internal/testcluster"
)

func init() { register(demoCommand) }

func demoCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "demo",
		Short: "Partition and heal three real nodes, and check their traces",
		Long: `Start three nodes as processes on loopback, cut one off, write on both sides, heal,
show them converge, and check their traces against the specification.

With --by-hand the nodes then keep running, and the links between them take the commands
of "tidemark proxy" on standard input. The traces are checked after Ctrl-C.`,
		Args: cobra.NoArgs,
	}
	dir := cmd.Flags().String("dir", "", "keep the data, logs and traces in `DIR`, which must be new")
	byHand := cmd.Flags().Bool("by-hand", false, "afterwards, let me cut and heal the links")
	cmd.RunE = func(cmd *cobra.Command, _ []string) (err error) {
		options := testcluster.Options{Dir: *dir, Trace: true}
		options.Binary, err = os.Executable()
		if err != nil {
			return err
		}
		if options.Dir == "" {
			options.Dir, err = os.MkdirTemp("", "tidemark-demo-")
			if err != nil {
				return err
			}
			defer func() { a.clearDemo(options.Dir, err) }()
		} else if err := os.Mkdir(options.Dir, 0o700); err != nil {
			return err
		}
		cluster, err := testcluster.StartConvergence(cmd.Context(), testcluster.ConvergenceOptions{Options: options})
		if err != nil {
			return err
		}
		ctx := cmd.Context()
		err = testcluster.Demo(ctx, cluster, testcluster.Narrator{Say: a.Printf, Show: a.printSurvey})
		if errors.Is(err, testcluster.ErrBroken) {
			err = fmt.Errorf("%w: %w", cli.ErrFault, err)
		}
		if err == nil && *byHand {
			a.Printf("\nType \"cut *c*\", \"heal\" or \"status\". Ctrl-C ends the demo. In another terminal, try\n"+
				"  %s status --token-file %s %s\n\n", os.Args[0], cluster.TokenFile(), strings.Join(cluster.URLs(), " "))
			a.runProxyCommands(ctx, cluster.Links, cmd.InOrStdin())
			ctx = context.WithoutCancel(ctx)
		}
		if err := errors.Join(err, cluster.Close()); err != nil {
			return err
		}
		a.Printf("\nThe nodes have stopped. Is every step that they took a step of the specification?\n")
		return a.CheckTrace(ctx, cluster.Traces())
	}
	return cmd
}

// clearDemo removes the temporary directory, unless it holds the evidence of a fault.
func (a *app) clearDemo(dir string, outcome error) {
	if errors.Is(outcome, cli.ErrFault) || os.RemoveAll(dir) != nil {
		fmt.Fprintln(a.Stderr, "tidemark: the nodes' data, logs and traces are in", dir)
	}
}
