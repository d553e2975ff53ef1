package main

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/tidemark-project/tidemark/impl/server/api"
	"github.com/tidemark-project/tidemark/impl/server/httpapi"
	"github.com/tidemark-project/tidemark/impl/synchro/node"
	"github.com/tidemark-project/tidemark/impl/transport"
)

func init() { registerUnder("synchro", synchroNodeCommand) }

type synchroFlags struct {
	node               node.Config
	http               httpapi.Config
	keyFile, tokenFile string
	settings           []string
}

func synchroNodeCommand(a *app) *cobra.Command {
	var f synchroFlags
	cmd := &cobra.Command{
		Use:   "node --name NAME --data DIR --cluster-key FILE [--join ADDR]",
		Short: "Run a member of a key-value store with one leader",
		Long: `Run a member of a key-value store with one leader, until interrupted.

The first node founds the cluster. Each later one names any member with --join:
it fetches a snapshot, registers as a learner, and becomes a voter once it has
caught up. It prints its addresses once it serves, and logs to standard error.`,
		Example: `  tidemark synchro node --name a --data a.data --cluster-key cluster.key
  tidemark synchro node --name b --data b.data --cluster-key cluster.key \
      --listen 127.0.0.1:7002 --http 127.0.0.1:8002 --join 127.0.0.1:7001`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error { return a.runSynchroNode(cmd.Context(), &f) },
	}
	flags := cmd.Flags()
	flags.StringVar(&f.node.Name, "name", "", "this node's `NAME`, unique in the cluster")
	flags.StringVar(&f.node.Dir, "data", "", "the data `DIR`, created if need be")
	flags.StringVar(&f.node.Listen, "listen", "127.0.0.1:7001", "the `ADDR` that members connect to")
	flags.StringVar(&f.node.Advertise, "advertise", "", "the `ADDR` at which members reach this node (default --listen)")
	flags.StringVar(&f.node.Join, "join", "", "the --listen `ADDR` of any member; for every node but the first")
	flags.StringVar(&f.http.Addr, "http", defaultAPIAddress, "the `ADDR` of the API; beyond loopback it needs TLS")
	flags.StringVar(&f.keyFile, "cluster-key", "", "the `FILE` that keygen wrote")
	flags.StringVar(&f.tokenFile, "token-file", "", "read the API's token from `FILE` (default DIR/api.token, created if need be)")
	flags.StringVar(&f.http.CertFile, "tls-cert", "", "serve the API over TLS with the PEM certificate in `FILE`")
	flags.StringVar(&f.http.KeyFile, "tls-key", "", "the PEM `FILE` of that certificate's key")
	flags.StringArrayVar(&f.settings, "set", nil, "set `KEY=VALUE`; repeatable")
	flags.StringVar(&f.node.Trace, "trace", "", "append every step to `FILE`, for trace check")
	_ = errors.Join(cmd.MarkFlagRequired("name"), cmd.MarkFlagRequired("data"), cmd.MarkFlagRequired("cluster-key")) // all exist
	return cmd
}

// read completes the configuration, and returns the token if a file was named.
func (f *synchroFlags) read() (token string, err error) {
	f.node.Settings = node.DefaultSettings()
	for _, setting := range f.settings {
		key, value, _ := strings.Cut(setting, "=")
		if err = f.node.Settings.Set(strings.TrimSpace(key), strings.TrimSpace(value)); err != nil {
			return "", fmt.Errorf("--set: %w", err)
		}
	}
	if f.node.Key, err = transport.LoadKey(f.keyFile); err != nil || f.tokenFile == "" {
		return "", err
	}
	return httpapi.LoadToken(f.tokenFile)
}

func (a *app) runSynchroNode(ctx context.Context, f *synchroFlags) (err error) {
	token, err := f.read()
	if err != nil {
		return err
	}
	logger := slog.New(slog.NewTextHandler(a.stderr, nil))
	if a.json {
		logger = slog.New(slog.NewJSONHandler(a.stderr, nil))
	}
	f.node.Logger, f.http.Logger = logger, logger
	listener, err := httpapi.Listen(f.http)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, listener.Close()) }()
	n, err := node.Open(f.node)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, n.Close()) }()
	if token == "" {
		if token, err = httpapi.EnsureToken(filepath.Join(f.node.Dir, api.TokenFile)); err != nil {
			return err
		}
	}
	started := api.Started{Name: f.node.Name, Listen: n.Addr(), HTTP: listener.URL()}
	a.printf("node %s serves its API at %s\nmembers connect to %s\n", started.Name, started.HTTP, started.Listen)
	if err = a.emit(started); err != nil {
		return err
	}
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	go func() {
		<-n.Done()
		stop()
	}()
	return listener.Serve(ctx, n.Handler(token))
}
