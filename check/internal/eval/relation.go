package eval

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/tidemark-project/tidemark/check/internal/syntax"
	"github.com/tidemark-project/tidemark/check/internal/value"
)

// Relation is a model's next-state action, split by the names of its steps, for
// checking a step that someone else has taken.
//
// Calling the named action alone would skip the conditions and the sets that
// Next puts around it. Running all of Next would enumerate those sets, which may
// be infinite. So a step runs the routes from Next to its action, and where an
// argument gives a bound variable's value, \E x \in S only tests that it is in S.
type Relation struct {
	// Actions names the actions of Next in source order. It leaves out the
	// definitions that only choose among others, which a step may name too.
	Actions []string
	// Initial holds the conjuncts of the initial predicate.
	Initial []Route

	model    *Model
	routes   map[string][]Route
	compiled map[string]*Action
}

// Relation splits, once, the action that the configuration gives as NEXT or in
// its SPECIFICATION. If it gives none, that is the definition Next.
func (m *Model) Relation() (*Relation, error) {
	return compileOnce(m, map[string]*Relation{}, nextName, func(syntax.Name) *Relation {
		if m.relation == nil {
			relation := &Relation{model: m, routes: map[string][]Route{}, compiled: map[string]*Action{}}
			(&router{compiler: m.compiler, relation: relation}).routeModel()
			m.relation = relation
		}
		return m.relation
	})
}

// Modules returns the modules that the model has read, by name.
func (m *Model) Modules() map[string]*syntax.Module {
	m.mu.Lock()
	defer m.mu.Unlock()
	modules := map[string]*syntax.Module{}
	for name, source := range m.compiler.sources {
		modules[name] = source.Module
	}
	return modules
}

// HasDefinition reports whether the root module defines or inherits the name.
func (m *Model) HasDefinition(name string) bool {
	s := m.compiler.root.scope.lookup(name)
	return s != nil && s.kind == definitionSymbol
}

// Routes returns the ways from Next to the action of this name.
func (r *Relation) Routes(name string) []Route { return r.routes[name] }

// Action compiles, once, the steps of Next that go by a name. It returns nil if
// there are none. An argument that is the zero value may be anything, and the
// first call in a chain from Machine.Transitions says what it was.
func (r *Relation) Action(name string) (*Action, error) {
	routes := r.routes[name]
	if routes == nil {
		return nil, nil
	}
	return compileOnce(r.model, r.compiled, name, func(syntax.Name) *Action { return r.model.compiler.routedAction(name, routes) })
}

func (c *compiler) routedAction(name string, routes []Route) *Action {
	// Two instances may bring in actions of one name with different parameters.
	widest := slices.MaxFunc(routes, func(a, b Route) int { return len(a.Primed) - len(b.Primed) })
	var params []*binder
	var paramNames []string
	for i := range widest.Primed {
		params = append(params, c.newBinder(c.root).binder)
		paramNames = append(paramNames, widest.Decl.Params[i].Name.Text)
	}
	plans := make([]*plan, len(routes))
	for i := range routes {
		plans[i] = c.route(name, &routes[i], params)
	}
	action := c.newAction(name, widest.End.Pos, disjoin(plans...))
	action.params, action.Params = params, paramNames
	return action
}

func (c *compiler) route(name string, route *Route, params []*binder) *plan {
	p, args := c.routeEnd(route, params)
	for depth, hop := range slices.Backward(route.Hops) {
		switch e := hop.Expr; e.Kind {
		case syntax.And:
			parts := slices.Concat(c.actions(e.Args[:hop.Part], hop.env), []*plan{p}, c.actions(e.Args[hop.Part+1:], hop.env))
			p = conjoin(parts...)
		case syntax.If, syntax.Case:
			pick, _ := c.branches(e, hop.env)
			condition := &syntax.Expr{Pos: e.Pos, Text: "the condition under which Next takes " + name}
			p = conjoin(guard(condition, func(m *Machine) bool { return pick(m) == hop.Part/2 }), p)
		case syntax.Exists:
			for i := range slices.Backward(e.Bounds) {
				p = conjoin(c.binding(&hop, route.Hops[:depth], i, params), p)
			}
		}
	}
	return &plan{assigns: true, link: func(rest test, how linking) test {
		run := p.link(rest, how)
		if !how.calls {
			return run
		}
		call := &tracedCall{name: name, args: args}
		return func(m *Machine) bool {
			m.trace.calls = append(m.trace.calls[:0], call)
			return run(m)
		}
	}}
}

// routeEnd compiles the call of the action, constrained to the arguments that are given.
func (c *compiler) routeEnd(route *Route, params []*binder) (*plan, []code) {
	var before, after []*plan
	args := make([]code, len(route.Primed))
	for i, param := range params {
		text := fmt.Sprintf("argument %d is left out", i+1)
		if i < len(args) && route.Decl.Params[i].Arity == 0 {
			args[i] = c.value(route.End.Args[i], route.env)
			text = fmt.Sprintf("argument %d is %s", i+1, route.End.Args[i].Text)
		}
		matches := guard(&syntax.Expr{Pos: route.End.Pos, Text: text}, func(m *Machine) bool {
			given := m.slots[param.slot].value
			return given.IsZero() || (i < len(args) && args[i] != nil && value.Equal(given, args[i](m)))
		})
		if i < len(args) && route.Primed[i] {
			after = append(after, matches)
		} else {
			before = append(before, matches)
		}
	}
	return conjoin(slices.Concat(before, []*plan{c.action(route.End, route.env)}, after)...), args
}

// binding compiles one bound of \E: a test if the arguments show its value, and else a loop.
func (c *compiler) binding(hop *Hop, outer []Hop, index int, params []*binder) *plan {
	bound, p := hop.Expr.Bounds[index], hop.patterns[index]
	var binding Binding
	if hop.Bindings != nil {
		binding = hop.Bindings[index]
	}
	if binding.Unused {
		return conjoin()
	}
	described := &syntax.Expr{Pos: bound.Names[0].Pos, Text: BoundNames(bound)}
	in := member(func(*Machine, value.Value) bool { return true })
	if bound.Set != nil {
		described.Text += ` \in ` + AsPassed(bound.Set, outer).Text
		if binding.Places != nil {
			in = c.member(bound.Set, hop.env)
		}
	}
	list := c.candidates(bound, hop.env, described)
	return conjunct(described, false, func(rest test, _ linking) test {
		return func(m *Machine) bool {
			if v, given := binding.given(m, params, bound.Tuple); given {
				if v.IsZero() || !in(m, v) {
					return false
				}
				p.bind(m, v)
				return rest(m)
			}
			for _, v := range list(m) {
				p.bind(m, v)
				if rest(m) {
					return true
				}
			}
			return false
		}
	})
}

// BoundNames formats the left side of a bound.
func BoundNames(bound syntax.Bound) string {
	if !bound.Tuple {
		return bound.Names[0].Text
	}
	names := make([]string, len(bound.Names))
	for i, name := range bound.Names {
		names[i] = name.Text
	}
	return "<<" + strings.Join(names, ", ") + ">>"
}

// given reads the bound's value from the arguments. It is zero if an argument has the wrong shape.
func (b Binding) given(m *Machine, params []*binder, tuple bool) (_ value.Value, given bool) {
	var parts []value.Value
	for _, place := range b.Places {
		arg := m.slots[params[place.Arg].slot].value
		if arg.IsZero() {
			return value.Value{}, false
		}
		part, err := arg.At(place.Keys...)
		if err != nil {
			return value.Value{}, true
		}
		if !tuple {
			return part, true
		}
		parts = append(parts, part)
	}
	return value.Seq(parts...), parts != nil
}

// candidates enumerates S in a bound such as x \in S. If S cannot be enumerated, the error
// says which variables the step's arguments must give instead.
func (c *compiler) candidates(bound syntax.Bound, en env, described *syntax.Expr) members {
	unlistable := &syntax.Error{
		Pos: described.Pos, Unsupported: true,
		Msg: fmt.Sprintf("%s cannot be enumerated, so the step's arguments must give %s", described.Text, BoundNames(bound)),
	}
	if bound.Set == nil {
		return func(*Machine) []value.Value { panic(unlistable) }
	}
	list := c.members(bound.Set, en)
	try := func(m *Machine) (_ []value.Value, err error) {
		defer syntax.Catch(&err)
		return list(m), nil
	}
	return func(m *Machine) []value.Value {
		listed, err := try(m)
		if IsUnsupported(err) {
			panic(unlistable)
		}
		if err != nil {
			panic(err)
		}
		return listed
	}
}

// IsUnsupported reports whether err is a limit of the evaluator, and so says nothing about the formula's truth.
func IsUnsupported(err error) bool {
	var fault *syntax.Error
	return errors.As(err, &fault) && fault.Unsupported
}
