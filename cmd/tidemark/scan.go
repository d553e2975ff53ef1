package main

import (
	"bytes"
	"context"

	"github.com/spf13/cobra"

	"github.com/tidemark-project/tidemark/impl/server/api"
)

func init() { register(scanCommand) }

func scanCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "scan TABLE [PREFIX]",
		Short: "Read a table's cells at a node, in the order of their keys",
		Long: `Print the cells whose keys start with PREFIX. Each line is a key, a tab, and a line of "tidemark get".
Bytes that are not UTF-8 are quoted.

A scan is no snapshot: it reads each cell when its turn comes.`,
		Args: cobra.RangeArgs(1, 2),
	}
	page := addPageFlags(cmd, "keys")
	keysOnly := cmd.Flags().Bool("keys", false, "print only the keys")
	return withCell(cmd, func(ctx context.Context, c cellArgs) error {
		page, err := page()
		if err != nil {
			return err
		}
		scan := c.node.Scan
		if *keysOnly {
			scan = c.node.Keys
		}
		for entry, err := range scan(ctx, c.Table, c.Key, page) {
			switch {
			case err != nil:
			case a.JSON:
				err = a.Emit(entry)
			case *keysOnly:
				a.Printf("%s\n", oneLine(entry.Decoded()))
			default:
				err = a.printCell(bytes.NewReader(entry.Value), c.kind.Named(), c.kind.Holds(), oneLine(entry.Decoded())+"\t", api.Item.Decoded)
			}
			if err != nil {
				return err
			}
		}
		return nil
	})
}
