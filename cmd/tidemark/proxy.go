package main

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"

	"github.com/tidemark-project/tidemark/internal/proxy"
)

func init() { register(proxyCommand) }

func proxyCommand(a *app) *cobra.Command {
	return &cobra.Command{
		Use:   "proxy NAME=LISTEN,TARGET...",
		Short: "Forward links between local nodes, and cut or heal them by hand",
		Long: `Forward each loopback address LISTEN to its TARGET, until interrupted.

Give a node LISTEN as its peer's address, and type commands on standard input:

  cut [NAME...]     close the links' connections, and any new ones
  stall [NAME...]   keep them open but forward nothing, like a pulled cable
  heal [NAME...]    forward again
  status [NAME...]  show the links

A NAME may be a pattern, such as *c*. With none, a command applies to all links.
Nodes talk both ways over a connection, so to part two of them cut both their links.`,
		Example: "  tidemark proxy a-b=127.0.0.1:9002,127.0.0.1:7002 b-a=127.0.0.1:9001,127.0.0.1:7001",
		Args:    cobra.MinimumNArgs(1),
		RunE: func(cmd *cobra.Command, links []string) (err error) {
			board := proxy.Board{}
			defer func() { err = errors.Join(err, board.Close()) }()
			for _, link := range links {
				if err := board.Add(link); err != nil {
					return err
				}
			}
			a.runProxyCommands(cmd.Context(), board, cmd.InOrStdin())
			return nil
		},
	}
}

// runProxyCommands runs the commands in input until ctx ends. It does not stop at the
// end of input, so that the proxy can run in the background.
func (a *app) runProxyCommands(ctx context.Context, board proxy.Board, input io.Reader) {
	lines := make(chan string)
	go func() {
		for scanner := bufio.NewScanner(input); scanner.Scan(); {
			select {
			case lines <- scanner.Text():
			case <-ctx.Done():
				return
			}
		}
	}()
	for line := "status"; ; {
		if err := a.runProxyLine(board, line); err != nil {
			fmt.Fprintln(a.Stderr, "tidemark:", err)
		}
		select {
		case line = <-lines:
		case <-ctx.Done():
			return
		}
	}
}

func (a *app) runProxyLine(board proxy.Board, line string) error {
	words := strings.Fields(strings.TrimPrefix(line, "\ufeff"))
	if len(words) == 0 {
		return nil
	}
	statuses, err := board.Do(words[0], words[1:]...)
	if err != nil {
		return err
	}
	rows := [][]string{{"LINK", "LISTEN", "TARGET", "STATE"}}
	for _, s := range statuses {
		rows = append(rows, []string{s.Link, s.Listen, s.Target, string(s.State)})
		if err := a.Emit(s); err != nil {
			return err
		}
	}
	a.Table(rows)
	return nil
}
