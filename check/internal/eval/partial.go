package eval

import (
	"slices"

	"github.com/tidemark-project/tidemark/check/internal/syntax"
	"github.com/tidemark-project/tidemark/check/internal/value"
)

// Some parts of an action cannot be linked straight to the code that follows them,
// because they reuse their slots or change the current state. Such a part runs to
// its end first, and collects in Machine.partials each partly assigned state that
// it can reach. The rest of the action then resumes from each of those.

// collectPartial is the continuation of such a part: it saves the state reached, and asks for the next.
func collectPartial(m *Machine) bool {
	m.partials = append(m.partials, slices.Clone(m.next))
	return false
}

// collecting makes a plan of such a part. The part is given the state so far.
func collecting(e *syntax.Expr, assigns bool, part func(m *Machine, before State)) *plan {
	return conjunct(e, assigns, func(rest test, how linking) test {
		return func(m *Machine) bool {
			outer, before := m.partials, slices.Clone(m.next)
			m.partials = nil
			part(m, before)
			partials := m.partials
			m.partials = outer
			stop := m.tryEach(numbers(e.Pos, 1, len(partials)), how.move != nil, func(i int) bool { return m.resume(partials[i:i+1], rest) })
			copy(m.next, before)
			m.expire(stepLevel)
			return stop
		}
	})
}

func (m *Machine) resume(partials []State, rest test) bool {
	return slices.ContainsFunc(partials, func(s State) bool {
		m.poll()
		copy(m.next, s)
		m.expire(stepLevel)
		return rest(m)
	})
}

// everyAction compiles \A x \in S : A as a conjunction, one member at a time.
func (c *compiler) everyAction(e *syntax.Expr, en env) *plan {
	l, inner := c.loop(e, en)
	body := c.action(e.Args[0], inner)
	extend := body.link(collectPartial, linking{})
	all := l.until(false, func(m *Machine) bool {
		partials := m.partials
		m.partials = nil
		m.resume(partials, extend)
		return len(m.partials) > 0
	})
	return collecting(e, body.assigns, func(m *Machine, before State) {
		m.partials = []State{before}
		all(m)
	})
}

// recursiveAction compiles a call of a RECURSIVE operator, or a point of a defined
// function. It returns nil if that gives no variable a value, and so is only a guard.
func (c *compiler) recursiveAction(s *symbol, e *syntax.Expr, en env) *plan {
	assignments, target := c.assignments, callee{of: s, isAction: true}
	compileBody := func(body *syntax.Expr, inner env) code {
		return boolean(c.action(body, inner).link(collectPartial, linking{}))
	}
	var call code
	if e.Kind == syntax.Index {
		call = c.call(target, e, en, c.values(e.Args[1:], en), func(f *frame, en env) { c.defineFunction(f, en, compileBody) })
	} else {
		call = c.recursiveCall(target, e, en, compileBody)
	}
	// Inside a recursive action, the assignments may be in text that is not compiled yet.
	if c.assignments == assignments && !en.frame.withinAction() {
		return nil
	}
	return collecting(e, true, func(m *Machine, _ State) { call(m) })
}

// composition compiles A \cdot B: an A step and then a B step, as one.
func (c *compiler) composition(e *syntax.Expr, en env) *plan {
	if en.primed || en.enabling != nil {
		fail := refused(e.Pos, `\cdot in an initial predicate, or under the ENABLED of an instance`)
		return guard(e, func(m *Machine) bool { return fail(m).Bool() })
	}
	first := c.action(e.Args[0], en).link(collectPartial, linking{})
	second := c.action(e.Args[1], en).link(collectPartial, linking{})
	c.reads.add(reads{level: stepLevel, opaque: true})
	return collecting(e, true, func(m *Machine, before State) {
		clear(m.next)
		m.expire(stepLevel)
		first(m)
		middles, from := m.partials, m.cur
		m.partials = nil
		m.depth++ // so that begin notices a failure in here
		for _, middle := range middles {
			if i := slices.IndexFunc(middle[:len(from)], value.Value.IsZero); i >= 0 {
				syntax.Fail(e.Pos, "this action can end without giving %s a value", m.model.Variables[i])
			}
			m.cur = middle[:len(from)]
			m.expire(stateLevel)
			m.resume([]State{before}, second)
		}
		m.depth--
		m.cur = from
		m.expire(stateLevel)
	})
}

// composed compiles A \cdot B for its truth on a given step.
func (c *compiler) composed(e *syntax.Expr, en env) test {
	return c.composition(e, en).link(func(*Machine) bool { return true }, linking{})
}
