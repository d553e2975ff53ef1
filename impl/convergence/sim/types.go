package sim

import (
	"slices"
	"strconv"

	"github.com/tidemark-project/tidemark/impl/convergence/cell"
)

// tableTypes is what the simulator knows about each type of table. The values are
// worked out here from the writes alone, independently of package cell.
var tableTypes = map[cell.Type]tableType{
	cell.Set: {
		change:  func(w *write, id cell.ID) cell.Change { return cell.EditSet(id, w.add, w.remove) },
		value:   setValue,
		example: "add x",
	},
	cell.Register: {
		change:        registerChange,
		value:         registerValue,
		example:       "put x",
		hasLastWriter: true,
	},
	cell.Counter: {
		change:  func(w *write, id cell.ID) cell.Change { return cell.Increment(id, w.delta) },
		value:   counterValue,
		example: "increment 1",
	},
}

type tableType struct {
	// change is what a client hands the node for a write.
	change func(w *write, id cell.ID) cell.Change
	// value is the oracle: a cell's sorted value after exactly these writes to it.
	value func(writes []*write) []string
	// example is a command that writes to such a table.
	example string
	// hasLastWriter says that a read ends with the value that was written last.
	hasLastWriter bool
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
	if len(w.add) == 0 {
		return cell.ClearRegister(id)
	}
	return cell.PutRegister(id, []byte(w.add[0]))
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
