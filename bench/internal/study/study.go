// Package study measures what it costs a replica that lacks d of n operations
// to find and fetch them, over n, d, the shape of what it lacks, and fan-out.
package study

import (
	"errors"
	"fmt"
	"math"
	"runtime"
	"slices"
	"syscall"
	"time"

	"github.com/tidemark-project/tidemark/bench/internal/workload"
	"github.com/tidemark-project/tidemark/impl/mst"
)

// Sweep is the set of cases to measure: every combination in which d fits.
type Sweep struct {
	Ns, Ds, Fanouts []int
	Shapes          []workload.Shape
	// MinTime is how much CPU time each measurement is repeated for.
	MinTime time.Duration
}

// Case is one point of a sweep.
type Case struct {
	Fanout int
	Shape  workload.Shape
	N, D   int
}

// ExpectedPages is the textbook cost of a diff: d log(n/d), to the base of the fan-out.
func (c Case) ExpectedPages() float64 {
	return float64(c.D) * math.Log(float64(c.N)/float64(c.D)) / math.Log(float64(c.Fanout))
}

// Counts are the costs that are the same on every machine. Bytes are the
// encoded messages of both directions, without any transport's framing.
type Counts struct {
	Pages, Bytes, RoundTrips int
	// Payload is how many of the bytes are the missing operations themselves.
	Payload int
}

// A Method is one way to reconcile.
type Method struct {
	Name string
	// Applies says whether to measure a case. The main fan-out is the default
	// if the sweep has it, or else the first.
	Applies func(c Case, mainFanout bool) bool
	// Prepare sets up a trial. Its own work is not timed.
	Prepare func(*Pair) (Trial, error)
}

// A Trial is the work to time. Run must fail unless it finds exactly what is missing.
type Trial struct {
	Run        func() (Counts, error)
	Repeatable bool // or else each Run needs a Prepare
}

// Result is the cost of one method in one case.
type Result struct {
	Method string
	Case
	Counts
	Iterations, Nanos, Allocs int
}

// Validate refuses a sweep that is malformed or empty.
func (s Sweep) Validate() error {
	for _, fanout := range s.Fanouts {
		if fanout == 0 {
			return errors.New("fan-out must not be 0")
		}
		if err := (mst.Options{Fanout: fanout}).Validate(); err != nil {
			return err
		}
	}
	for _, size := range slices.Concat(s.Ns, s.Ds) {
		if size < 1 || size > maxEntries {
			return fmt.Errorf("n and d must be from 1 to %d, not %d", maxEntries, size)
		}
	}
	if len(s.Fanouts) == 0 || len(s.Ns) == 0 || len(s.cases(s.Fanouts[0], slices.Max(s.Ns))) == 0 {
		return fmt.Errorf("nothing to measure: d must be below n, and at most n/%d for one origin", workload.Origins)
	}
	return nil
}

// maxEntries is the largest tree allowed, which takes about 12 GB.
const maxEntries = 100_000_000

func (s Sweep) cases(fanout, n int) (cases []Case) {
	for _, shape := range s.Shapes {
		for _, d := range s.Ds {
			if shape.Fits(n, d) {
				cases = append(cases, Case{fanout, shape, n, d})
			}
		}
	}
	return cases
}

// MainFanout picks the fan-out at which every case is measured: the default if it is listed, or else
// the first.
func MainFanout(fanouts []int) int {
	return fanouts[max(slices.Index(fanouts, mst.DefaultFanout), 0)]
}

// Run measures a valid sweep and reports each result as it comes.
func (s Sweep) Run(methods []Method, report func(Result) error) error {
	for _, n := range s.Ns {
		for _, fanout := range s.Fanouts {
			if err := s.runTree(s.cases(fanout, n), methods, report); err != nil {
				return err
			}
		}
	}
	return nil
}

// runTree measures cases that share n and fan-out, and so their source.
func (s Sweep) runTree(cases []Case, methods []Method, report func(Result) error) error {
	if len(cases) == 0 {
		return nil
	}
	source, err := newSource(cases[0].N, cases[0].Fanout)
	if err != nil {
		return err
	}
	for _, c := range cases {
		pair, err := source.lagging(c)
		if err != nil {
			return err
		}
		for _, method := range methods {
			if !method.Applies(c, c.Fanout == MainFanout(s.Fanouts)) {
				continue
			}
			result, err := s.measure(method, pair)
			if err != nil {
				return fault{fmt.Errorf("%s: %w", result.name(), err)}
			}
			if err := report(result); err != nil {
				return err
			}
		}
	}
	return nil
}

func (s Sweep) measure(method Method, pair *Pair) (Result, error) {
	result := Result{Method: method.Name, Case: pair.Case}
	var elapsed time.Duration
	for end := CPUTime() + s.MinTime; result.Iterations == 0 || CPUTime() < end; {
		trial, err := method.Prepare(pair)
		if err != nil {
			return result, err
		}
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		start := CPUTime()
		// Batches double, because reading the clock takes as long as a small diff.
		for batch := 1; batch == 1 || (trial.Repeatable && CPUTime() < end); batch *= 2 {
			for range batch {
				result.Counts, err = trial.Run()
				if err != nil {
					return result, err
				}
			}
			result.Iterations += batch
		}
		elapsed += CPUTime() - start
		runtime.ReadMemStats(&after)
		result.Allocs += int(after.Mallocs - before.Mallocs)
	}
	result.Nanos, result.Allocs = int(elapsed)/result.Iterations, result.Allocs/result.Iterations
	return result, nil
}

// CPUTime returns the CPU time that this process has used. Unlike wall time, it barely depends on other load.
func CPUTime() time.Duration {
	var usage syscall.Rusage
	_ = syscall.Getrusage(syscall.RUSAGE_SELF, &usage) // it fails only on bad arguments
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}
