// Tidemark model-checks, simulates and runs replicas that must converge.
//
// The commands for TLA+ and traces come from check/cli. Each of the others is a
// file of flags and output that calls register from its init function. The work
// is done elsewhere.
package main

import (
	"context"
	"os"
	"os/signal"
	"syscall"
)

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	// The first Ctrl-C asks for an orderly stop. A second one ends the process.
	context.AfterFunc(ctx, stop)
	os.Exit(run(ctx, os.Args[1:], os.Stdout, os.Stderr))
}
