package main

import (
	"context"
	"crypto/x509"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"github.com/tidemark-project/tidemark/impl/client"
	"github.com/tidemark-project/tidemark/impl/platform/httpapi"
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
