package main

import (
	"context"
	"fmt"
	"slices"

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
		switch c.kind {
		case "set":
			set, err := c.node.Set(ctx, c.table, c.key)
			return a.printCell(set, set.Elements, set.Encoding, err)
		case "register":
			register, err := c.node.Register(ctx, c.table, c.key)
			values := slices.Clone(register.Siblings)
			slices.Reverse(values)
			return a.printCell(register, values, register.Encoding, err)
		}
		counter, err := c.node.Counter(ctx, c.table, c.key)
		return a.printCell(counter, []string{fmt.Sprint(counter.Value)}, "", err)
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
