package main

import (
	"github.com/spf13/cobra"

	"github.com/tidemark-project/tidemark/impl/platform/transport"
)

func init() { register(keygenCommand) }

func keygenCommand(a *app) *cobra.Command {
	return &cobra.Command{
		Use:   "keygen FILE",
		Short: "Write a new cluster key",
		Long: `Write a new cluster key to FILE, readable only by you. An existing file is never replaced.

Give every member a copy with --cluster-key. Whoever holds it can join the cluster.`,
		Args: cobra.ExactArgs(1),
		RunE: func(_ *cobra.Command, args []string) error {
			if err := transport.GenerateKeyFile(args[0]); err != nil {
				return err
			}
			a.Printf("wrote a cluster key to %s\n", args[0])
			return a.Emit(map[string]string{"file": args[0]})
		},
	}
}
