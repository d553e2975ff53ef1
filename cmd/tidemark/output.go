package main

import (
	"context"
	"io/fs"
	"time"

	"github.com/spf13/cobra"

	"github.com/tidemark-project/tidemark/check/cli"
)

// Short names for what the commands use of package cli.

const (
	exitHeld       = cli.ExitHeld
	exitFault      = cli.ExitFault
	exitBadInput   = cli.ExitBadInput
	exitIncomplete = cli.ExitIncomplete
)

var errFault, errIncomplete = cli.ErrFault, cli.ErrIncomplete

func (a *app) printf(format string, args ...any) { a.Printf(format, args...) }
func (a *app) emit(result any) error             { return a.Emit(result) }
func (a *app) table(rows [][]string)             { a.Table(rows) }
func (a *app) specs() fs.FS                      { return a.Specs() }
func (a *app) progress() progress                { return progress{a.NewProgress()} }

type progress struct{ *cli.Progress }

func (p progress) update(format string, args ...any) { p.Update(format, args...) }
func (p progress) clear()                            { p.Clear() }

func count[N int | int64 | uint64](n N) string            { return cli.Count(n) }
func seconds(d time.Duration) float64                     { return cli.Seconds(d) }
func elapsed(d time.Duration) string                      { return cli.Elapsed(d) }
func engineFlag[E ~string](cmd *cobra.Command, engine *E) { cli.EngineFlag(cmd, engine) }

func withTimeout(ctx context.Context, timeout time.Duration) (context.Context, context.CancelFunc) {
	return cli.WithTimeout(ctx, timeout)
}

func init() {
	registerUnder("trace", func(a *app) *cobra.Command { return a.TraceViewCommand(readTraces) })
}
