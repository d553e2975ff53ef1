package eval

import (
	"slices"

	"github.com/tidemark-project/tidemark/check/internal/syntax"
	"github.com/tidemark-project/tidemark/check/internal/value"
)

// Connective is the outermost operator of a Formula.
type Connective uint8

// The connectives. The arguments of Weak and Strong are two atoms:
// ENABLED <<A>>_v and <<A>>_v.
const (
	Atomic Connective = iota
	Not
	And
	Or
	Always
	Eventually
	Weak
	Strong
)

// Formula is a temporal formula whose quantifiers have been expanded.
type Formula struct {
	Op   Connective
	Args []*Formula
	Atom *Atom
	Pos  syntax.Pos
}

// Atom is a predicate on a state or a step, with values for its parameters.
type Atom struct {
	Operator *Operator
	Args     []value.Value
	OnStep   bool
}

// Property is the part of a PROPERTY that no finite behaviour can decide.
type Property struct {
	Name    string
	Formula *Formula
}

// template is a temporal formula whose quantifiers are not yet expanded, since that needs the values of constants.
type template struct {
	op    Connective
	args  []*template
	loop  loop // makes And and Or quantifiers over their one argument
	pos   syntax.Pos
	holds test // this field and the next three are for an atom
	atom  *Operator
	level level
	boxed bool // it is [A]_v

	liveness bool // even if it is []P
}

type property struct {
	name string
	*template
}

// isTemporal reports whether e holds a temporal operator.
func (c *compiler) isTemporal(e *syntax.Expr, en env) bool {
	defer c.enter(e)()
	e, en = c.head(e, en)
	switch e.Kind {
	case syntax.Weak, syntax.Strong:
		return true
	case syntax.Unsupported:
		syntax.Refuse(e.Pos, e.Name)
	case syntax.Forall, syntax.Exists:
		_, en = c.pattern(e.Bounds, en)
	case syntax.And, syntax.Or, syntax.If:
	default:
		switch c.standard(e, en) {
		case "[]", "<>", "~>", "-+->":
			return true
		case "~", "=>", "<=>":
		default:
			return false
		}
	}
	return slices.ContainsFunc(e.Args, func(arg *syntax.Expr) bool { return c.isTemporal(arg, en) })
}

func (c *compiler) atom(e *syntax.Expr, compile func() test) *template {
	t := &template{pos: e.Pos}
	r := c.measure(func() { t.holds = compile() })
	t.atom = &Operator{Name: e.Text, Arity: len(r.binders), Pos: e.Pos, entry: entry{r.binders, c.slots}, run: boolean(t.holds)}
	t.level = r.level
	return t
}

func (c *compiler) temporal(e *syntax.Expr, en env) *template {
	defer c.enter(e)()
	if !c.isTemporal(e, en) {
		t := c.atom(e, func() test { return c.test(e, en) })
		head, _ := c.head(e, en)
		t.boxed = head.Kind == syntax.Square
		return t
	}
	e, en = c.head(e, en)
	of := func(op Connective, args ...*template) *template { return &template{op: op, args: args, pos: e.Pos} }
	switch e.Kind {
	case syntax.Weak, syntax.Strong:
		step := &syntax.Expr{Kind: syntax.Angle, Pos: e.Pos, Text: e.Text, Args: e.Args}
		return of(connectives[e.Kind],
			c.atom(e, func() test { return c.enabled(step, en) }), c.atom(e, func() test { return c.test(step, en) }))
	case syntax.Forall, syntax.Exists:
		t := of(connectives[e.Kind])
		if c.measure(func() { t.loop, en = c.loop(e, en) }).level != constantLevel {
			syntax.Refuse(e.Pos, "a temporal formula quantified over a set that is not constant")
		}
		t.args = []*template{c.temporal(e.Args[0], en)}
		return t
	}
	a := make([]*template, len(e.Args))
	for i, arg := range e.Args {
		a[i] = c.temporal(arg, en)
	}
	switch e.Kind {
	case syntax.And, syntax.Or:
		return of(connectives[e.Kind], a...)
	case syntax.If:
		return of(Or, of(And, a[0], a[1]), of(And, of(Not, a[0]), a[2]))
	}
	switch c.standard(e, en) {
	case "~":
		return of(Not, a...)
	case "[]":
		return of(Always, a...)
	case "<>":
		return of(Eventually, a...)
	case "=>":
		return of(Or, of(Not, a[0]), a[1])
	case "<=>":
		return of(Or, of(And, a...), of(Not, of(Or, a...)))
	case "~>":
		return of(Always, of(Or, of(Not, a[0]), of(Eventually, a[1])))
	}
	syntax.Refuse(e.Pos, e.Name)
	return nil
}

var connectives = map[syntax.Kind]Connective{
	syntax.And: And, syntax.Forall: And, syntax.Or: Or, syntax.Exists: Or, syntax.Weak: Weak, syntax.Strong: Strong,
}

// safety is the conjuncts of a property that are checked during the search.
type safety [3][]test

const (
	ofFirstState = iota
	ofEveryState
	ofEveryStep
)

// split moves the conjuncts P, []P and [][A]_v of t into s, and returns the
// rest, or nil.
func (t *template) split(s *safety) *template {
	always := t.op == Always && t.args[0].op == Atomic
	switch {
	case t.op == Atomic && t.level <= stateLevel:
		s[ofFirstState] = append(s[ofFirstState], t.holds)
	case t.op == Atomic:
		syntax.Fail(t.pos, "an action is not a property: write [][A]_v")
	case always && t.args[0].level <= stateLevel && t.liveness:
		return t
	case always && t.args[0].level <= stateLevel:
		s[ofEveryState] = append(s[ofEveryState], t.args[0].holds)
	case always && t.args[0].boxed:
		s[ofEveryStep] = append(s[ofEveryStep], t.args[0].holds)
	case t.op == And:
		return t.splitConjunction(s)
	default:
		return t
	}
	return nil
}

// keepAsLiveness stops split from making an invariant of any []P in t.
func (t *template) keepAsLiveness() {
	t.liveness = true
	for _, arg := range t.args {
		arg.keepAsLiveness()
	}
}

func (t *template) splitConjunction(s *safety) *template {
	var inner safety
	rest := &template{op: And, loop: t.loop, pos: t.pos}
	for _, arg := range t.args {
		if left := arg.split(&inner); left != nil {
			rest.args = append(rest.args, left)
		}
	}
	for kind, tests := range inner {
		if t.loop != nil && tests != nil {
			tests = []test{t.loop.until(false, junction(tests, false))}
		}
		s[kind] = append(s[kind], tests...)
	}
	if rest.args == nil {
		return nil
	}
	return rest
}

func (t *template) expand(m *Machine) *Formula {
	f := &Formula{Op: t.op, Pos: t.pos}
	if t.op == Atomic {
		f.Atom = &Atom{Operator: t.atom, OnStep: t.level == stepLevel}
		for _, b := range t.atom.params {
			f.Atom.Args = append(f.Atom.Args, m.slots[b.slot].value)
		}
	}
	each := func(m *Machine) bool {
		for _, arg := range t.args {
			f.Args = append(f.Args, arg.expand(m))
		}
		return true
	}
	if t.loop != nil {
		each = t.loop.until(false, each)
	}
	each(m)
	return f
}

// Liveness returns the properties that are about infinite behaviours and, if
// there are any, the fairness that the specification assumes.
func (m *Machine) Liveness() (properties []Property, fairness []*Formula, err error) {
	defer syntax.Catch(&err)
	m.begin(&m.model.temporal, nil, nil, nil)
	for _, p := range m.model.liveness {
		properties = append(properties, Property{p.name, p.expand(m)})
	}
	for _, t := range m.model.fairness {
		fairness = append(fairness, t.expand(m))
	}
	return properties, fairness, nil
}
