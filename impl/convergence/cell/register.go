package cell

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"slices"
	"time"

	"github.com/tidemark-project/tidemark/impl/convergence/frontier"
	"github.com/tidemark-project/tidemark/impl/convergence/hlc"
	"github.com/tidemark-project/tidemark/impl/platform/codec"
)

var registerType = descriptor{
	name:    "register",
	removes: func(Change) bool { return true }, // a put replaces the values that its writer can see
	prepare: prepareRegister,
	texts: func(elements []Element) (texts []string, err error) {
		values, err := RegisterValue(elements)
		for _, value := range values {
			texts = append(texts, string(value))
		}
		return texts, err
	},
}

// PutRegister replaces the values of a register that the writer can see.
func PutRegister(id ID, value []byte) Change {
	return Change{Cell: id, Type: Register, effects: []Effect{{Put: true, Value: value}}}
}

// ClearRegister removes the values of a register that the writer can see.
func ClearRegister(id ID) Change { return Change{Cell: id, Type: Register, effects: []Effect{{}}} }

func prepareRegister(p preparation) ([]Effect, frontier.Vector, error) {
	context, err := p.observeSoleElement(nil)
	return stamped(p.change.effects[0], p.wall), context, err
}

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
