package convergence

import (
	"math/rand/v2"

	"github.com/tidemark-project/tidemark/impl/db"
	"github.com/tidemark-project/tidemark/linearizability"
)

// The workload has a table of each type, named after it. All that it does with one follows from the
// type's Named and Holds.

// registrySets is a table in the registry, where retention truncates what others still lack.
var registrySets = db.TableInfo{Name: "sessions", Type: db.SetType, Registry: true}

func durableTables() (tables []db.TableInfo) {
	for _, kind := range db.TableTypes() {
		tables = append(tables, db.TableInfo{Name: kind.String(), Type: kind})
	}
	return tables
}

// randomWrite may use unique, a text that no other write has.
func randomWrite(kind db.TableType, random *rand.Rand, unique string) linearizability.Op {
	if kind.Holds() == db.HoldsNothing {
		return linearizability.Op{
			Kind:     pick(random, []linearizability.Kind{linearizability.Add, linearizability.Add, linearizability.Remove}),
			Elements: pick(random, [][]string{{"x"}, {"y"}, {"z"}, {"x", "y"}, {"y", "z"}}),
		}
	}
	if kind.Holds() == db.HoldsTotal {
		// The deltas are large, so that a sum tells which increments it holds.
		return linearizability.Op{Kind: linearizability.Increment, Delta: new(random.Int64N(1e6) - 2e5)}
	}
	op := linearizability.Op{Kind: linearizability.Put, Value: &unique}
	if random.IntN(5) == 0 {
		op = linearizability.Op{Kind: linearizability.Delete}
	}
	if kind.Named() {
		op.Field = new(pick(random, []string{"f", "f", "g"}))
	}
	return op
}

// editOf returns what a write other than an increment puts and removes.
func editOf(op *linearizability.Op) (put map[string][]byte, remove []string) {
	names := op.Elements
	if op.Field != nil {
		names = []string{*op.Field}
	} else if names == nil {
		names = []string{""}
	}
	if op.Kind == linearizability.Remove || op.Kind == linearizability.Delete {
		return nil, names
	}
	put = map[string][]byte{}
	for _, name := range names {
		put[name] = nil
		if op.Value != nil {
			put[name] = []byte(*op.Value)
		}
	}
	return put, nil
}

// setResult fills in a read with the cell that it returned.
func setResult(op *linearizability.Op, kind db.TableType, c db.Cell) {
	names, siblings := []string{}, map[string][]string{}
	for _, element := range c.Elements {
		names = append(names, element.Name)
		for _, value := range element.Siblings {
			siblings[element.Name] = append(siblings[element.Name], string(value))
		}
	}
	switch {
	case kind.Holds() == db.HoldsTotal:
		op.Count = &c.Total
	case kind.Holds() == db.HoldsNothing:
		op.Elements = names
	case kind.Named():
		op.Fields = siblings
	default:
		op.Siblings = append([]string{}, siblings[""]...)
	}
}
