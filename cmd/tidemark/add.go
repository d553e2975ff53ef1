package main

import (
	"context"
	"fmt"
	"slices"
	"strconv"

	"github.com/spf13/cobra"

	"github.com/tidemark-project/tidemark/impl/db"
	"github.com/tidemark-project/tidemark/impl/server/api"
)

func init() { register(addCommand) }

func addCommand(a *app) *cobra.Command {
	return a.withWrite(&cobra.Command{
		Use:   "add TABLE KEY VALUE...",
		Short: "Add to a set or a counter, or write a register or a map's fields",
		Long: `Add elements to a set, all or none; add a number to a counter; write a register's value; or write
fields of a map, all or none, each given as FIELD VALUE.

It returns once the write is durable at the node, or at as many members as --replicas says.`,
		Example: `  tidemark add --token-file a.data/api.token groups admins ada grace
  tidemark add --token-file a.data/api.token hits home -- -1
  tidemark add --token-file a.data/api.token --replicas 2 users ada email ada@example.org`,
		Args: cobra.MinimumNArgs(3),
	}, addTo)
}

func addTo(ctx context.Context, c cellArgs) error {
	switch {
	case c.kind.Holds() == db.HoldsNothing:
		return c.node.Edit(ctx, c.Table, c.Key, api.Edit{Add: c.rest})
	case c.kind.Named():
		return putFields(ctx, c)
	case len(c.rest) > 1:
		return fmt.Errorf("%s is a %s, which takes one value", c.Table, c.kind)
	case c.kind.Holds() == db.HoldsBytes:
		return c.node.Put(ctx, c.Table, c.Key, []byte(c.rest[0]))
	}
	delta, err := strconv.ParseInt(c.rest[0], 10, 64)
	if err != nil {
		return fmt.Errorf("%s is a %s, and %q is no 64-bit integer", c.Table, c.kind, c.rest[0])
	}
	return c.node.Increment(ctx, c.Table, c.Key, delta)
}

func putFields(ctx context.Context, c cellArgs) error {
	if len(c.rest)%2 != 0 {
		return fmt.Errorf("%s is a %s, which takes FIELD VALUE for each field", c.Table, c.kind)
	}
	put := map[string]string{}
	for field := range slices.Chunk(c.rest, 2) {
		put[field[0]] = field[1]
	}
	return c.node.Edit(ctx, c.Table, c.Key, api.Edit{Put: put})
}
