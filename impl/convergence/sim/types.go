package sim

import (
	"slices"
	"strconv"
	"strings"

	"github.com/tidemark-project/tidemark/impl/convergence/cell"
)

// shape is the part of a type's definition that decides how it is written, and what it then holds.
type shape struct {
	named bool
	holds cell.Content
}

func shapeOf(t cell.Type) shape { return shape{t.Named(), t.Holds()} }

// rules is what the simulator knows about each shape, and so about any type. The values are
// worked out here from the writes alone, independently of package cell.
var rules = map[shape]rule{
	{named: true, holds: cell.Nothing}: {
		change:  setChange,
		value:   setValue,
		example: "add x",
	},
	{holds: cell.Bytes}: {
		change:    registerChange,
		value:     registerValue,
		example:   "put x",
		registers: func(writes []*write) map[string][]*write { return map[string][]*write{"": writes} },
	},
	{holds: cell.Total}: {
		change:  func(w *write, id cell.ID) cell.Change { return cell.Add(w.kind, id, w.delta) },
		value:   counterValue,
		example: "increment 1",
	},
	{named: true, holds: cell.Bytes}: {
		change:    mapChange,
		value:     mapValue,
		example:   "fields f:x",
		registers: fieldsOf,
	},
}

type rule struct {
	// change is what a client hands the node for a write.
	change func(w *write, id cell.ID) cell.Change
	// value is the oracle: a cell's sorted value after exactly these writes to it.
	value func(writes []*write) []string
	// example is a command that writes to such a table.
	example string
	// registers, if a cell has any, returns the writes to each, by the prefix of its values in a read.
	// The last value with that prefix is the one that was written last.
	registers func(writes []*write) map[string][]*write
}

func setChange(w *write, id cell.ID) cell.Change {
	change := cell.EditSet(id, w.add, w.remove)
	change.Type = w.kind
	return change
}

// setValue has each element with an add that no remove of that element saw.
func setValue(writes []*write) (elements []string) {
	for _, w := range writes {
		for _, added := range w.add {
			undoes := func(later *write) bool { return slices.Contains(later.remove, added) && later.saw(w) }
			if !slices.ContainsFunc(writes, undoes) {
				elements = append(elements, added)
			}
		}
	}
	slices.Sort(elements)
	return slices.Compact(elements)
}

func registerChange(w *write, id cell.ID) cell.Change {
	effect := cell.Effect{Put: len(w.add) > 0, Value: []byte(strings.Join(w.add, ""))}
	return cell.Edit(w.kind, id, []cell.Effect{effect})
}

// siblings returns the puts among a register's writes that none of them saw.
func siblings(writes []*write) []*write {
	return slices.DeleteFunc(slices.Clone(writes), func(w *write) bool {
		return len(w.add) == 0 || slices.ContainsFunc(writes, func(later *write) bool { return later.saw(w) })
	})
}

func registerValue(writes []*write) (values []string) {
	for _, put := range siblings(writes) {
		values = append(values, put.add[0])
	}
	slices.Sort(values)
	return values
}

func counterValue(writes []*write) []string {
	var sum int64
	for _, w := range writes {
		sum += w.delta
	}
	return []string{strconv.FormatInt(sum, 10)}
}

func mapChange(w *write, id cell.ID) cell.Change {
	var effects []cell.Effect
	for _, field := range w.remove {
		effects = append(effects, cell.Effect{Element: field})
	}
	for _, put := range w.add {
		field, value, _ := strings.Cut(put, ":")
		effects = append(effects, cell.Effect{Element: field, Put: true, Value: []byte(value)})
	}
	return cell.Edit(w.kind, id, effects)
}

// fieldsOf treats each field of a map as a register, whose values are FIELD:VALUE.
func fieldsOf(writes []*write) map[string][]*write {
	registers := map[string][]*write{}
	for _, w := range writes {
		for _, text := range slices.Concat(w.add, w.remove) {
			field, _, isPut := strings.Cut(text, ":")
			toField := *w
			toField.add = nil
			if isPut {
				toField.add = []string{text}
			}
			registers[field+":"] = append(registers[field+":"], &toField)
		}
	}
	return registers
}

func mapValue(writes []*write) (values []string) {
	for _, toField := range fieldsOf(writes) {
		values = append(values, registerValue(toField)...)
	}
	slices.Sort(values)
	return values
}
