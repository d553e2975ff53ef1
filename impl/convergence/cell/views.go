package cell

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"math/big"
	"slices"
	"time"

	"github.com/tidemark-project/tidemark/impl/convergence/hlc"
	"github.com/tidemark-project/tidemark/impl/platform/codec"
)

// Type is how a table's cells are written and read.
type Type uint8

// The table types. Their numbers are stored.
const (
	// Set is an add-wins set: a remove undoes only the adds that it saw.
	Set Type = 1 + iota
	// Register has one element, and keeps all concurrently written values.
	Register
	// Counter has one element per origin, holding that origin's running total.
	Counter
)

var typeNames = map[Type]string{Set: "set", Register: "register", Counter: "counter"}

func (t Type) String() string { return typeNames[t] }

// ParseType returns the type with this name.
func ParseType(name string) (Type, error) {
	for t, known := range typeNames {
		if name == known {
			return t, nil
		}
	}
	return 0, fmt.Errorf("unknown table type %q; the types are set, register and counter", name)
}

// EditSet adds and removes elements of a set in one operation. An element in
// both lists is added.
func EditSet(id ID, add, remove []string) Change {
	effects := make([]Effect, 0, len(add)+len(remove))
	for _, element := range remove {
		effects = append(effects, Effect{Element: element})
	}
	for _, element := range add {
		effects = append(effects, Effect{Element: element, Put: true})
	}
	return Change{Cell: id, Type: Set, effects: lastPerElement(effects)}
}

// SetValue returns a set's members, sorted.
func SetValue(elements []Element) []string {
	members := make([]string, len(elements))
	for i, element := range elements {
		members[i] = element.Name
	}
	return members
}

// PutRegister replaces the values of a register that the writer can see.
func PutRegister(id ID, value []byte) Change {
	return Change{Cell: id, Type: Register, effects: []Effect{{Put: true, Value: value}}}
}

// ClearRegister removes the values of a register that the writer can see.
func ClearRegister(id ID) Change { return Change{Cell: id, Type: Register, effects: []Effect{{}}} }

const stampSize = 8

// stamped prefixes a register's value with its writer's wall time, which picks
// the last writer. Only concurrent values are ever compared, so the stamp need
// not respect causality, and no other write's clock can distort it.
func stamped(effect Effect, wall time.Time) []Effect {
	if effect.Put {
		value := binary.BigEndian.AppendUint64(make([]byte, 0, stampSize+len(effect.Value)), uint64(hlc.Precisely(wall)))
		effect.Value = append(value, effect.Value...)
	}
	return []Effect{effect}
}

// RegisterValue returns a register's concurrent values in timestamp order, so
// the last writer's comes last. Origins break ties.
func RegisterValue(elements []Element) ([][]byte, error) {
	var values [][]byte
	for _, element := range elements {
		for _, entry := range element.Entries {
			if len(entry.Value) < stampSize {
				return nil, fmt.Errorf("%w: a register's value has no timestamp", codec.ErrMalformed)
			}
			values = append(values, entry.Value)
		}
	}
	slices.SortStableFunc(values, func(a, b []byte) int { return bytes.Compare(a[:stampSize], b[:stampSize]) })
	for i := range values {
		values[i] = values[i][stampSize:]
	}
	return values, nil
}

// Increment adds delta, which may be negative, to a counter.
func Increment(id ID, delta int64) Change { return Change{Cell: id, Type: Counter, delta: delta} }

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
