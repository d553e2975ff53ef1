package cell

import (
	"encoding/binary"
	"fmt"
	"math/big"
	"strconv"

	"github.com/tidemark-project/tidemark/impl/convergence/frontier"
	"github.com/tidemark-project/tidemark/impl/platform/codec"
)

var counterType = descriptor{
	name:    "counter",
	removes: func(Change) bool { return false },
	prepare: prepareCounter,
	texts: func(elements []Element) ([]string, error) {
		sum, err := CounterValue(elements)
		return []string{strconv.FormatInt(sum, 10)}, err
	},
}

// Increment adds delta, which may be negative, to a counter.
func Increment(id ID, delta int64) Change { return Change{Cell: id, Type: Counter, delta: delta} }

// runningTotal is the sum of an origin's increments to a counter, up to its operation seq.
type runningTotal struct {
	seq   uint64
	total int64
}

// prepareCounter puts the origin's new running total in the element named after it.
// That needs no context: it replaces only the origin's own last total.
func prepareCounter(p preparation) ([]Effect, frontier.Vector, error) {
	w, c := p.writer, p.change
	element := string(p.dot.Origin[:])
	last, unfolded := w.unfolded[c.Cell]
	if !unfolded {
		entries, err := p.cells.Entries(c.Cell, element)
		if err != nil {
			return nil, nil, err
		}
		last.total, err = CounterValue([]Element{{Entries: entries}})
		if err != nil {
			return nil, nil, err
		}
	}
	total := last.total + c.delta
	if (total > last.total) != (c.delta > 0) {
		return nil, nil, ErrOverflow
	}
	if w.unfolded == nil {
		w.unfolded = map[ID]runningTotal{}
	}
	w.unfolded[c.Cell] = runningTotal{p.dot.Seq, total}
	return []Effect{{Element: element, Put: true, Value: encodeTotal(total)}}, nil, nil
}

func encodeTotal(total int64) []byte { return binary.AppendVarint(nil, total) }

// CounterValue returns the sum of every origin's total.
func CounterValue(elements []Element) (int64, error) {
	var sum, term big.Int // a partial sum may overflow where the whole does not
	for _, element := range elements {
		for _, entry := range element.Entries {
			total, size := binary.Varint(entry.Value)
			if size <= 0 {
				return 0, fmt.Errorf("%w: a counter's total is no integer", codec.ErrMalformed)
			}
			sum.Add(&sum, term.SetInt64(total))
		}
	}
	if !sum.IsInt64() {
		return 0, fmt.Errorf("%w: its value is %s", ErrOverflow, sum.String())
	}
	return sum.Int64(), nil
}
