package main

import (
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"github.com/tidemark-project/tidemark/check/cli"
	"github.com/tidemark-project/tidemark/impl/client"
	"github.com/tidemark-project/tidemark/impl/db"
	"github.com/tidemark-project/tidemark/impl/server/api"
)

func init() { register(getCommand) }

func getCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "get TABLE KEY [ELEMENT]",
		Short: "Read a cell at a node, or one element of it",
		Long: `Print a set's elements, a counter's value, a register's values with the last writer's first, or
a map's in the same way, each after its field's name and a tab.

Each takes one line, quoted if it is empty, starts with a quote or holds a control character.

With an ELEMENT it reads only that member of a set or field of a map, and exits with 1 if there is none.`,
		Example: `  tidemark get --token-file a.data/api.token groups admins --after ada --limit 100
  tidemark get --token-file a.data/api.token groups admins ada`,
		Args: cobra.RangeArgs(2, 3),
	}
	page := addPageFlags(cmd, "elements")
	return withCell(cmd, func(ctx context.Context, c cellArgs) error {
		page, err := page()
		switch {
		case err != nil:
			return err
		case !c.kind.Named() && (len(c.rest) > 0 || page != client.Page{}):
			return c.hasNoElements()
		case len(c.rest) == 0:
			return c.node.Read(ctx, c.Cell, page, a.cellPrinter(c.kind.Named(), c.kind.Holds()))
		case page != client.Page{}:
			return errors.New("--after and --limit are for a whole cell, and not for one element")
		}
		return a.getElement(ctx, c)
	})
}

func (a *app) getElement(ctx context.Context, c cellArgs) error {
	show := a.cellPrinter(false, c.kind.Holds())
	if c.kind.Holds() == db.HoldsNothing && !a.JSON {
		show = func(io.Reader) error {
			a.Printf("%s\n", oneLine(c.rest[0]))
			return nil
		}
	}
	err := c.node.ReadElement(ctx, c.Cell, c.rest[0], show)
	if errors.Is(err, client.ErrAbsent) {
		fmt.Fprintf(a.Stderr, "tidemark: %s has no %s\n", oneLine(c.Key), oneLine(c.rest[0]))
		return cli.ErrFault
	}
	return err
}

// cellPrinter returns a function that prints a cell as its JSON arrives.
func (a *app) cellPrinter(named bool, holds db.Content) func(io.Reader) error {
	return func(body io.Reader) error {
		if a.JSON {
			_, err := io.Copy(a.Stdout, body)
			return err
		}
		noted := false
		return a.printCell(body, named, holds, "", func(item api.Item) (api.Item, error) {
			if item.Encoding != "" && !noted {
				noted = true
				fmt.Fprintf(a.Stderr, "tidemark: not all of this is UTF-8, so it is shown in %s, which add and remove take with --base64\n", item.Encoding)
			}
			return item, nil
		})
	}
}
