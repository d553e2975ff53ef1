package main

import (
	"github.com/spf13/cobra"

	"github.com/tidemark-project/tidemark/check/cli"
	"github.com/tidemark-project/tidemark/impl/db"
)

func init() { register(salvageCommand) }

func salvageCommand(a *app) *cobra.Command {
	return &cobra.Command{
		Use:   "salvage DIR",
		Short: "Keep what is intact of a lone node's damaged shards, and give up the rest",
		Long: `Let the damaged shards in DIR serve again, with the rows that are still intact.

This is the last resort for a stopped node that has raised tidemark_data_lost, and has no
member and no backup. What was damaged stays missing, or may be older than it was.`,
		Args: cobra.ExactArgs(1),
		RunE: func(_ *cobra.Command, args []string) error {
			done, err := db.Salvage(args[0])
			if err != nil {
				return err
			}
			a.Printf("shards salvaged: %d; entries gone: %s\n", done.Shards, cli.Count(done.Gone))
			return a.Emit(done)
		},
	}
}
