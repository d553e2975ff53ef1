package main

import (
	"context"
	"fmt"
	"strconv"

	"github.com/spf13/cobra"

	"github.com/tidemark-project/tidemark/impl/server/api"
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
		switch {
		case c.kind == "set":
			return a.wrote(c, c.node.Edit(ctx, c.table, c.key, api.Edit{Add: c.rest}))
		case len(c.rest) > 1:
			return fmt.Errorf("%s is a %s, which takes one value", c.table, c.kind)
		case c.kind == "register":
			return a.wrote(c, c.node.Put(ctx, c.table, c.key, []byte(c.rest[0])))
		}
		delta, err := strconv.ParseInt(c.rest[0], 10, 64)
		if err != nil {
			return fmt.Errorf("%s is a counter, and %q is no 64-bit integer", c.table, c.rest[0])
		}
		return a.wrote(c, c.node.Increment(ctx, c.table, c.key, delta))
	})
}
