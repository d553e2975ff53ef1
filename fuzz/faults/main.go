// Command faults seeds coding faults into the implementation, through a build
// overlay, and reports which kinds of check catch each and how fast. With -design it
// seeds design bugs into specification and code together, and requires that verify fails on each.
// It is what "make faults" and "make design-bugs" run; see docs/faults.md.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"runtime"
	"slices"
	"strings"
	"syscall"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/tidemark-project/tidemark/fuzz/internal/gotest"
)

var (
	design    = flag.Bool("design", false, "seed the design bugs, and not the coding faults; the other flags then do not apply")
	onlyKinds = flag.String("checks", "", "kinds of check to run, separated by commas (default: all)")
	jobs      = flag.Int("jobs", runtime.GOMAXPROCS(0), "checks to run at once")
	timeout   = flag.Duration("timeout", 2*time.Minute, "after this long a check is taken to hang")
	verbose   = flag.Bool("v", false, "print the output of each check that fails")
)

func main() {
	flag.Usage = func() {
		fmt.Fprintln(os.Stderr, "Usage: faults [flags] [FAULT...]")
		flag.PrintDefaults()
	}
	flag.Parse()
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	t, err := measure(ctx, flag.Args())
	interrupted := ctx.Err() != nil
	stop()
	switch {
	case interrupted:
		os.Exit(3)
	case err != nil:
		fmt.Fprintln(os.Stderr, "faults:", err)
		os.Exit(2)
	}
	fmt.Print(t)
	if shortfalls := t.shortfalls(); len(shortfalls) > 0 {
		fmt.Fprintln(os.Stderr, strings.Join(shortfalls, "\n"))
		os.Exit(1)
	}
}

// results are a table to print, and what is wrong in it.
type results interface {
	fmt.Stringer
	shortfalls() []string
}

func measure(ctx context.Context, names []string) (_ results, err error) {
	if *jobs < 1 || *timeout <= 0 {
		return nil, errors.New("-jobs and -timeout must be positive")
	}
	m, err := gotest.FindModule(ctx, ".")
	if err != nil {
		return nil, err
	}
	scratch, err := os.MkdirTemp("", "tidemark-faults-")
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(scratch)) }()
	if *design {
		return measureDesignBugs(ctx, m, scratch, names)
	}
	return measureFaults(ctx, m, scratch, names)
}

func measureFaults(ctx context.Context, m gotest.Module, scratch string, faultNames []string) (t *table, err error) {
	t = &table{}
	t.faults, err = pick(catalogue, faultNames, func(f fault) string { return f.name })
	if err != nil {
		return nil, err
	}
	t.kinds, err = kinds(ctx, m)
	if err != nil {
		return nil, err
	}
	kindNames := strings.FieldsFunc(*onlyKinds, func(r rune) bool { return r == ',' })
	t.kinds, err = pick(t.kinds, kindNames, func(k kind) string { return k.name })
	if err != nil {
		return nil, err
	}
	overlay, err := writeOverlay(m.Dir, scratch, catalogue)
	if err != nil {
		return nil, err
	}
	for _, k := range t.kinds {
		fmt.Fprintf(os.Stderr, "%s: building, and running without a fault\n", k.name)
		for i, p := range k.probes {
			if err := p.build(ctx, m, overlay, scratch, k.probes[:i]); err != nil {
				return nil, err
			}
		}
		if control, err := k.try(ctx, fault{}, *timeout); err != nil {
			return nil, err
		} else if control.verdict != missed {
			return nil, fmt.Errorf("%s does not pass without a fault (%s), so it proves nothing:\n%s", k.name, control, control.output)
		}
	}
	return t, t.fill(ctx)
}

// pick returns the named items, or all if there are no names.
func pick[T any](all []T, names []string, nameOf func(T) string) (picked []T, err error) {
	known := make([]string, len(all))
	for i, item := range all {
		known[i] = nameOf(item)
		if len(names) == 0 || slices.Contains(names, known[i]) {
			picked = append(picked, item)
		}
	}
	for _, name := range names {
		if !slices.Contains(known, name) {
			return nil, fmt.Errorf("%q is not one of %s", name, strings.Join(known, ", "))
		}
	}
	return picked, nil
}

func (t *table) fill(ctx context.Context) error {
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(*jobs)
	for _, f := range t.faults {
		row := make([]outcome, len(t.kinds))
		t.rows = append(t.rows, row)
		for i, k := range t.kinds {
			group.Go(func() (err error) {
				row[i], err = k.try(ctx, f, *timeout)
				if err != nil {
					return err
				}
				fmt.Fprintf(os.Stderr, "%s, %s: %s %s\n", f.name, k.name, row[i], row[i].by)
				if *verbose {
					fmt.Fprint(os.Stderr, row[i].output)
				}
				return nil
			})
		}
	}
	return group.Wait()
}
