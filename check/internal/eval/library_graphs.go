package eval

import (
	"slices"

	"github.com/tidemark-project/tidemark/check/internal/value"
)

// graph is a record [node, edge], whose edges are pairs, or sets if it is undirected.
type graph struct {
	nodes      value.Value
	successors map[uint64][]value.Value // by the fingerprint of a node
}

func graphOperators(undirected bool) []builtin {
	operators := []builtin{
		unary("SimplePath", func(m *Machine, a operand) value.Value { return readGraph(m, a, undirected).simplePaths(m, a) }),
		higherOrder("AreConnectedIn", []int{0, 0, 0}, func(m *Machine, args []operand) value.Value {
			from, to, g := args[0].run(m), args[1].run(m), readGraph(m, args[2], undirected)
			return value.Bool(g.nodes.Contains(from) && g.reachable(m, from).Contains(to))
		}),
	}
	if undirected {
		operators = append(operators, unary("ConnectedComponents", connectedComponents))
	}
	return operators
}

func readGraph(m *Machine, a operand, undirected bool) graph {
	record := a.run(m)
	g := graph{a.as(value.KindSet, a.field(record, "node")), map[uint64][]value.Value{}}
	link := func(from, to value.Value) {
		if g.nodes.Contains(from) && g.nodes.Contains(to) {
			g.successors[from.Hash()] = append(g.successors[from.Hash()], to)
		}
	}
	for _, edge := range a.as(value.KindSet, a.field(record, "edge")).Elems() {
		switch ends := edge.Elems(); {
		case len(ends) != 2: // a loop, or no edge at all
		case undirected && edge.Kind() == value.KindSet:
			link(ends[0], ends[1])
			link(ends[1], ends[0])
		case !undirected && edge.IsSeq():
			link(ends[0], ends[1])
		}
	}
	return g
}

// reachable returns the set of nodes that a path from start can end in.
func (g graph) reachable(m *Machine, start value.Value) value.Value {
	found, seen := []value.Value{start}, map[uint64]bool{start.Hash(): true}
	for i := 0; i < len(found); i++ {
		m.poll()
		for _, next := range g.successors[found[i].Hash()] {
			if !seen[next.Hash()] {
				seen[next.Hash()] = true
				found = append(found, next)
			}
		}
	}
	return value.Set(found...)
}

func (g graph) simplePaths(m *Machine, a operand) value.Value {
	var paths []value.Value
	var extend func(path, candidates []value.Value)
	extend = func(path, candidates []value.Value) {
		for _, next := range candidates {
			m.poll()
			if slices.ContainsFunc(path, func(n value.Value) bool { return value.Equal(n, next) }) {
				continue
			}
			longer := append(slices.Clip(path), next)
			paths = append(paths, value.Seq(longer...))
			checkSize(a.expr.Pos, len(paths))
			extend(longer, g.successors[next.Hash()])
		}
	}
	extend(nil, g.nodes.Elems())
	return value.Set(paths...)
}

func connectedComponents(m *Machine, a operand) value.Value {
	g := readGraph(m, a, true)
	var components []value.Value
	for left := g.nodes; left.Len() > 0; {
		component := g.reachable(m, left.Elems()[0])
		components, left = append(components, component), value.Difference(left, component)
	}
	return value.Set(components...)
}
