package main

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"
)

func init() { register(getCommand) }

func getCommand(a *app) *cobra.Command {
	return withCell(&cobra.Command{
		Use:   "get TABLE KEY",
		Short: "Read a cell at a node",
		Long: `Print a set's elements, a counter's value, or a register's values with the last writer's first.

Each takes one line, quoted if it is empty, starts with a quote or holds a control character.`,
		Args: cobra.ExactArgs(2),
	}, func(ctx context.Context, c cellArgs) error {
		return cellCommands[c.kind].get(ctx, a, c)
	})
}

func (a *app) printCell(answer any, lines []string, encoding string, err error) error {
	if err != nil {
		return err
	}
	if encoding != "" && !a.JSON {
		fmt.Fprintf(a.Stderr, "tidemark: not all of this is UTF-8, so it is shown in %s, which add and remove take with --base64\n", encoding)
	}
	for _, line := range lines {
		a.Printf("%s\n", oneLine(line))
	}
	return a.Emit(answer)
}
