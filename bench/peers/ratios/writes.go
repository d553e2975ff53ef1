package main

import (
	"cmp"
	"errors"
	"fmt"
	"log/slog"
	"math/rand/v2"
	"os"
	"path/filepath"
	"sync/atomic"
	"time"

	"go.etcd.io/bbolt"
	"golang.org/x/sync/errgroup"

	"github.com/tidemark-project/tidemark/impl/convergence/cell"
	"github.com/tidemark-project/tidemark/impl/convergence/scheduler"
	"github.com/tidemark-project/tidemark/impl/convergence/wire"
	"github.com/tidemark-project/tidemark/impl/db"
	"github.com/tidemark-project/tidemark/impl/platform/machine"
	"github.com/tidemark-project/tidemark/impl/platform/vfs"
)

const manyWriters, table = 64, "t"

// Every row of writes puts 64-byte values under 100,000 keys, which it goes through in random order.
var (
	value = make([]byte, 64)
	keys  = func() (keys []string) {
		for _, i := range rand.New(rand.NewPCG(1, 1)).Perm(100_000) {
			keys = append(keys, fmt.Sprintf("key-%012d", i))
		}
		return keys
	}()
)

// load keeps writers busy for a span, waits for awaitReplication, and returns the writes per second.
func load(span time.Duration, writers int, put func(writer int, key string) error, awaitReplication func() error) (float64, error) {
	var writes atomic.Int64
	var all errgroup.Group
	start := time.Now()
	for writer := range writers {
		all.Go(func() (err error) {
			for err == nil && time.Since(start) < span {
				err = put(writer, keys[int(writes.Add(1))%len(keys)])
			}
			return err
		})
	}
	err := all.Wait()
	if err == nil && awaitReplication != nil {
		err = awaitReplication()
	}
	return float64(writes.Load()) / time.Since(start).Seconds(), err
}

// inNewDir gives each round an empty directory.
func (s *settings) inNewDir(measure func(dir string) (float64, error)) side {
	return func() (float64, error) {
		dir, err := os.MkdirTemp(s.dir, "")
		if err != nil {
			return 0, err
		}
		result, err := measure(dir)
		return result, errors.Join(err, os.RemoveAll(dir))
	}
}

func measureDurable(s *settings) ([]row, error) {
	one, err := s.medians(s.durable(1), s.inNewDir(s.bareAppends))
	if err != nil {
		return nil, err
	}
	best, err := s.tuneBolt()
	if err != nil {
		return nil, err
	}
	many, err := s.medians(s.durable(manyWriters), s.bolt(best, s.span))
	if err != nil {
		return nil, err
	}
	return []row{
		row{work: "Durable writes, 1 writer", ours: perSecond(one[0]), peer: "append and sync " + perSecond(one[1]), ratio: one[0] / one[1]}.atLeast(0.7),
		row{
			work: fmt.Sprintf("Durable writes, %d writers", manyWriters), ours: perSecond(many[0]),
			peer: fmt.Sprintf("bbolt %s (batches of %d or %s)", perSecond(many[1]), best.size, best.delay), ratio: many[0] / many[1],
		}.atLeast(2),
	}, nil
}

func (s *settings) durable(writers int) side {
	return s.inNewDir(func(dir string) (_ float64, err error) {
		d, err := db.Open(dir, db.Options{Name: "a", Logger: slog.New(slog.DiscardHandler)})
		if err != nil {
			return 0, err
		}
		defer func() { err = errors.Join(err, d.Close()) }()
		registers, err := d.Register(table)
		if err != nil {
			return 0, err
		}
		return load(s.span, writers, func(_ int, key string) error {
			_, err := registers.Put(ctx, key, value)
			return err
		}, nil)
	})
}

func (s *settings) bareAppends(dir string) (float64, error) {
	file, err := vfs.OS.Create(filepath.Join(dir, "bare"))
	if err != nil {
		return 0, err
	}
	var end int64
	rate, err := load(s.span, 1, func(_ int, key string) error {
		n, err := file.WriteAt(append([]byte(key), value...), end)
		end += int64(n)
		return cmp.Or(err, file.Sync())
	}, nil)
	return rate, errors.Join(err, file.Close())
}

type batching struct {
	size  int
	delay time.Duration
}

func (s *settings) tuneBolt() (best batching, err error) {
	bestRate := 0.0
	for _, size := range []int{manyWriters / 4, manyWriters / 2, manyWriters} {
		for _, delay := range []time.Duration{100 * time.Microsecond, time.Millisecond, 10 * time.Millisecond} {
			rate, err := s.bolt(batching{size, delay}, s.span/3)()
			if err != nil {
				return best, err
			}
			if rate > bestRate {
				best, bestRate = batching{size, delay}, rate
			}
		}
	}
	return best, nil
}

func (s *settings) bolt(b batching, span time.Duration) side {
	return s.inNewDir(func(dir string) (_ float64, err error) {
		options := bbolt.Options{NoFreelistSync: true, FreelistType: bbolt.FreelistMapType, InitialMmapSize: 1 << 30}
		d, err := bbolt.Open(filepath.Join(dir, "bolt"), 0o600, &options)
		if err != nil {
			return 0, err
		}
		defer func() { err = errors.Join(err, d.Close()) }()
		d.MaxBatchSize, d.MaxBatchDelay = b.size, b.delay
		name := []byte(table)
		if err := d.Update(func(tx *bbolt.Tx) error { _, err := tx.CreateBucket(name); return err }); err != nil {
			return 0, err
		}
		return load(span, manyWriters, func(_ int, key string) error {
			return d.Batch(func(tx *bbolt.Tx) error { return tx.Bucket(name).Put([]byte(key), value) })
		}, nil)
	})
}

func measureMemory(s *settings) ([]row, error) {
	rates, err := s.medians(s.writeInMemory)
	if err != nil {
		return nil, err
	}
	const target = 200_000
	return []row{{
		work: "Writes in memory, one shard, a root every 10 ms", ours: perSecond(rates[0]), target: perSecond(target), verdict: metIf(rates[0] >= target),
	}}, nil
}

// writeInMemory drives a scheduler directly, as package db would, because db has no call that
// returns the tree's root. The timers run, so the time includes checkpoints, truncation and
// sweeps.
func (s *settings) writeInMemory() (float64, error) {
	config, start := scheduler.DefaultConfig("a"), time.Now()
	config.Clustered, config.Shards, config.RegistryShards = false, 1, 0
	now := machine.Clock{Wall: start}
	n := must(scheduler.Open(config, scheduler.Env{Now: &now, Random: rand.Uint64}, nil))
	registers := must(n.RegisterTable(table, cell.Register, false))
	acknowledged := 0
	finish := func(err error) {
		mustSucceed(err)
		for more := true; more; {
			more = must(n.Work())
		}
		acknowledged += len(n.TakeEffects().Acknowledged)
	}
	finish(nil)
	seconds := s.time(func() {
		for i, rootDue := 0, time.Duration(0); now.Elapsed < s.span; i++ {
			now.Wall = time.Now()
			now.Elapsed = now.Wall.Sub(start)
			if now.Elapsed >= rootDue {
				rootDue = now.Elapsed + 10*time.Millisecond
				n.Shard(wire.ShardID{}).Root()
				finish(n.Tick())
			}
			_, err := n.Write(registers, new(cell.PutRegister(registers.Cell(keys[i%len(keys)]), value)))
			finish(err)
		}
	})
	return float64(acknowledged) / seconds, nil
}
