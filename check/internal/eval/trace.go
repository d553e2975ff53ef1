package eval

import (
	"github.com/tidemark-project/tidemark/check/internal/syntax"
	"github.com/tidemark-project/tidemark/check/internal/value"
)

// trace is what the traced code of an action records as it runs.
type trace struct {
	calls    []*tracedCall
	labeller *Labeller // if one is running the action

	passed, furthest int          // conjuncts on this path, and on the longest
	blamed           *syntax.Expr // the last on the longest path
}

type tracedCall struct {
	name     string
	args     []code // nil for an operator
	disjunct bool
}

// attempt wraps the code of the conjunct e so that, if asked, it records how far
// the action got. Machine.Explain blames the conjunct that ends the longest path.
func attempt(e *syntax.Expr, run test, how linking) test {
	if !how.blames {
		return run
	}
	return func(m *Machine) bool {
		t := &m.trace
		t.passed++
		if t.passed > t.furthest {
			t.furthest, t.blamed = t.passed, e
		}
		stop := run(m)
		t.passed--
		return stop
	}
}

// actionCall wraps the body of a named action, to put the call in the chain.
func (c *compiler) actionCall(e *syntax.Expr, en env, body *plan) *plan {
	s := c.resolve(e, en)
	if !body.assigns || s.decl == nil {
		return body
	}
	name, args := s.decl.Name.Text, make([]code, len(e.Args))
	for i, p := range s.params {
		if p.Arity == 0 {
			args[i] = c.value(e.Args[i], en)
		}
	}
	return &plan{kind: callPlan, name: name, parts: []*plan{body}, assigns: true, link: func(rest test, how linking) test {
		run := body.link(rest, how)
		if !how.calls {
			return run
		}
		call := &tracedCall{name, args, !how.conjoined}
		return func(m *Machine) bool {
			t := &m.trace
			if t.labeller.skips(name) {
				return false
			}
			t.calls = append(t.calls, call)
			stop := run(m)
			t.calls = t.calls[:len(t.calls)-1]
			return stop
		}
	}}
}

// chain evaluates the arguments of the calls that led to the finished state.
// It waits until then because an argument may be primed.
func (m *Machine) chain() []Call {
	chain := make([]Call, len(m.trace.calls))
	for i, call := range m.trace.calls {
		chain[i] = Call{Name: call.name, disjunct: call.disjunct}
		for _, arg := range call.args {
			chain[i].Args = append(chain[i].Args, m.valueIfAny(arg))
		}
	}
	return chain
}

// valueIfAny returns the zero value for an argument that has none. That is no
// fault of the action, which may never use it.
func (m *Machine) valueIfAny(arg code) (v value.Value) {
	if arg == nil {
		return v
	}
	before := *m
	var err error
	defer func() {
		if err != nil {
			before.tick = m.tick
			*m = before
		}
	}()
	defer syntax.Catch(&err)
	return arg(m)
}
