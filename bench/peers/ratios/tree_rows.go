package main

import (
	"fmt"
	"runtime"
	"slices"
	"time"

	"github.com/tidemark-project/tidemark/bench/internal/workload"
	"github.com/tidemark-project/tidemark/impl/mst"
)

var differences = []int{1, 100, 10_000}

func built[T tree](empty T, ops []int) T {
	empty.insert(ops)()
	return empty
}

func measureDiffs(s *settings) (rows []row, err error) {
	all := workload.Held(s.n, nil)
	ours, dolt := built(newOurs(nil), all), built(newDolt(), all)
	for _, shape := range []workload.Shape{workload.Scatter, workload.Tail} {
		for _, d := range differences {
			held := workload.Held(s.n, shape.Missing(s.n, d))
			costs, err := s.medians(s.diffs(ours.diff(held), d), s.diffs(dolt.diff(held), d))
			if err != nil {
				return nil, err
			}
			rows = append(rows, row{
				work: fmt.Sprintf("Diff, %s, d = %s", shape, count(d)),
				ours: duration(costs[0]), peer: "Dolt " + duration(costs[1]), ratio: costs[1] / costs[0],
			})
		}
	}
	return withMean("Diff", rows), nil
}

func (s *settings) diffs(diff func() int, d int) side {
	const diffTime = 200 * time.Millisecond
	return func() (float64, error) {
		start := time.Now()
		if found := diff(); found != d {
			return 0, fmt.Errorf("a diff found %d differences of %d", found, d)
		}
		// Choose the number of repeats beforehand: reading the clock after each would distort the fastest diffs.
		repeats := 1 + int(diffTime/max(time.Since(start), time.Microsecond))
		return s.time(func() {
			for range repeats {
				diff()
			}
		}) / float64(repeats), nil
	}
}

type contender struct {
	name  string
	empty func() tree
}

const (
	hashing = iota
	storing // ours, storing its pages too, as Dolt must in order to hash them
	withDolt
	withBluesky
)

var contenders = []contender{
	hashing:     {"Tidemark", func() tree { return newOurs(nil) }},
	storing:     {"Tidemark", func() tree { return newOurs(mst.MemPages{}) }},
	withDolt:    {"Dolt", func() tree { return newDolt() }},
	withBluesky: {"Bluesky", func() tree { return newBluesky() }},
}

func measureInserts(s *settings) ([]row, error) {
	all, heaps := workload.Held(s.n, nil), make([]float64, len(contenders))
	var sides []side
	for i, c := range contenders {
		sides = append(sides, func() (float64, error) {
			before, t := liveHeap(), c.empty()
			cost := s.time(t.insert(all))
			heaps[i] = (liveHeap() - before) / float64(s.n)
			runtime.KeepAlive(t)
			return cost, nil
		})
	}
	build, err := s.medians(sides...)
	if err != nil {
		return nil, err
	}
	rows := []row{insertRow("Build, with the root", build)}

	const perRound = 3000
	added := perRound * s.rounds
	for _, batch := range []int{1, 100} {
		for _, work := range []struct {
			name string
			ops  []int
		}{{"Append", workload.Tail.Missing(s.n+added, added)}, {"Scattered insert of", workload.Sample(s.n+added, added)}} {
			held := workload.Held(s.n+added, slices.Sorted(slices.Values(work.ops)))
			sides = nil
			for i, c := range contenders {
				if i == withDolt && batch > 1 && !slices.IsSorted(work.ops) {
					sides = append(sides, func() (float64, error) { return 0, nil }) // Dolt panics on this workload
				} else {
					sides = append(sides, s.inserts(built(c.empty(), held), work.ops, perRound, batch))
				}
			}
			costs, err := s.medians(sides...)
			if err != nil {
				return nil, err
			}
			rows = append(rows, insertRow(fmt.Sprintf("%s %d, with the root", work.name, batch), costs))
		}
	}
	heap := row{
		work: "Heap for an entry", ours: fmt.Sprintf("%.0f B (%.0f B)", heaps[hashing], heaps[storing]),
		peer: fmt.Sprintf("Dolt %.0f B", heaps[withDolt]), ratio: heaps[withDolt] / heaps[hashing],
	}
	return append(withMean("Build and insert", rows), heap.atLeast(1)), nil
}

// insertRow compares ours with the faster peer. A cost of 0 is a peer that cannot do the work.
func insertRow(work string, costs []float64) row {
	best := withBluesky
	if costs[withDolt] > 0 && costs[withDolt] < costs[best] {
		best = withDolt
	}
	return row{
		work: work, ours: fmt.Sprintf("%s (%s)", duration(costs[hashing]), duration(costs[storing])),
		peer: contenders[best].name + " " + duration(costs[best]), ratio: costs[best] / costs[hashing],
	}
}

// inserts returns a side that inserts the next perRound operations each time, and gives the mean
// time of a batch.
func (s *settings) inserts(t tree, ops []int, perRound, batch int) side {
	return func() (float64, error) {
		var batches []func()
		for chunk := range slices.Chunk(ops[:perRound], batch) {
			batches = append(batches, t.insert(chunk))
		}
		ops = ops[perRound:]
		return s.time(func() {
			for _, insert := range batches {
				insert()
			}
		}) / float64(len(batches)), nil
	}
}

func liveHeap() float64 {
	runtime.GC()
	runtime.GC() // a second time, since a sync.Pool's contents survive one collection
	var stats runtime.MemStats
	runtime.ReadMemStats(&stats)
	return float64(stats.HeapAlloc)
}
