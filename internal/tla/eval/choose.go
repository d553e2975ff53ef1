package eval

import (
	"iter"
	"slices"

	"github.com/tidemark-project/tidemark/internal/tla/syntax"
	"github.com/tidemark-project/tidemark/internal/tla/value"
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
			return slices.MinFunc(members, value.Compare)
		}
	}
	return func(m *Machine) value.Value {
		for _, v := range m.inOrder(bound.members(m)) {
			bound.bind(m, v)
			if fits(m) {
				return v
			}
		}
		return failChoose(e)
	}
}

// chooseSubset is CHOOSE over SUBSET S, without listing the subsets that it never tries.
func (c *compiler) chooseSubset(e *syntax.Expr, en env, set *operand) code {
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
		slices.SortFunc(sorted, value.Compare)
		m.orders.put(key, sorted)
	}
	return sorted
}
