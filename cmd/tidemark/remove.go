package main

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/tidemark-project/tidemark/impl/db"
	"github.com/tidemark-project/tidemark/impl/server/api"
)

func init() { register(removeCommand) }

func removeCommand(a *app) *cobra.Command {
	return a.withWrite(&cobra.Command{
		Use:   "remove TABLE KEY [ELEMENT...]",
		Short: "Remove elements from a set, fields from a map, or a register's value",
		Long: `Remove elements from a set or fields from a map, all or none, or a register's value.

A write that the node has not seen yet survives. With the --session of a read, at any node, the remove
takes away at least what that read showed.`,
		Args: cobra.MinimumNArgs(2),
	}, removeFrom)
}

func removeFrom(ctx context.Context, c cellArgs) error {
	switch {
	case c.kind.Holds() == db.HoldsTotal:
		return fmt.Errorf("%s is a %s, which cannot be removed: add a negative number", c.Table, c.kind)
	case c.kind.Named() && len(c.rest) == 0:
		return fmt.Errorf("%s is a %s: name the elements to remove", c.Table, c.kind)
	case c.kind.Named():
		return c.node.Edit(ctx, c.Table, c.Key, api.Edit{Remove: c.rest})
	case len(c.rest) > 0:
		return c.hasNoElements()
	}
	return c.node.Delete(ctx, c.Table, c.Key)
}
