package search

import (
	"cmp"
	"slices"

	"github.com/tidemark-project/tidemark/check/internal/eval"
	"github.com/tidemark-project/tidemark/check/internal/syntax"
)

const maxGoals = 10_000

// condition is a Boolean combination of atoms, read from the marks of an edge.
type condition func(marks string) bool

// formula is a temporal formula with every negation pushed into its conditions.
type formula struct {
	op    eval.Connective
	args  []*formula
	holds condition // if op is Atomic
	pos   syntax.Pos
}

// goal is a shape of behaviour that the graph can be searched for directly:
// the conjunction of all its fields. A formula is a disjunction of goals.
type goal struct {
	now     []condition    // on the first step
	always  []condition    // []c
	finally []condition    // <>[]c
	often   []condition    // []<>c
	strong  [][2]condition // []<>enabled => []<>taken
	later   *goal          // <>later
}

var duals = map[eval.Connective]eval.Connective{
	eval.And: eval.Or, eval.Or: eval.And, eval.Always: eval.Eventually, eval.Eventually: eval.Always,
}

// normalize returns f, or its negation, numbering the atoms as it meets them.
func (b *behaviours) normalize(f *eval.Formula, negate bool) *formula {
	of := func(op eval.Connective, args ...*formula) *formula {
		if negate {
			op = duals[op]
		}
		return join(op, f.Pos, args)
	}
	switch f.Op {
	case eval.Atomic:
		return literal(b.number(f.Atom, -1), !negate)
	case eval.Not:
		return b.normalize(f.Args[0], !negate)
	case eval.Weak, eval.Strong:
		enabled := b.number(f.Args[0].Atom, -1)
		disabled, taken := literal(enabled, negate), literal(b.number(f.Args[1].Atom, enabled), !negate)
		if f.Op == eval.Weak {
			return of(eval.Always, of(eval.Eventually, of(eval.Or, disabled, taken)))
		}
		if negate {
			return of(eval.Or, of(eval.Eventually, of(eval.Always, disabled)), of(eval.Always, of(eval.Eventually, taken)))
		}
		return &formula{op: eval.Strong, args: []*formula{literal(enabled, true), taken}, pos: f.Pos}
	}
	args := make([]*formula, len(f.Args))
	for i, arg := range f.Args {
		args[i] = b.normalize(arg, negate)
	}
	return of(f.Op, args...)
}

func literal(atom int, want bool) *formula {
	return &formula{holds: func(marks string) bool { return marked(marks, atom) == want }}
}

// join applies a connective. A Boolean one on conditions makes a condition.
func join(op eval.Connective, pos syntax.Pos, args []*formula) *formula {
	if (op != eval.And && op != eval.Or) || slices.ContainsFunc(args, func(f *formula) bool { return f.op != eval.Atomic }) {
		return &formula{op: op, args: args, pos: pos}
	}
	decisive := op == eval.Or
	return &formula{holds: func(marks string) bool {
		return slices.ContainsFunc(args, func(f *formula) bool { return f.holds(marks) == decisive }) == decisive
	}}
}

// goals returns the ways to satisfy f.
func (f *formula) goals() []goal {
	switch f.op {
	case eval.Atomic:
		return []goal{{now: []condition{f.holds}}}
	case eval.And:
		return f.allOf((*formula).goals)
	case eval.Or:
		return f.anyOf((*formula).goals)
	case eval.Always:
		return f.args[0].always()
	case eval.Strong:
		return []goal{{strong: [][2]condition{{f.args[0].holds, f.args[1].holds}}}}
	}
	goals := f.args[0].goals()
	for i, g := range goals {
		if g.now == nil && g.later == nil {
			goals[i].always, goals[i].finally = nil, slices.Concat(g.always, g.finally)
		} else {
			goals[i] = goal{later: &g}
		}
	}
	return goals
}

// always returns the ways to satisfy []f.
func (f *formula) always() []goal {
	switch {
	case f.op == eval.Atomic:
		return []goal{{always: []condition{f.holds}}}
	case f.op == eval.And:
		return f.allOf((*formula).always)
	case f.op == eval.Eventually:
		return f.args[0].often()
	case f.op == eval.Or && len(f.args) == 1:
		return f.args[0].always()
	case f.op == eval.Or:
		syntax.Refuse(f.pos, unsupportedShape)
	}
	return f.goals()
}

// often returns the ways to satisfy []<>f.
func (f *formula) often() []goal {
	switch f.op {
	case eval.Atomic:
		return []goal{{often: []condition{f.holds}}}
	case eval.Or:
		return f.anyOf((*formula).often)
	case eval.Eventually:
		return f.args[0].often()
	case eval.And:
		syntax.Refuse(f.pos, unsupportedShape)
	}
	return join(eval.Eventually, f.pos, []*formula{f}).goals()
}

const unsupportedShape = "a temporal formula of this shape"

func (f *formula) anyOf(ways func(*formula) []goal) (goals []goal) {
	for _, arg := range f.args {
		goals = append(goals, ways(arg)...)
	}
	return goals
}

func (f *formula) allOf(ways func(*formula) []goal) []goal {
	goals := []goal{{}}
	for _, arg := range f.args {
		var both []goal
		for _, h := range ways(arg) {
			for _, g := range goals {
				both = f.limited(append(both, f.both(g, h)...))
			}
		}
		goals = both
	}
	return goals
}

func (f *formula) limited(goals []goal) []goal {
	if len(goals) > maxGoals {
		syntax.Refuse(f.pos, "a temporal formula with this many cases")
	}
	return goals
}

// both returns the ways to satisfy two goals.
func (f *formula) both(g, h goal) (goals []goal) {
	merged := g.merge(h)
	if g.later == nil || h.later == nil {
		return []goal{merged}
	}
	// Of two things that happen later, either may come first.
	for _, order := range append(f.both(*g.later, goal{later: h.later}), f.both(*h.later, goal{later: g.later})...) {
		merged.later = &order
		goals = append(goals, merged)
	}
	return f.limited(goals)
}

// merge conjoins two goals of which at most one has a later part.
func (g goal) merge(h goal) goal {
	return goal{
		now: slices.Concat(g.now, h.now), always: slices.Concat(g.always, h.always),
		finally: slices.Concat(g.finally, h.finally), often: slices.Concat(g.often, h.often),
		strong: slices.Concat(g.strong, h.strong), later: cmp.Or(g.later, h.later),
	}
}
