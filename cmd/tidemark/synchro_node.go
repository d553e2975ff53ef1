package main

import (
	"context"
	"log/slog"
	"net/http"

	"github.com/spf13/cobra"

	"github.com/tidemark-project/tidemark/impl/platform/transport"
	"github.com/tidemark-project/tidemark/impl/synchro/host"
)

func init() { registerUnder("synchro", synchroNodeCommand) }

type synchroFlags struct {
	serveFlags
	advertise, join string
}

func synchroNodeCommand(a *app) *cobra.Command {
	var f synchroFlags
	cmd := &cobra.Command{
		Use:   "node --name NAME --data DIR --cluster-key FILE [--join ADDR]",
		Short: "Run a member of a key-value store with one leader",
		Long: `Run a member of a key-value store with one leader, until interrupted.

The first node needs "synchro init", once. Each later one names any member with
--join: it fetches a snapshot, registers as a learner, and becomes a voter once it
has caught up. It prints its addresses once it serves, and logs to standard error.`,
		Example: `  tidemark synchro init --name a --data a.data
  tidemark synchro node --name a --data a.data --cluster-key cluster.key
  tidemark synchro node --name b --data b.data --cluster-key cluster.key \
      --listen 127.0.0.1:7002 --http 127.0.0.1:8002 --join 127.0.0.1:7001`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error { return a.runSynchroNode(cmd.Context(), &f) },
	}
	f.addTo(cmd)
	cmd.Flags().StringVar(&f.advertise, "advertise", "", "the `ADDR` at which members reach this node (default --listen)")
	cmd.Flags().StringVar(&f.join, "join", "", "the --listen `ADDR` of any member; for every node but the first")
	_ = cmd.MarkFlagRequired("cluster-key") // it exists
	return cmd
}

func (a *app) runSynchroNode(ctx context.Context, f *synchroFlags) (err error) {
	config := host.Config{
		Name: f.name, Dir: f.data, Listen: f.listen, Advertise: f.advertise, Join: f.join, Trace: f.trace,
		Settings: host.DefaultSettings(),
	}
	if err := f.applySettings(config.Settings.Set); err != nil {
		return err
	}
	config.Key, err = transport.LoadKey(f.keyFile)
	if err != nil {
		return err
	}
	return a.serve(ctx, &f.serveFlags, func(logger *slog.Logger) (openNode, error) {
		config.Logger = logger
		n, err := host.Open(config)
		if err != nil {
			return openNode{}, err
		}
		handler := func(token string) (http.Handler, error) { return n.Handler(token), nil }
		return openNode{addr: n.Addr(), handler: handler, stopped: n.Done(), close: n.Close}, nil
	})
}
