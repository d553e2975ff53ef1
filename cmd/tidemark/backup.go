package main

import (
	"context"
	"io"

	"github.com/spf13/cobra"

	"github.com/tidemark-project/tidemark/impl/client"
	"github.com/tidemark-project/tidemark/impl/db"
)

func init() { register(backupCommand) }

func backupCommand(a *app) *cobra.Command {
	return withNode(&cobra.Command{
		Use:   "backup DIR",
		Short: "Take a consistent copy of a running node",
		Long: `Copy a running node into DIR, which must be empty or absent.

The copy is a data directory with every write that the node had acknowledged. To restore,
start the node on a copy of it, under the same name; it fetches the rest from the members.`,
		Args: cobra.ExactArgs(1),
	}, func(ctx context.Context, node *client.Client, args []string) error {
		if err := node.Backup(ctx, func(backup io.Reader) error { return db.SaveBackup(args[0], backup) }); err != nil {
			return err
		}
		a.Printf("wrote a backup of %s to %s\n", node.URL(), args[0])
		return a.Emit(map[string]string{"dir": args[0]})
	})
}
