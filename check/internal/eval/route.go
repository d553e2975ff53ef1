package eval

import (
	"regexp"
	"slices"

	"github.com/tidemark-project/tidemark/check/internal/syntax"
	"github.com/tidemark-project/tidemark/check/internal/value"
)

// Route is one way down through a formula: from the next-state action to a call
// of a named action, or from the specification to a conjunct of its initial predicate.
type Route struct {
	Hops []Hop        // outermost first
	End  *syntax.Expr // the call or the conjunct
	Decl *syntax.Decl // of the action that End calls; nil if End is not a named action

	// Primed marks the arguments of End that read the next state. They have a
	// value only once the action has run.
	Primed []bool

	env env
}

// Hop is a construct that a route passes through. A disjunction leaves none,
// since the route itself is the choice.
type Hop struct {
	Expr *syntax.Expr // a conjunction, \E, LET, IF, CASE, or a call
	Part int          // the index in Expr.Args of the conjunct or arm that the route follows

	Bindings []Binding // of \E: one for each of Expr.Bounds

	Decl       *syntax.Decl // of a call: the definition entered; nil if the call names a parameter
	Overridden bool         // of a call: Decl is the configuration's replacement for what Expr names

	env      env
	patterns []*pattern // by Expr.Bounds
}

// AsPassed returns what the calls among hops pass for e, if e is one of their parameters, or else e.
func AsPassed(e *syntax.Expr, hops []Hop) *syntax.Expr {
	for _, hop := range slices.Backward(hops) {
		if hop.Decl == nil {
			continue
		}
		named := func(param syntax.Param) bool { return e.Is(param.Name.Text) }
		if i := slices.IndexFunc(hop.Decl.Params, named); i >= 0 {
			e = hop.Expr.Args[i]
		}
	}
	return e
}

// Binding says how one bound of an \E, such as x \in S, gets its value on a route.
type Binding struct {
	// Places holds, for each variable of the bound, where its value is in the action's
	// arguments. If some variable's is not there, Places is nil, and the set is enumerated.
	Places []Place
	// Unused is set if nothing on the route reads the bound, and its set cannot be empty.
	Unused bool
}

// IsArgument reports whether the bound variable is the whole of the argument with this index.
func (b Binding) IsArgument(arg int) bool {
	return len(b.Places) == 1 && b.Places[0].Arg == arg && b.Places[0].Keys == nil
}

// Place is an argument of an action, or a part of one.
type Place struct {
	Arg  int
	Keys []value.Value
}

const nextName = "Next"

// router collects the routes of a model.
type router struct {
	*compiler
	relation *Relation
	leaves   []string // calls that are known to be actions, which saves compiling them to find out
}

// coverage says whether a formula assigns variables, and how.
type coverage struct {
	acts    bool // it may give a variable its value
	unnamed bool // it may do so without passing through a named action
}

func (r *router) routeModel() {
	config := r.model.Config
	if r.model.Next != nil {
		r.leaves = r.model.Next.leaves
	}
	if config.Specification.Text != "" {
		call, en, _ := r.application(config.Specification)
		r.specification(call, en, nil)
		return
	}
	if config.Init.Text == "" {
		syntax.Fail(syntax.Pos{File: config.File}, "there is no INIT or SPECIFICATION")
	}
	init, _, _ := r.application(config.Init)
	r.relation.Initial = []Route{{End: init}}
	next := config.Next
	if next.Text == "" {
		next = syntax.Name{Text: nextName, Pos: syntax.Pos{File: r.model.root}}
	}
	call, en, _ := r.application(r.plain(next))
	r.next(call, en, nil)
}

// specification takes apart Init /\ [][Next]_v /\ Fairness, which is known to have that form.
func (r *router) specification(e *syntax.Expr, en env, hops []Hop) {
	if !r.isTemporal(e, en) {
		r.relation.Initial = append(r.relation.Initial, Route{Hops: hops, End: e})
		return
	}
	e, en, hops = r.open(e, en, hops)
	switch {
	case e.Kind == syntax.And:
		for _, conjunct := range e.Args {
			r.specification(conjunct, en, hops)
		}
	case r.standard(e, en) == "[]":
		if box, inner, hops := r.open(e.Args[0], en, hops); box.Kind == syntax.Square {
			r.next(box.Args[0], inner, hops)
		}
	}
}

// step passes through a LET or a call, as compiler.unfold does.
func (r *router) step(e *syntax.Expr, en env, hops []Hop) (*syntax.Expr, env, []Hop, bool) {
	body, inner, ok := r.unfold(e, en)
	if !ok {
		return e, en, hops, false
	}
	hop := Hop{Expr: e}
	if e.Kind == syntax.Apply {
		written, meant := r.lookup(e, en), r.resolve(e, en)
		if written.decl != nil && written.decl.Name.Text == e.Name {
			hop.Decl, hop.Overridden = meant.decl, r.overrides.of(written) != nil
		}
	}
	return body, inner, extend(hops, hop), true
}

// open repeats step until e is neither a LET nor such a call.
func (r *router) open(e *syntax.Expr, en env, hops []Hop) (*syntax.Expr, env, []Hop) {
	for more := true; more; {
		e, en, hops, more = r.step(e, en, hops)
	}
	return e, en, hops
}

// extend appends to a copy of hops, because the routes through a disjunction share their first hops.
func extend(hops []Hop, hop Hop) []Hop { return append(slices.Clip(hops), hop) }

// next collects the routes of a next-state action. A disjunct that is written out has no name of its
// own, so it takes the name of the whole action.
func (r *router) next(e *syntax.Expr, en env, hops []Hop) {
	body, inner, inside, _ := r.step(e, en, hops)
	name := nextName
	if e.Kind == syntax.Apply && e.Args == nil {
		name = e.Name
	}
	switch whole := (Route{Hops: hops, End: e, env: en}); {
	case r.walk(body, inner, inside).unnamed:
		r.add(name, whole, true)
	case slices.Contains(r.action(e, en).leaves(name, nil), name):
		r.add(name, whole, false) // Model.Label calls some steps by this name
	}
}

func (r *router) walk(e *syntax.Expr, en env, hops []Hop) (found coverage) {
	defer r.enter(e)()
	switch e.Kind {
	case syntax.And:
		named := false
		for i, conjunct := range e.Args {
			part := r.walk(conjunct, en, extend(hops, Hop{Expr: e, Part: i, env: en}))
			found.acts = found.acts || part.acts
			named = named || (part.acts && !part.unnamed)
		}
		found.unnamed = found.acts && !named
		return found
	case syntax.Or:
		for _, disjunct := range e.Args {
			found = found.or(r.walk(disjunct, en, hops))
		}
		return found
	case syntax.If, syntax.Case:
		for i, arm := range e.Args {
			if isArm := i%2 == 1 || i == len(e.Args)-1; isArm {
				found = found.or(r.walk(arm, en, extend(hops, Hop{Expr: e, Part: i, env: en})))
			}
		}
		return found
	case syntax.Exists:
		hop, inner := Hop{Expr: e, env: en}, en
		for i := range e.Bounds {
			var p *pattern
			p, inner = r.pattern(e.Bounds[i:i+1], inner)
			hop.patterns = append(hop.patterns, p)
		}
		return r.walk(e.Args[0], inner, extend(hops, hop))
	case syntax.Let:
		body, inner, hops, _ := r.step(e, en, hops)
		return r.walk(body, inner, hops)
	case syntax.Apply:
		if s := r.resolve(e, en); s.kind == definitionSymbol && s.decl != nil {
			return r.call(e, en, hops)
		}
	}
	acts := r.action(e, en).assigns
	return coverage{acts: acts, unnamed: acts}
}

func (c coverage) or(other coverage) coverage {
	return coverage{acts: c.acts || other.acts, unnamed: c.unnamed || other.unnamed}
}

// call routes a call of a definition. One that only chooses among other actions
// is entered, so that a step may go by its name or by theirs.
func (r *router) call(e *syntax.Expr, en env, hops []Hop) coverage {
	decl := r.resolve(e, en).decl
	if decl.Name.Text == nextName && e.Args == nil {
		r.next(e, en, hops)
		return coverage{acts: true}
	}
	dispatches := false
	if !slices.Contains(r.leaves, decl.Name.Text) {
		p := r.action(e, en)
		if !p.assigns {
			return coverage{}
		}
		dispatches = p.kind == callPlan && p.dispatches()
	}
	route := r.routeTo(e, en, hops, decl)
	name := decl.Name.Text
	if r.overrides.of(r.lookup(e, en)) != nil { // a program knows the action by the name that is replaced
		r.add(name, route, false)
		name = e.Name
	}
	if dispatches {
		body, inner, inside, entered := r.step(e, en, hops)
		if entered {
			r.walk(body, inner, inside)
		}
		dispatches = entered
	}
	r.add(name, route, !dispatches)
	return coverage{acts: true}
}

func (r *router) add(name string, route Route, listed bool) {
	r.relation.routes[name] = append(r.relation.routes[name], route)
	if listed && !slices.Contains(r.relation.Actions, name) {
		r.relation.Actions = append(r.relation.Actions, name)
	}
}

// routeTo finds which bound variables of the hops the call's arguments show.
func (r *router) routeTo(call *syntax.Expr, en env, hops []Hop, decl *syntax.Decl) Route {
	route := Route{Hops: slices.Clone(hops), End: call, Decl: decl, Primed: make([]bool, len(call.Args)), env: en}
	places := map[int]Place{} // by slot
	for i, arg := range call.Args {
		if decl.Params[i].Arity == 0 {
			r.findPlaces(arg, en, Place{Arg: i}, places)
			route.Primed[i] = r.measure(func() { r.value(arg, en) }).level >= stepLevel
		}
	}
	for i := range route.Hops {
		hop := &route.Hops[i]
		for j, p := range hop.patterns {
			bound := hop.Expr.Bounds[j]
			binding := Binding{Places: placesOf(p, places)}
			binding.Unused = binding.Places == nil && r.neverEmpty(bound.Set, hop.env) && !route.mentions(i+1, bound.Names)
			hop.Bindings = append(hop.Bindings, binding)
		}
	}
	return route
}

// findPlaces notes the bound variables that e is, or holds in its tuples and records.
func (r *router) findPlaces(e *syntax.Expr, en env, at Place, places map[int]Place) {
	inside := func(key value.Value) Place { return Place{at.Arg, append(slices.Clip(at.Keys), key)} }
	switch e, en := r.head(e, en); e.Kind {
	case syntax.Tuple:
		for i, item := range e.Args {
			r.findPlaces(item, en, inside(value.Int(i+1)), places)
		}
	case syntax.Record:
		for _, field := range e.Fields {
			r.findPlaces(field.Expr, en, inside(value.String(field.Name.Text)), places)
		}
	default:
		slot := r.slotOf(e, en)
		if _, known := places[slot]; slot != 0 && !known {
			places[slot] = at
		}
	}
}

func placesOf(p *pattern, places map[int]Place) (all []Place) {
	parts := p.parts
	if parts == nil {
		parts = []*pattern{p}
	}
	for _, part := range parts {
		place, shown := places[part.slot]
		if !shown {
			return nil
		}
		all = append(all, place)
	}
	return all
}

// neverEmpty recognises the usual sets that have members and cannot be listed.
func (r *router) neverEmpty(set *syntax.Expr, en env) bool {
	if set == nil || r.infinite(set, en) {
		return true
	}
	set, en = r.head(set, en)
	parts := set.Args
	switch set.Kind {
	case syntax.Product:
	case syntax.RecordSet:
		_, parts = fieldsInOrder(set)
	default:
		return r.standard(set, en) == "SUBSET"
	}
	return !slices.ContainsFunc(parts, func(part *syntax.Expr) bool { return !r.neverEmpty(part, en) })
}

var identifiers = regexp.MustCompile(`\w+`)

// mentions reports whether the text that the route evaluates from a hop on holds
// one of the names. A comment counts, which errs on the safe side.
func (route *Route) mentions(from int, names []syntax.Name) bool {
	texts := []string{route.End.Text}
	for _, hop := range route.Hops[from:] {
		switch e := hop.Expr; e.Kind {
		case syntax.And, syntax.If, syntax.Case:
			for i, arg := range e.Args {
				if i != hop.Part {
					texts = append(texts, arg.Text)
				}
			}
		case syntax.Exists:
			for _, bound := range e.Bounds {
				if bound.Set != nil {
					texts = append(texts, bound.Set.Text)
				}
			}
		default:
			texts = append(texts, e.Text)
		}
	}
	return slices.ContainsFunc(texts, func(text string) bool {
		words := identifiers.FindAllString(text, -1)
		return slices.ContainsFunc(names, func(name syntax.Name) bool { return slices.Contains(words, name.Text) })
	})
}
