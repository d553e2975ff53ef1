package db_test

import (
	"context"
	"flag"
	"os"
	"path/filepath"
	"runtime"
	"runtime/metrics"
	"runtime/pprof"
	"slices"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tidemark-project/tidemark/impl/db"
)

// Each TestScale test is one row of "make scale", which runs it with -full. Without that flag it runs
// at a small size, and holds only what counts and bytes can show, since the machine may be busy.

var full = flag.Bool("full", false, "run the TestScale tests at full size, with the default configuration")

func sized(short, long int) int {
	if *full {
		return long
	}
	return short
}

func scaled(name string, others ...*db.DB) db.Options {
	options := member(name, others...)
	if *full {
		options.Config = nil
	}
	return options
}

// fill makes count writes, from enough writers to share the syncs.
func fill(t *testing.T, count int, write func(i int) (db.Receipt, error)) {
	var next atomic.Int64
	var writers sync.WaitGroup
	for range 512 {
		writers.Go(func() {
			for i := int(next.Add(1)); i <= count && !t.Failed(); i = int(next.Add(1)) {
				if _, err := write(i); err != nil {
					assert.NoError(t, err)
				}
			}
		})
	}
	writers.Wait()
	require.False(t, t.Failed())
}

func countKeys(t *testing.T, set *db.Set) (count int) {
	for _, err := range set.Keys(t.Context(), "") {
		require.NoError(t, err)
		count++
	}
	return count
}

// inBackground repeats a call until the function that it returns is called.
func inBackground(t *testing.T, every time.Duration, call func()) (stop func()) {
	ctx, cancel := context.WithCancel(t.Context())
	var running sync.WaitGroup
	running.Go(func() {
		for ; ctx.Err() == nil; time.Sleep(every) {
			call()
		}
	})
	stop = func() { cancel(); running.Wait() }
	t.Cleanup(stop)
	return stop
}

func since(t time.Time) time.Duration { return time.Since(t).Round(100 * time.Millisecond) }

// holdTime checks a limit on time, in a full run only.
func holdTime(t *testing.T, what string, took, limit time.Duration) {
	t.Helper()
	if *full {
		assert.LessOrEqual(t, took, limit, what)
	}
}

// cpuTime returns the user and system time that the process has used.
func cpuTime(t *testing.T) time.Duration {
	var usage syscall.Rusage
	require.NoError(t, syscall.Getrusage(syscall.RUSAGE_SELF, &usage))
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}

// percentile sorts the samples, and returns the one that so many in a hundred do not exceed.
func percentile[T time.Duration | float64 | uint64](samples []T, percent int) T {
	slices.Sort(samples)
	return samples[(len(samples)-1)*percent/100]
}

const mebibyte = 1 << 20

func readMetric(name string) metrics.Value {
	sample := []metrics.Sample{{Name: name}}
	metrics.Read(sample)
	return sample[0].Value
}

// limitHeap watches the heap of the whole process, garbage included, until the function that it returns
// checks the peak against a limit. It leaves a heap profile from near the peak among the test's
// artifacts, which shows what was live at the last collection before it.
func limitHeap(t *testing.T, limit uint64) (check func()) {
	runtime.GC()
	profile := filepath.Join(t.ArtifactDir(), "heap.prof")
	var peak, profiledAt uint64
	sample := func() {
		peak = max(peak, readMetric("/memory/classes/heap/objects:bytes").Uint64())
		if peak > profiledAt+profiledAt/10 {
			profiledAt = peak
			file := must(os.Create(profile))
			assert.NoError(t, pprof.WriteHeapProfile(file))
			assert.NoError(t, file.Close())
		}
	}
	stop := inBackground(t, 2*time.Millisecond, sample)
	return func() {
		stop()
		sample()
		t.Logf("the heap peaked at %d MiB, garbage included; see go tool pprof %s", peak/mebibyte, profile)
		assert.Less(t, peak, limit, "the peak of the heap")
	}
}
