// Command sessions is a small service that keeps users' login sessions. Each instance embeds
// a member of one Tidemark cluster, so a request may go to any of them.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"log"
	"net"
	"net/http"
	"os"
	"os/signal"
	"strings"
	"syscall"
	"time"

	"github.com/tidemark-project/tidemark/impl/db"
)

func main() {
	options := db.Options{Members: map[string]string{}}
	flag.StringVar(&options.Name, "name", "", "this instance's `NAME`")
	flag.StringVar(&options.Listen, "listen", "127.0.0.1:0", "the `ADDR` for the other instances")
	flag.Func("member", "another instance, as `NAME=ADDR`; repeatable", func(member string) error {
		name, address, found := strings.Cut(member, "=")
		if !found {
			return errors.New("expected NAME=ADDR")
		}
		options.Members[name] = address
		return nil
	})
	dir := flag.String("data", "", "the data `DIR`")
	keyFile := flag.String("key", "", "the `FILE` that tidemark keygen wrote")
	address := flag.String("http", "127.0.0.1:0", "the `ADDR` for clients")
	flag.Parse()
	if options.Name == "" || *dir == "" || *keyFile == "" {
		log.Fatal("give -name, -data and -key")
	}
	if err := run(options, *dir, *keyFile, *address); err != nil {
		log.Fatal(err)
	}
}

func run(options db.Options, dir, keyFile, address string) (err error) {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	options.Key, err = db.LoadKey(keyFile)
	if err != nil {
		return err
	}
	database, err := db.Open(dir, options)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, database.Close()) }()
	table, err := database.Map("sessions")
	if err != nil {
		return err
	}
	listener, err := net.Listen("tcp", address)
	if err != nil {
		return err
	}
	sessions := store{table}
	go sessions.sweepEvery(ctx, 10*time.Minute)
	fmt.Println("clients:", "http://"+listener.Addr().String(), "members:", database.Addr())
	return serve(ctx, listener, routes(sessions, database.Ready))
}

// serve answers requests until ctx ends, and then lets those in flight finish.
func serve(ctx context.Context, listener net.Listener, handler http.Handler) error {
	server := &http.Server{Handler: handler, ReadTimeout: 10 * time.Second, WriteTimeout: 10 * time.Second}
	failed := make(chan error, 1)
	go func() { failed <- server.Serve(listener) }()
	select {
	case err := <-failed:
		return err
	case <-ctx.Done():
		return server.Shutdown(context.Background())
	}
}
