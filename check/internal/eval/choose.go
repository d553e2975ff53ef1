package eval

import (
	"container/heap"
	"iter"
	"slices"

	"github.com/tidemark-project/tidemark/check/internal/syntax"
	"github.com/tidemark-project/tidemark/check/internal/value"
)

// choose tries the members in the order of value.Compare, and takes the first that fits.
func (c *compiler) choose(e *syntax.Expr, en env) code {
	if set := e.Bounds[0].Set; set != nil {
		if head, inner := c.head(set, en); c.standard(head, inner) == "SUBSET" {
			return c.chooseSubset(e, en, c.operand(head.Args[0], inner))
		}
	}
	l, inner := c.loop(e, en)
	bound, fits := l[0], c.test(e.Args[0], inner)
	if e.Args[0].Is("TRUE") && bound.parts == nil {
		return func(m *Machine) value.Value {
			members := bound.members(m)
			if len(members) == 0 {
				return failChoose(e)
			}
			return slices.MinFunc(members, m.compare)
		}
	}
	return func(m *Machine) value.Value {
		v := m.least(bound.members(m), func(v value.Value) bool {
			bound.bind(m, v)
			return fits(m)
		})
		if v.IsZero() {
			return failChoose(e)
		}
		return v
	}
}

// chooseSubset is CHOOSE over SUBSET S, without listing the subsets that it never tries.
func (c *compiler) chooseSubset(e *syntax.Expr, en env, set operand) code {
	p, inner := c.pattern(e.Bounds, en)
	fits := c.test(e.Args[0], inner)
	return func(m *Machine) value.Value {
		members := set.set(m).Sorted()
		for size := range len(members) + 1 {
			for subset := range subsetsOfSize(members, size) {
				p.bind(m, subset)
				if fits(m) {
					return subset
				}
			}
		}
		return failChoose(e)
	}
}

func failChoose(e *syntax.Expr) value.Value {
	syntax.Fail(e.Pos, "nothing satisfies this CHOOSE")
	return value.Value{}
}

// subsetsOfSize yields the subsets in the lexicographic order of the members given.
func subsetsOfSize(members []value.Value, size int) iter.Seq[value.Value] {
	return func(yield func(value.Value) bool) {
		var extend func(chosen, rest []value.Value) bool
		extend = func(chosen, rest []value.Value) bool {
			missing := size - len(chosen)
			if missing == 0 {
				return yield(value.Set(chosen...))
			}
			for i := 0; i+missing <= len(rest); i++ {
				if !extend(append(chosen, rest[i]), rest[i+1:]) {
					return false
				}
			}
			return true
		}
		extend(nil, members)
	}
}

// allIntegers reports whether a set has members, all of them integers. Integers
// lie together in a set's own order, so its two ends decide.
func allIntegers(members []value.Value) bool {
	return len(members) > 0 && members[0].IsInt() && members[len(members)-1].IsInt()
}

// compare is value.Compare for loops that the context must be able to end.
func (m *Machine) compare(a, b value.Value) int {
	m.poll()
	return value.Compare(a, b)
}

// maxSorted is the size up to which least sorts a set. A larger one goes on a
// heap, which orders no more of it than is tried.
const maxSorted = 256

// least tries a set's members in order, and returns the first that fits, or the zero value.
func (m *Machine) least(members []value.Value, fits func(value.Value) bool) value.Value {
	if len(members) <= maxSorted || allIntegers(members) {
		sorted := m.inOrder(members)
		if i := slices.IndexFunc(sorted, fits); i >= 0 {
			return sorted[i]
		}
		return value.Value{}
	}
	untried := &valueHeap{m, slices.Clone(members)}
	for heap.Init(untried); untried.Len() > 0; heap.Pop(untried) {
		if fits(untried.values[0]) {
			return untried.values[0]
		}
	}
	return value.Value{}
}

// valueHeap is a heap.Interface that only shrinks, and whose top is read in place.
type valueHeap struct {
	machine *Machine
	values  []value.Value
}

func (h *valueHeap) Len() int           { return len(h.values) }
func (h *valueHeap) Less(i, j int) bool { return h.machine.compare(h.values[i], h.values[j]) < 0 }
func (h *valueHeap) Swap(i, j int)      { h.values[i], h.values[j] = h.values[j], h.values[i] }
func (h *valueHeap) Push(any)           { panic("a valueHeap never grows") }

func (h *valueHeap) Pop() any {
	h.values = h.values[:len(h.values)-1]
	return nil
}

// inOrder returns a set's members in the order of value.Compare. Sorting is
// costly and sets recur, so the machine caches the result.
func (m *Machine) inOrder(members []value.Value) []value.Value {
	if len(members) < 2 || allIntegers(members) {
		return members
	}
	key := value.Fingerprint(members)
	sorted, found := m.orders.get(key)
	if !found {
		sorted = slices.Clone(members)
		slices.SortFunc(sorted, m.compare)
		m.orders.put(key, sorted)
	}
	return sorted
}
