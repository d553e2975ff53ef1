package cli

import (
	"errors"
	"fmt"
	"net/netip"
	"time"

	"github.com/spf13/cobra"

	"github.com/tidemark-project/tidemark/check/internal/tlc"
)

// WorkerCommand returns "worker", which joins a distributed check.
func (a *App) WorkerCommand() *cobra.Command {
	worker := tlc.Worker{Log: a.logEvent}
	cmd := &cobra.Command{
		Use:   "worker HOST:PORT",
		Short: "Help a distributed check by TLC",
		Long: `Worker joins the search that "tidemark check --serve HOST:PORT" has started, and
ends with it. The server sends the model, and reports the result. It needs a JDK.

Nothing is authenticated or encrypted, so use a network that you trust.`,
		Example: `  tidemark worker 10.0.0.1:10997`,
		Args:    cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) (err error) {
			if err := requireWorkers(worker.Threads); err != nil {
				return err
			}
			worker.Server, err = tlc.ResolveAddress(args[0])
			if err != nil {
				return err
			}
			tool, err := tlc.Find(cmd.Context())
			if err != nil {
				return err
			}
			err = tool.Work(cmd.Context(), worker)
			if errors.Is(err, tlc.ErrServerLost) {
				return fmt.Errorf("%w: %w", ErrIncomplete, err)
			}
			return err
		},
	}
	flags := cmd.Flags()
	flags.IntVar(&worker.Threads, "workers", 0, "search on `N` cores (default all)")
	flags.TextVar(&worker.Listen, "listen", netip.Addr{}, "take the server's calls on this `IP` (default the one that reaches the server)")
	flags.DurationVar(&worker.Wait, "wait", time.Minute, "how long to wait for the server to come up")
	return cmd
}

// logEvent tells the user of a distributed check what is going on.
func (a *App) logEvent(event string) { fmt.Fprintln(a.Stderr, event) }
