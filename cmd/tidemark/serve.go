package main

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/tidemark-project/tidemark/impl/platform/httpapi"
	"github.com/tidemark-project/tidemark/impl/server/api"
)

const defaultAPIAddress = "127.0.0.1:8001"

// serveFlags are those that a node of either protocol takes.
type serveFlags struct {
	name, data, listen, trace string
	keyFile, tokenFile        string
	http                      httpapi.Config
	settings                  []string
}

func (f *serveFlags) addTo(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.StringVar(&f.name, "name", "", "this node's `NAME`, unique in the cluster")
	flags.StringVar(&f.data, "data", "", "the data `DIR`, created if need be")
	flags.StringVar(&f.listen, "listen", "127.0.0.1:7001", "the `ADDR` that members connect to")
	flags.StringVar(&f.http.Addr, "http", defaultAPIAddress, "the `ADDR` of the API; beyond loopback it needs TLS")
	flags.StringVar(&f.keyFile, "cluster-key", "", "the `FILE` that keygen wrote")
	flags.StringVar(&f.tokenFile, "token-file", "", "read the API's token from `FILE` (default DIR/api.token, created if need be)")
	flags.StringVar(&f.http.CertFile, "tls-cert", "", "serve the API over TLS with the PEM certificate in `FILE`")
	flags.StringVar(&f.http.KeyFile, "tls-key", "", "the PEM `FILE` of that certificate's key")
	flags.StringArrayVar(&f.settings, "set", nil, "set `KEY=VALUE`; repeatable")
	flags.StringVar(&f.trace, "trace", "", "append every step to `FILE`, for trace check")
	_ = errors.Join(cmd.MarkFlagRequired("name"), cmd.MarkFlagRequired("data")) // both exist
}

func (f *serveFlags) applySettings(set func(key, value string) error) error {
	for _, setting := range f.settings {
		key, value, _ := strings.Cut(setting, "=")
		if err := set(strings.TrimSpace(key), strings.TrimSpace(value)); err != nil {
			return fmt.Errorf("--set: %w", err)
		}
	}
	return nil
}

// openNode is a node of either protocol, with its directory open.
type openNode struct {
	addr    string // where members connect, if they can
	handler func(token string) (http.Handler, error)
	stopped <-chan struct{} // nil for a node that never stops by itself
	close   func() error
}

// serve runs a node until ctx ends. It checks the API's flags before open touches the directory.
func (a *app) serve(ctx context.Context, f *serveFlags, open func(*slog.Logger) (openNode, error)) (err error) {
	var token string
	if f.tokenFile != "" {
		token, err = httpapi.LoadToken(f.tokenFile)
		if err != nil {
			return err
		}
	}
	f.http.Logger = a.logger()
	listener, err := httpapi.Listen(f.http)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, listener.Close()) }()
	node, err := open(f.http.Logger)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, node.close()) }()
	if token == "" {
		token, err = httpapi.EnsureToken(filepath.Join(f.data, api.TokenFile))
		if err != nil {
			return err
		}
	}
	handler, err := node.handler(token)
	if err != nil {
		return err
	}
	if err := a.announce(api.Started{Name: f.name, Listen: node.addr, HTTP: listener.URL()}); err != nil {
		return err
	}
	defer f.http.Logger.Info("shutting down", "node", f.name)
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	go func() {
		select {
		case <-node.stopped:
			stop()
		case <-ctx.Done():
		}
	}()
	return listener.Serve(ctx, handler)
}

func (a *app) logger() *slog.Logger {
	if a.JSON {
		return slog.New(slog.NewJSONHandler(a.Stderr, nil))
	}
	return slog.New(slog.NewTextHandler(a.Stderr, nil))
}

func (a *app) announce(started api.Started) error {
	a.Printf("node %s serves its API at %s\n", started.Name, started.HTTP)
	if started.Listen != "" {
		a.Printf("members connect to %s\n", started.Listen)
	}
	return a.Emit(started)
}
