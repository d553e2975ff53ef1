package main

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/tidemark-project/tidemark/impl/client"
)

func init() { register(leaveCommand) }

func leaveCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "leave MEMBER",
		Short: "Take a member out of the cluster",
		Long: `Take a member out of the cluster, so that it no longer holds compaction back.

Any member can be asked, and tells the others. Try --dry-run first: what only the
leaving member holds is gone unless it starts again, which also makes it rejoin.
If it is still running, it refuses writes from when it hears of the leave.`,
		Args: cobra.ExactArgs(1),
	}
	dryRun := cmd.Flags().Bool("dry-run", false, "say what would follow, and change nothing")
	return withNode(cmd, func(ctx context.Context, node *client.Client, args []string) error {
		leave, err := node.Leave(ctx, args[0], *dryRun)
		if err != nil {
			return err
		}
		if leave.DryRun {
			a.Printf("Nothing has changed. If %s left:\n", oneLine(leave.Member))
		} else {
			a.Printf("%s has left the cluster:\n", oneLine(leave.Member))
		}
		a.Printf("  this node is free to truncate %s\n", operations(leave.Truncatable))
		a.Printf("  %s would go with it, as far as anyone knows, besides any that it has not reported\n", operations(leave.OnlyThere))
		return a.Emit(leave)
	})
}
