package main

import (
	"context"

	"github.com/spf13/cobra"
)

func init() { register(removeCommand) }

func removeCommand(a *app) *cobra.Command {
	return withCell(&cobra.Command{
		Use:   "remove TABLE KEY [ELEMENT...]",
		Short: "Remove elements from a set, or a register's value",
		Long:  "Remove elements from a set, all or none, or a register's value.\nA write that the node has not seen yet survives.",
		Args:  cobra.MinimumNArgs(2),
	}, func(ctx context.Context, c cellArgs) error {
		return a.wrote(c, cellCommands[c.kind].remove(ctx, c))
	})
}
