package main

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/tidemark-project/tidemark/impl/db"
	"github.com/tidemark-project/tidemark/impl/server"
	"github.com/tidemark-project/tidemark/impl/server/api"
	"github.com/tidemark-project/tidemark/impl/server/httpapi"
)

func init() { register(memberNodeCommand) }

const defaultAPIAddress = "127.0.0.1:8001"

type memberFlags struct {
	options                   db.Options
	http                      httpapi.Config
	data, keyFile, tokenFile  string
	configFile                string
	members, tables, settings []string
}

func memberNodeCommand(a *app) *cobra.Command {
	var f memberFlags
	cmd := &cobra.Command{
		Use:   "node --name NAME --data DIR",
		Short: "Run a member of a cluster, with an HTTP API",
		Long: `Run a member of a cluster until interrupted.

It prints its addresses once it serves, and logs to standard error, as JSON under --json.
Members and tables are stored, so later starts need not list them again.`,
		Example: `  tidemark node --name a --data a.data --set cluster.enabled=off --table groups=set
  tidemark node --name b --data b.data --cluster-key cluster.key --table groups=set \
      --listen 127.0.0.1:7002 --http 127.0.0.1:8002 --member a=127.0.0.1:7001`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error { return a.runMember(cmd.Context(), &f) },
	}
	flags := cmd.Flags()
	flags.StringVar(&f.options.Name, "name", "", "this node's `NAME`, unique in the cluster")
	flags.StringVar(&f.data, "data", "", "the data `DIR`, created if need be")
	flags.StringVar(&f.options.Listen, "listen", "127.0.0.1:7001", "the `ADDR` that members connect to")
	flags.StringVar(&f.options.Advertise, "advertise", "", "the `ADDR` passed on to members that list none for this node (default --listen)")
	flags.StringVar(&f.http.Addr, "http", defaultAPIAddress, "the `ADDR` of the API; beyond loopback it needs TLS")
	flags.StringVar(&f.keyFile, "cluster-key", "", "the `FILE` that keygen wrote")
	flags.StringArrayVar(&f.members, "member", nil, "add the member `NAME=ADDR`; repeatable")
	flags.StringArrayVar(&f.tables, "table", nil, "open the table `NAME=TYPE`: set, register or counter, with :registry to keep it in memory; repeatable")
	flags.StringVar(&f.tokenFile, "token-file", "", "read the API's token from `FILE` (default DIR/api.token, created if need be)")
	flags.StringVar(&f.http.CertFile, "tls-cert", "", "serve the API over TLS with the PEM certificate in `FILE`")
	flags.StringVar(&f.http.KeyFile, "tls-key", "", "the PEM `FILE` of that certificate's key")
	flags.StringVar(&f.configFile, "config", "", "read KEY = VALUE lines from `FILE`")
	flags.StringArrayVar(&f.settings, "set", nil, "set `KEY=VALUE`, over the config file; repeatable")
	flags.StringVar(&f.options.Trace, "trace", "", "append every step to `FILE`, for trace check")
	_ = errors.Join(cmd.MarkFlagRequired("name"), cmd.MarkFlagRequired("data")) // both exist
	return cmd
}

// runMember checks all its input before it touches the directory.
func (a *app) runMember(ctx context.Context, f *memberFlags) (err error) {
	tables, err := f.parse()
	if err != nil {
		return err
	}
	var token string
	if f.tokenFile != "" {
		if token, err = httpapi.LoadToken(f.tokenFile); err != nil {
			return err
		}
	}
	logger := slog.New(slog.NewTextHandler(a.stderr, nil))
	if a.json {
		logger = slog.New(slog.NewJSONHandler(a.stderr, nil))
	}
	f.options.Logger, f.http.Logger = logger, logger
	listener, err := httpapi.Listen(f.http)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, listener.Close()) }()
	d, err := db.Open(f.data, f.options)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, d.Close()) }()
	if token == "" {
		if token, err = httpapi.EnsureToken(filepath.Join(f.data, api.TokenFile)); err != nil {
			return err
		}
	}
	handler, err := server.Handler(d, token, tables...)
	if err != nil {
		return err
	}
	started := api.Started{Name: f.options.Name, Listen: d.Addr(), HTTP: listener.URL()}
	if a.printf("node %s serves its API at %s\n", started.Name, started.HTTP); started.Listen != "" {
		a.printf("members connect to %s\n", started.Listen)
	}
	if err := a.emit(started); err != nil {
		return err
	}
	defer logger.Info("shutting down", "node", started.Name)
	return listener.Serve(ctx, handler)
}

// parse completes the options, and returns the tables.
func (f *memberFlags) parse() (tables []db.TableInfo, err error) {
	if f.options.Config, err = f.config(); err != nil {
		return nil, err
	}
	if f.options.Config.Clustered && f.keyFile == "" {
		return nil, errors.New("give --cluster-key FILE (tidemark keygen writes one), or --set cluster.enabled=off for a node on its own")
	}
	if f.keyFile != "" {
		if f.options.Key, err = db.LoadKey(f.keyFile); err != nil {
			return nil, err
		}
	}
	f.options.Members = map[string]string{}
	for _, member := range f.members {
		name, address, _ := strings.Cut(member, "=")
		if known := f.options.Members[name]; address == "" || known != "" && known != address {
			return nil, fmt.Errorf("--member %q: expected NAME=HOST:PORT, once for each name", member)
		}
		f.options.Members[name] = address
	}
	tables, err = server.ParseTables(f.tables)
	if err != nil {
		return nil, fmt.Errorf("--table: %w", err)
	}
	return tables, nil
}

func (f *memberFlags) config() (*db.Config, error) {
	config := db.DefaultConfig()
	if f.configFile != "" {
		file, err := os.Open(f.configFile)
		if err != nil {
			return nil, err
		}
		if err := errors.Join(config.Load(f.configFile, file), file.Close()); err != nil {
			return nil, err
		}
	}
	for _, setting := range f.settings {
		key, value, _ := strings.Cut(setting, "=")
		if err := config.Set(strings.TrimSpace(key), strings.TrimSpace(value)); err != nil {
			return nil, fmt.Errorf("--set: %w", err)
		}
	}
	return &config, nil
}
