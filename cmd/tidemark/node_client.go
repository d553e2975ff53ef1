package main

import (
	"context"
	"crypto/x509"
	"fmt"
	"os"
	"strconv"
	"strings"
	"unicode"

	"github.com/spf13/cobra"

	"github.com/tidemark-project/tidemark/impl/client"
	"github.com/tidemark-project/tidemark/impl/platform/httpapi"
	"github.com/tidemark-project/tidemark/impl/server/api"
)

// credentials are the flags of every command that talks to a node.
type credentials struct {
	tokenFiles []string
	caFile     string
}

func (c *credentials) addFlags(cmd *cobra.Command) {
	cmd.Flags().StringArrayVar(&c.tokenFiles, "token-file", nil, "read the token from `FILE`, such as api.token in the node's data directory")
	cmd.Flags().StringVar(&c.caFile, "tls-ca", "", "use TLS, and trust the PEM certificates in `FILE`")
	_ = cmd.MarkFlagRequired("token-file") // it exists
}

func (c *credentials) connect(addresses ...string) (nodes []*client.Client, err error) {
	if len(c.tokenFiles) != 1 && len(c.tokenFiles) != len(addresses) {
		return nil, fmt.Errorf("%d token files for %d nodes: give one for all, or one for each", len(c.tokenFiles), len(addresses))
	}
	var roots *x509.CertPool
	if c.caFile != "" {
		pem, err := os.ReadFile(c.caFile)
		if err != nil {
			return nil, err
		}
		roots = x509.NewCertPool()
		if !roots.AppendCertsFromPEM(pem) {
			return nil, fmt.Errorf("%s holds no PEM certificate", c.caFile)
		}
	}
	for i, address := range addresses {
		token, err := httpapi.LoadToken(c.tokenFiles[i%len(c.tokenFiles)])
		if err != nil {
			return nil, err
		}
		node, err := client.New(address, token, roots)
		if err != nil {
			return nil, err
		}
		nodes = append(nodes, node)
	}
	return nodes, nil
}

// withNode finishes setting up a command that talks to one node: it adds the flags, and gives run a client.
func withNode(cmd *cobra.Command, run func(ctx context.Context, node *client.Client, args []string) error) *cobra.Command {
	var c credentials
	c.addFlags(cmd)
	address := cmd.Flags().String("node", defaultAPIAddress, "the `ADDR` or URL of the node's API")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		nodes, err := c.connect(*address)
		if err != nil {
			return err
		}
		defer nodes[0].Close()
		return run(cmd.Context(), nodes[0], args)
	}
	return cmd
}

// cellArgs are the arguments TABLE KEY, and the rest.
type cellArgs struct {
	node       *client.Client
	table, key string
	kind       string
	rest       []string
}

// withCell finishes setting up a command on one cell. The command looks up the table's type before
// it calls run.
func withCell(cmd *cobra.Command, run func(context.Context, cellArgs) error) *cobra.Command {
	inBase64 := cmd.Flags().Bool("base64", false, "KEY and what follows it are in base64, as for bytes that a shell cannot pass")
	return withNode(cmd, func(ctx context.Context, node *client.Client, args []string) error {
		if *inBase64 {
			decoded, err := api.Decode(args[1:], api.Base64)
			if err != nil {
				return err
			}
			args = append([]string{args[0]}, decoded...)
		}
		table, err := node.Table(ctx, args[0])
		if err != nil {
			return err
		}
		if _, known := cellCommands[table.Type]; !known {
			return fmt.Errorf("%s has the type %.40q, which this program does not know: use a newer release", args[0], table.Type)
		}
		return run(ctx, cellArgs{node, args[0], args[1], table.Type, args[2:]})
	})
}

// wrote returns a write's error or, if it succeeded, emits the table and key that it wrote.
func (a *app) wrote(c cellArgs, err error) error {
	if err != nil {
		return err
	}
	if key, encoding := api.Encode([]string{c.key}); encoding != "" {
		return a.Emit(map[string]string{"table": c.table, "key_base64": key[0]})
	}
	return a.Emit(map[string]string{"table": c.table, "key": c.key})
}

// oneLine quotes a text that would not show as itself on a line of a terminal.
func oneLine(text string) string {
	if text == "" || strings.HasPrefix(text, `"`) || strings.ContainsFunc(text, unicode.IsControl) {
		return strconv.Quote(text)
	}
	return text
}
