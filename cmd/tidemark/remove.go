package main

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/tidemark-project/tidemark/impl/server/api"
)

func init() { register(removeCommand) }

func removeCommand(a *app) *cobra.Command {
	return withCell(&cobra.Command{
		Use:   "remove TABLE KEY [ELEMENT...]",
		Short: "Remove elements from a set, or a register's value",
		Long:  "Remove elements from a set, all or none, or a register's value.\nA write that the node has not seen yet survives.",
		Args:  cobra.MinimumNArgs(2),
	}, func(ctx context.Context, c cellArgs) error {
		switch {
		case c.kind == "set" && len(c.rest) > 0:
			return a.wrote(c, c.node.Edit(ctx, c.table, c.key, api.Edit{Remove: c.rest}))
		case c.kind == "set":
			return fmt.Errorf("%s is a set: name the elements to remove", c.table)
		case c.kind == "register" && len(c.rest) == 0:
			return a.wrote(c, c.node.Delete(ctx, c.table, c.key))
		case c.kind == "register":
			return fmt.Errorf("%s is a register, which has no elements: give only its key", c.table)
		}
		return fmt.Errorf("%s is a counter, which cannot be removed: add a negative number", c.table)
	})
}
