// Command campaign shares a span of time among every fuzz target of the module.
// It is what "make fuzz" runs; see docs/fuzzing.md.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"os/signal"
	"path/filepath"
	"regexp"
	"runtime"
	"syscall"
	"time"

	"github.com/tidemark-project/tidemark/fuzz/internal/gotest"
)

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	status := run(ctx, ".", os.Args[1:], os.Stdout, os.Stderr)
	stop()
	os.Exit(status)
}

// run returns 0 without a finding, 1 with one, 2 on an error, and 3 if interrupted.
func run(ctx context.Context, dir string, args []string, stdout, stderr io.Writer) int {
	c := &campaign{stdout: stdout, stderr: stderr}
	flags := flag.NewFlagSet("campaign", flag.ContinueOnError)
	flags.SetOutput(stderr)
	flags.DurationVar(&c.time, "time", 10*time.Minute, "how long to fuzz, in total")
	flags.IntVar(&c.workers, "workers", runtime.GOMAXPROCS(0), "fuzzing processes")
	flags.StringVar(&c.corpus, "corpus", "", "directory of the generated corpus (default: where go test keeps it)")
	pattern := flags.String("target", "", "regular expression that selects targets by PACKAGE.NAME (default: all)")
	if err := flags.Parse(args); errors.Is(err, flag.ErrHelp) {
		return 0
	} else if err != nil {
		return 2
	}
	err := c.prepare(ctx, dir, *pattern, flags.Args())
	if err == nil {
		err = c.run(ctx)
		c.report()
	}
	switch {
	case err != nil && !errors.Is(err, context.Canceled) && ctx.Err() == nil:
		fmt.Fprintln(stderr, "campaign:", err)
		return 2
	case c.findings() > 0:
		return 1
	case ctx.Err() != nil:
		return 3
	}
	return 0
}

func (c *campaign) prepare(ctx context.Context, dir, pattern string, extra []string) error {
	if c.time <= 0 || c.workers < 1 || len(extra) > 0 {
		return errors.New("-time and -workers must be positive, and there are no other arguments")
	}
	selected, err := regexp.Compile(pattern)
	if err != nil {
		return fmt.Errorf("-target: %w", err)
	}
	c.module, err = gotest.FindModule(ctx, dir)
	if err != nil {
		return err
	}
	if c.corpus == "" {
		cache, err := c.module.Go(ctx, "env", "GOCACHE")
		if err != nil {
			return err
		}
		c.corpus = filepath.Join(string(cache), "fuzz", c.module.Path)
	}
	c.corpus, err = filepath.Abs(c.corpus)
	if err != nil {
		return err
	}
	all, err := c.module.Functions(ctx, "Fuzz", "*testing.F")
	for _, t := range all {
		if selected.MatchString(t.String()) {
			c.targets = append(c.targets, &target{Function: t})
		}
	}
	if err == nil && len(c.targets) == 0 {
		err = fmt.Errorf("no target matches %q; the targets are %v", pattern, all)
	}
	return err
}
