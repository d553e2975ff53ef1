package db_test

import (
	"fmt"
	"log/slog"
	"strconv"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/tidemark-project/tidemark/impl/db"
)

func alone() db.Options { return db.Options{Name: "a", Logger: slog.New(slog.DiscardHandler)} }

func newKey(i int64) string { return strconv.FormatInt(i, 10) }

// writeAll shares b.N writes among some writers.
func writeAll(b *testing.B, d *db.DB, writers int, key func(i int64) string) {
	config, value := must(d.Register("config")), make([]byte, 32)
	var next atomic.Int64
	var all sync.WaitGroup
	b.ReportAllocs()
	b.ResetTimer()
	for range writers {
		all.Go(func() {
			for i := next.Add(1); i <= int64(b.N); i = next.Add(1) {
				if _, err := config.Put(b.Context(), key(i), value); err != nil {
					assert.NoError(b, err)
					return
				}
			}
		})
	}
	all.Wait()
	b.StopTimer()
	b.ReportMetric(float64(b.N)/b.Elapsed().Seconds(), "writes/s")
}

func BenchmarkDurableWrite(b *testing.B) {
	for _, writers := range []int{1, 64} {
		b.Run(fmt.Sprintf("writers=%d", writers), func(b *testing.B) {
			d := open(b, b.TempDir(), alone())
			writeAll(b, d, writers, newKey)
			b.ReportMetric(float64(b.N)/float64(d.Status().Traffic.LogSyncs), "writes/sync")
		})
	}
}

// Scattered writes to a large database read and rewrite the most pages for each write.
func BenchmarkDurableOverwrite(b *testing.B) {
	const cells = 500_000
	d := open(b, b.TempDir(), alone())
	config, value := must(d.Register("config")), make([]byte, 32)
	for first := int64(0); first < cells; first += 1000 {
		var writes []db.Write
		for i := range int64(1000) {
			writes = append(writes, db.Put(config, newKey(first+i), value))
		}
		must(d.WriteAll(b.Context(), writes...))
	}
	compacted(b, d)
	b.Run("writers=64", func(b *testing.B) {
		writeAll(b, d, 64, func(i int64) string { return newKey(i * 7919 % cells) })
	})
}

func BenchmarkMemoryWrite(b *testing.B) {
	options, config := alone(), db.DefaultConfig()
	config.Shards, options.Config = 1, &config
	writeAll(b, openInMemory(b, options), 1, newKey)
}

func BenchmarkAddToSet(b *testing.B) {
	for _, elements := range []int{0, 1_000_000} {
		for _, place := range []string{"disk", "memory"} {
			var d *db.DB
			if place == "disk" {
				d = open(b, b.TempDir(), alone())
			} else {
				d = openInMemory(b, alone())
			}
			set := groups(b, d)
			growSet(b, set, "0", elements)
			compacted(b, d)
			i := 0 // goes on across -count, so that an empty set is always a new one
			b.Run(fmt.Sprintf("%s/elements=%d", place, elements), func(b *testing.B) {
				for ; b.Loop(); i++ {
					key := "0"
					if elements == 0 {
						key = strconv.Itoa(i)
					}
					must(set.Add(b.Context(), key, fmt.Sprintf("%09d+", i*7919%1_000_000)))
				}
			})
			assert.NoError(b, d.Close())
		}
	}
}
