// Package workload is the history that every benchmark uses: operations in time
// order from five origins that take turns, with 32-byte keys and 64-byte bodies.
// An operation is known by its position, so no history has to be held in memory.
package workload

import (
	"encoding/binary"
	"fmt"
	"math/rand/v2"
	"slices"

	"github.com/tidemark-project/tidemark/impl/convergence/cell"
	"github.com/tidemark-project/tidemark/impl/convergence/frontier"
	"github.com/tidemark-project/tidemark/impl/convergence/hlc"
	"github.com/tidemark-project/tidemark/impl/convergence/oplog"
)

const (
	// Origins is the number of writers.
	Origins = 5
	// Table is the table that all operations write to.
	Table = "t"

	valueSize   = 52 // which makes a body of 64 bytes
	epochMillis = 1_700_000_000_000
	logicalBits = 16
)

// Millis returns the time of operation i. Operations are a millisecond apart.
func Millis(i int) uint64 { return epochMillis + uint64(i) }

// Key returns the key of operation i.
func Key(i int) oplog.Key {
	return oplog.Key{
		Time: hlc.Timestamp(Millis(i)) << logicalBits,
		Dot:  frontier.Dot{Origin: frontier.Origin{byte(1 + i%Origins)}, Seq: uint64(1 + i/Origins)},
	}
}

// Record returns operation i, which puts a value of its own in one of a thousand cells.
func Record(i int) oplog.Record {
	key := Key(i)
	value := binary.BigEndian.AppendUint64(make([]byte, 0, valueSize), uint64(i))[:valueSize]
	op := oplog.Operation{Time: key.Time, Update: cell.Update{
		Cell: cell.ID{Table: Table, Key: cells[i%len(cells)]}, Dot: key.Dot,
		Effects: []cell.Effect{{Put: true, Value: value}},
	}}
	return op.Encode()
}

var cells = func() (keys [1000]string) {
	for i := range keys {
		keys[i] = fmt.Sprintf("%03d", i)
	}
	return keys
}()

// Shape says which operations a lagging replica lacks.
type Shape string

const (
	// Tail is the latest operations: the replica was away.
	Tail Shape = "tail"
	// Origin is the latest operations of one origin: that writer was cut off.
	Origin Shape = "origin"
	// Scatter is a uniform sample. It leaves holes, so the replica holds later operations without applying them.
	Scatter Shape = "scatter"
)

// Shapes lists every shape.
var Shapes = []Shape{Tail, Origin, Scatter}

// ParseShape returns the shape with this name.
func ParseShape(name string) (Shape, error) {
	if !slices.Contains(Shapes, Shape(name)) {
		return "", fmt.Errorf("unknown shape %q: the shapes are %v", name, Shapes)
	}
	return Shape(name), nil
}

// Fits reports whether a replica can lack d of n operations in this shape.
func (s Shape) Fits(n, d int) bool {
	return 0 < d && d < n && (s != Origin || d <= n/Origins)
}

// Missing returns, in order, the d of n operations that the replica lacks. They must fit.
func (s Shape) Missing(n, d int) []int {
	missing := make([]int, d)
	switch s {
	case Tail:
		for i := range missing {
			missing[i] = n - d + i
		}
	case Origin:
		for i := range missing {
			missing[i] = n - 1 - (d-1-i)*Origins
		}
	case Scatter:
		missing = Sample(n, d)
		slices.Sort(missing)
	}
	return missing
}

// Sample returns d distinct numbers below n in random order, the same every time.
func Sample(n, d int) []int {
	random := rand.New(rand.NewPCG(uint64(n), uint64(d)))
	sample, taken := make([]int, 0, d), make(map[int]bool, d)
	for len(sample) < d {
		if i := random.IntN(n); !taken[i] {
			sample, taken[i] = append(sample, i), true
		}
	}
	return sample
}

// Held returns, in order, the operations below n that are not in the sorted list missing.
func Held(n int, missing []int) []int {
	held := make([]int, 0, n-len(missing))
	for i := range n {
		if len(missing) > 0 && missing[0] == i {
			missing = missing[1:]
		} else {
			held = append(held, i)
		}
	}
	return held
}
