package main

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/tidemark-project/tidemark/impl/db"
	"github.com/tidemark-project/tidemark/impl/server"
)

func init() { register(memberNodeCommand) }

type memberFlags struct {
	serveFlags
	advertise, configFile string
	members, tables       []string
}

func memberNodeCommand(a *app) *cobra.Command {
	var f memberFlags
	cmd := &cobra.Command{
		Use:   "node --name NAME --data DIR",
		Short: "Run a member of a cluster, with an HTTP API",
		Long: `Run a member of a cluster until interrupted.

It prints its addresses once it serves, and logs to standard error, as JSON under --json.
Tables, and members that have answered, are stored, so later starts need not list them again.`,
		Example: `  tidemark node --name a --data a.data --set cluster.enabled=off --table groups=set
  tidemark node --name b --data b.data --cluster-key cluster.key --table groups=set \
      --listen 127.0.0.1:7002 --http 127.0.0.1:8002 --member a=127.0.0.1:7001`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error { return a.runMember(cmd.Context(), &f) },
	}
	f.addTo(cmd)
	flags := cmd.Flags()
	flags.StringVar(&f.advertise, "advertise", "", "the `ADDR` passed on to members that list none for this node (default --listen)")
	flags.StringArrayVar(&f.members, "member", nil, "add the member `NAME=ADDR`; repeatable")
	flags.StringArrayVar(&f.tables, "table", nil,
		fmt.Sprintf("open the table `NAME=TYPE`, with a TYPE of %v, and :registry after it to keep the table in memory; repeatable", db.TableTypes()))
	flags.StringVar(&f.configFile, "config", "", "read KEY = VALUE lines from `FILE`, which --set overrides")
	return cmd
}

// runMember checks all its input before it touches the directory.
func (a *app) runMember(ctx context.Context, f *memberFlags) error {
	options, err := f.options()
	if err != nil {
		return err
	}
	tables, err := server.ParseTables(f.tables)
	if err != nil {
		return fmt.Errorf("--table: %w", err)
	}
	return a.serve(ctx, &f.serveFlags, func(logger *slog.Logger) (openNode, error) {
		options.Logger = logger
		d, err := db.Open(f.data, options)
		if err != nil {
			return openNode{}, err
		}
		handler := func(token string) (http.Handler, error) { return server.Handler(d, token, tables...) }
		closeDB := func() error {
			if cause := d.Err(); errors.Is(cause, db.ErrTwin) {
				return errors.Join(cause, d.Close())
			}
			return d.Close()
		}
		return openNode{addr: d.Addr(), handler: handler, stopped: d.Stopped(), close: closeDB}, nil
	})
}

func (f *memberFlags) options() (options db.Options, err error) {
	options = db.Options{Name: f.name, Listen: f.listen, Advertise: f.advertise, Trace: f.trace, Members: map[string]string{}}
	options.Config, err = f.config()
	if err != nil {
		return options, err
	}
	if options.Config.Clustered && f.keyFile == "" {
		return options, errors.New("give --cluster-key FILE (tidemark keygen writes one), or --set cluster.enabled=off for a node on its own")
	}
	if f.keyFile != "" {
		options.Key, err = db.LoadKey(f.keyFile)
		if err != nil {
			return options, err
		}
	}
	for _, member := range f.members {
		name, address, _ := strings.Cut(member, "=")
		if known := options.Members[name]; address == "" || (known != "" && known != address) {
			return options, fmt.Errorf("--member %q: expected NAME=HOST:PORT, once for each name", member)
		}
		options.Members[name] = address
	}
	return options, nil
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
	return &config, f.applySettings(config.Set)
}
