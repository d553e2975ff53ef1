package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"text/tabwriter"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/tidemark-project/tidemark/impl/platform/transport"
	"github.com/tidemark-project/tidemark/impl/synchro/datadir"
	"github.com/tidemark-project/tidemark/impl/synchro/host"
	"github.com/tidemark-project/tidemark/internal/testcluster"
)

// margin is how long the load runs before the joiner starts and after it is a voter.
const margin = 2 * time.Second

type workload struct {
	keys, valueBytes, clients int
	binary                    string
}

// tally is what the writers saw over a span of time.
type tally struct {
	writes, failed int
	pause          time.Duration // the longest stretch in which no write was answered
	slowest        time.Duration // the longest that one write took
}

// join is the outcome of one measurement.
type join struct {
	before, during tally
	took           time.Duration // until the joiner knew itself a voter
	quorums        [2]int        // before and after
}

func (w workload) printReal(ctx context.Context, out io.Writer) (err error) {
	dir, err := os.MkdirTemp("", "joinpause")
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(dir)) }()
	if w.binary == "" {
		w.binary, err = testcluster.Build(ctx, dir)
		if err != nil {
			return err
		}
	}
	fmt.Fprintf(out, "Real processes: %d keys of %d bytes, and %d clients that write over HTTP.\n\n", w.keys, w.valueBytes, w.clients)
	table := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "join\tvoter after\tquorum\twrites\tfailed\tlongest pause\tslowest write\tlongest pause before the join")
	failed := 0
	for i, label := range []string{"1 to 2", "3 (one down) to 4"} {
		j, err := w.measure(ctx, filepath.Join(dir, fmt.Sprint(i)), i == 1)
		if err != nil {
			return fmt.Errorf("%s: %w", label, err)
		}
		ms := func(d time.Duration) time.Duration { return d.Round(time.Millisecond) }
		fmt.Fprintf(table, "%s\t%v\t%d to %d\t%d\t%d\t%v\t%v\t%v\n", label, ms(j.took), j.quorums[0], j.quorums[1],
			j.during.writes, j.during.failed, ms(j.during.pause), ms(j.during.slowest), ms(j.before.pause))
		failed += j.before.failed + j.during.failed
	}
	if err := table.Flush(); err != nil {
		return err
	}
	if failed > 0 {
		return fmt.Errorf("%d writes failed", failed)
	}
	return nil
}

func (w workload) measure(ctx context.Context, dir string, degraded bool) (j join, err error) {
	if err := os.Mkdir(dir, 0o700); err != nil {
		return j, err
	}
	cluster, err := testcluster.NewSynchro(testcluster.Options{Binary: w.binary, Dir: dir})
	if err != nil {
		return j, err
	}
	defer func() { err = errors.Join(err, cluster.Close()) }()
	if err := w.build(ctx, cluster, degraded); err != nil {
		return j, err
	}
	leader := cluster.Client("a")
	before, err := leader.Status(ctx)
	if err != nil {
		return j, err
	}
	idle := func() error {
		time.Sleep(margin)
		return ctx.Err()
	}
	j.before, err = w.underLoad(ctx, leader, idle)
	if err != nil {
		return j, err
	}
	j.during, err = w.underLoad(ctx, leader, func() error {
		began := time.Now()
		if err := add(ctx, cluster, "z"); err != nil {
			return err
		}
		j.took = time.Since(began)
		return idle()
	})
	if err != nil {
		return j, err
	}
	after, err := cluster.Client("z").Status(ctx)
	j.quorums = [2]int{before.Quorum, after.Quorum}
	if err == nil && (after.Keys != w.keys || after.Quorum != before.Quorum+1) {
		err = fmt.Errorf("the leader began as %+v, and the joiner ended as %+v", before, after)
	}
	return j, err
}

func add(ctx context.Context, cluster *testcluster.Synchro, name string) error {
	if err := cluster.Start(name, "a"); err != nil {
		return err
	}
	return cluster.AwaitVoter(ctx, name)
}

func (w workload) build(ctx context.Context, cluster *testcluster.Synchro, degraded bool) error {
	if err := w.fill(ctx, cluster.DataDir("a")); err != nil {
		return err
	}
	if err := cluster.Start("a", ""); err != nil || !degraded {
		return err
	}
	for _, name := range []string{"b", "c"} {
		if err := add(ctx, cluster, name); err != nil {
			return err
		}
	}
	return cluster.Kill("c")
}

func key(i int) string { return fmt.Sprintf("key-%09d", i) }

// fill writes the keys through the library, which is quicker than HTTP.
func (w workload) fill(ctx context.Context, dir string) error {
	if err := datadir.Init(dir, "a"); err != nil {
		return err
	}
	n, err := host.Open(host.Config{Name: "a", Dir: dir, Key: transport.NewKey(), Logger: slog.New(slog.DiscardHandler)})
	if err != nil {
		return err
	}
	const writers = 2000
	value := strings.Repeat("v", w.valueBytes)
	group, ctx := errgroup.WithContext(ctx)
	for first := range writers {
		group.Go(func() (err error) {
			for i := first; i < w.keys && err == nil; i += writers {
				err = n.Put(ctx, key(i), value)
			}
			return err
		})
	}
	return errors.Join(group.Wait(), n.Close())
}

// underLoad overwrites random keys for as long as a function runs.
func (w workload) underLoad(ctx context.Context, leader testcluster.SynchroClient, run func() error) (tally, error) {
	var (
		mu       sync.Mutex
		t        tally
		answered = time.Now()
		clients  sync.WaitGroup
	)
	value := strings.Repeat("w", w.valueBytes)
	running, stop := context.WithCancel(ctx)
	for range w.clients {
		clients.Go(func() {
			for running.Err() == nil {
				began := time.Now()
				err := leader.Put(ctx, key(rand.IntN(w.keys)), value)
				mu.Lock()
				now := time.Now()
				t.writes++
				t.slowest = max(t.slowest, now.Sub(began))
				t.pause = max(t.pause, now.Sub(answered))
				if err == nil {
					answered = now
				} else {
					t.failed++
				}
				mu.Unlock()
			}
		})
	}
	err := run()
	stop()
	clients.Wait()
	return t, err
}
