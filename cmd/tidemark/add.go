package main

import (
	"context"

	"github.com/spf13/cobra"
)

func init() { register(addCommand) }

func addCommand(a *app) *cobra.Command {
	return withCell(&cobra.Command{
		Use:   "add TABLE KEY VALUE...",
		Short: "Add elements to a set, add to a counter, or write a register",
		Long:  "Add elements to a set, all or none; add a number to a counter; or write a register's value.\nIt returns once the write is durable at the node.",
		Example: `  tidemark add --token-file a.data/api.token groups admins ada grace
  tidemark add --token-file a.data/api.token hits home -- -1`,
		Args: cobra.MinimumNArgs(3),
	}, func(ctx context.Context, c cellArgs) error {
		return a.wrote(c, cellCommands[c.kind].add(ctx, c))
	})
}
