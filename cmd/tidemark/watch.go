package main

import (
	"context"

	"github.com/spf13/cobra"
)

func init() { register(watchCommand) }

func watchCommand(a *app) *cobra.Command {
	return withTable(&cobra.Command{
		Use:   "watch TABLE [PREFIX]",
		Short: "Print the keys of a table as they change, until interrupted",
		Long: `Print "changed KEY" for each write, from any member, that the node applies to a key which starts with PREFIX.

The line "all" says that any key may have changed. It comes first, and again after a snapshot or when
the reader falls far behind.`,
		Args: cobra.RangeArgs(1, 2),
	}, func(ctx context.Context, c cellArgs) error {
		for change, err := range c.node.Watch(ctx, c.Table, c.Key) {
			switch {
			case ctx.Err() != nil:
				return nil
			case err != nil:
				return err
			case change.All:
				a.Printf("all\n")
			default:
				a.Printf("changed %s\n", oneLine(change.Decoded()))
			}
			if err := a.Emit(change); err != nil {
				return err
			}
		}
		return nil
	})
}
