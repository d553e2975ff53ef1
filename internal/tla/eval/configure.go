package eval

import (
	"slices"

	"github.com/tidemark-project/tidemark/internal/tla/syntax"
	"github.com/tidemark-project/tidemark/internal/tla/value"
)

// parameter is a constant, with its value in the configuration if it has one.
type parameter struct {
	name  syntax.Name
	value value.Value
}

// markOverrides notes the entries of the configuration that name this module,
// or name none if module is "".
func (c *compiler) markOverrides(s *scope, module string) {
	for i := range c.model.Config.Constants {
		entry := &c.model.Config.Constants[i]
		if sym := s.names[entry.Name.Text].symbol; sym != nil && entry.Module == module {
			if sym.kind == variableSymbol || sym.kind == instanceSymbol {
				syntax.Fail(entry.Name.Pos, "%s is not a constant or a definition", entry.Name.Text)
			}
			sym.override, c.marked[entry] = entry, true
		}
	}
}

// replacement returns what the configuration puts in the place of s.
func (c *compiler) replacement(s *symbol) *symbol {
	entry := s.override
	other := c.valued[entry]
	if other == nil {
		other = c.definition(entry.Override)
	}
	if !slices.EqualFunc(s.params, other.params, func(a, b syntax.Param) bool { return a.Arity == b.Arity }) {
		syntax.Fail(entry.Name.Pos, "%s and its replacement take different arguments", entry.Name.Text)
	}
	return other
}

func (c *compiler) definition(name syntax.Name) *symbol {
	s := c.root.scope.lookup(name.Text)
	if s == nil || s.kind == instanceSymbol {
		syntax.Fail(name.Pos, "the module does not define %s", name.Text)
	}
	return s
}

func (c *compiler) addConstant(name syntax.Name, v value.Value) int {
	m := c.model
	m.Constants, m.parameters = append(m.Constants, name.Text), append(m.parameters, parameter{name, v})
	return len(m.parameters) - 1
}

func (c *compiler) configureConstants(cfg *syntax.Config) {
	c.markOverrides(c.root.scope, "")
	for i := range cfg.Constants {
		switch entry := &cfg.Constants[i]; {
		case entry.Override.Text == "" && c.marked[entry]:
			c.valued[entry] = &symbol{kind: constantSymbol, index: c.addConstant(entry.Name, entry.Value)}
		case c.marked[entry]:
			c.definition(entry.Override)
		case entry.Value.Kind() != value.KindModel: // a = a only declares a model value
			syntax.Fail(entry.Name.Pos, "the module has no constant or definition %s", entry.Name.Text)
		}
	}
	for _, s := range c.declared {
		switch {
		case s.override != nil:
			c.replacement(s)
		case len(s.params) > 0:
			syntax.Fail(s.pos, "the configuration must replace %s with a definition", s.decl.Name.Text)
		default:
			s.index = c.addConstant(s.decl.Name, value.Value{})
		}
	}
}

func (c *compiler) configure(cfg *syntax.Config) {
	m := c.model
	c.configureConstants(cfg)
	for _, a := range c.assumed {
		m.assumptions = append(m.assumptions, c.predicate("ASSUME", a.expr.Pos, c.test(a.expr, a.env)))
	}
	m.Invariants = c.configured(stateLevel, cfg.Invariants...)
	m.Constraints = c.configured(stateLevel, cfg.Constraints...)
	m.ActionConstraints = c.configured(stepLevel, cfg.ActionConstraints...)
	if cfg.Symmetry.Text != "" {
		m.Symmetry = c.configured(constantLevel, cfg.Symmetry)[0]
	}
	if cfg.View.Text != "" {
		m.View = c.configured(stateLevel, cfg.View)[0]
	}
	for _, name := range cfg.Properties {
		c.property(name)
	}
	if cfg.Init.Text != "" {
		m.Init = c.namedAction(c.plain(cfg.Init), true)
	}
	if cfg.Next.Text != "" {
		m.Next = c.namedAction(c.plain(cfg.Next), false)
	}
	if name := cfg.Specification; name.Text != "" {
		if m.Init != nil || m.Next != nil {
			syntax.Fail(name.Pos, "give SPECIFICATION, or INIT and NEXT, but not both")
		}
		c.specification(name)
	}
	m.temporal.slots = c.slots
}

// plain checks that the configuration names a definition without parameters.
func (c *compiler) plain(name syntax.Name) syntax.Name {
	checkArity(name.Pos, name.Text, len(c.definition(name).params), 0)
	return name
}

func (c *compiler) configured(highest level, names ...syntax.Name) (ops []*Operator) {
	for _, name := range names {
		if c.measure(func() { ops = append(ops, c.namedOperator(c.plain(name))) }).level > highest {
			syntax.Fail(name.Pos, "%s must not depend on %s", name.Text, [...]string{"variables", "primed variables"}[highest])
		}
	}
	return ops
}

// application returns a call of the named definition on new bound variables.
func (c *compiler) application(name syntax.Name) (call *syntax.Expr, en env, params []*binder) {
	s := c.definition(name)
	call, en = &syntax.Expr{Kind: syntax.Apply, Pos: s.pos, Text: name.Text, Name: name.Text}, c.root
	for _, p := range s.params {
		if p.Arity > 0 {
			syntax.Fail(s.pos, "%s takes an operator, so it cannot be called with values", name.Text)
		}
		arg, alias := c.newBinder(en), string(rune('a'+len(params)))+" argument"
		en, params = en.with(alias, arg), append(params, arg.binder)
		call.Args = append(call.Args, &syntax.Expr{Kind: syntax.Apply, Pos: s.pos, Name: alias})
	}
	return call, en, params
}

func (c *compiler) namedOperator(name syntax.Name) *Operator {
	call, en, params := c.application(name)
	run := c.value(call, en)
	return &Operator{Name: name.Text, Arity: len(params), Pos: call.Pos, entry: entry{params, c.slots}, run: run}
}

func (c *compiler) predicate(name string, pos syntax.Pos, holds test) *Operator {
	return &Operator{Name: name, Pos: pos, entry: entry{slots: c.slots}, run: boolean(holds)}
}

// namedAction compiles an action. An initial predicate is compiled as if it
// were primed: it then builds a state just as an action does.
func (c *compiler) namedAction(name syntax.Name, initial bool) *Action {
	call, en, params := c.application(name)
	en.primed = initial
	a := c.newAction(name.Text, call.Pos, c.action(call, en))
	a.params = params
	for _, p := range c.definition(name).params {
		a.Params = append(a.Params, p.Name.Text)
	}
	return a
}

func (c *compiler) newAction(name string, pos syntax.Pos, p *plan) *Action {
	a := &Action{Name: name, Pos: pos, entry: entry{slots: c.slots}, plan: p}
	a.run, a.traced = p.link(c.finish(a), false), p.link(c.finish(a), true)
	if p.kind == callPlan {
		p = p.parts[0]
	}
	a.leaves = p.leaves(name, nil)
	return a
}

func (c *compiler) property(name syntax.Name) {
	m := c.model
	call, en, _ := c.application(c.plain(name))
	var s safety
	if rest := c.temporal(call, en).split(&s); rest != nil {
		m.liveness = append(m.liveness, property{name.Text, rest})
	}
	for kind, list := range [...]*[]*Operator{
		ofFirstState: &m.InitProperties, ofEveryState: &m.Invariants, ofEveryStep: &m.StepProperties,
	} {
		if s[kind] != nil {
			*list = append(*list, c.predicate(name.Text, call.Pos, junction(s[kind], false)))
		}
	}
}

// specification takes apart Init /\ [][Next]_v /\ Fairness.
func (c *compiler) specification(name syntax.Name) {
	m := c.model
	call, root, _ := c.application(c.plain(name))
	var initial []*plan
	var visit func(*syntax.Expr, env)
	visit = func(e *syntax.Expr, en env) {
		if !c.isTemporal(e, en) {
			en.primed = true
			initial = append(initial, c.action(e, en))
			return
		}
		e, en = c.head(e, en)
		switch next, inner := c.boxedAction(e, en); {
		case e.Kind == syntax.And:
			for _, arg := range e.Args {
				visit(arg, en)
			}
		case next != nil && m.Next != nil:
			syntax.Fail(e.Pos, "a specification can have only one conjunct [][Next]_v")
		case next != nil:
			label := "the next-state action"
			if next.Kind == syntax.Apply {
				label = next.Name
			}
			m.Next = c.newAction(label, next.Pos, c.action(next, inner))
		case m.liveness != nil:
			m.fairness = append(m.fairness, c.temporal(e, en))
		}
	}
	visit(call, root)
	if initial == nil || m.Next == nil {
		syntax.Refuse(call.Pos, `a specification that is not of the form Init /\ [][Next]_v /\ Fairness`)
	}
	m.Init = c.newAction("the initial predicate", call.Pos, conjoin(initial...))
}

// boxedAction returns A if e is [][A]_v, and else nil.
func (c *compiler) boxedAction(e *syntax.Expr, en env) (*syntax.Expr, env) {
	if c.standard(e, en) == "[]" {
		if box, inner := c.head(e.Args[0], en); box.Kind == syntax.Square {
			return box.Args[0], inner
		}
	}
	return nil, en
}
