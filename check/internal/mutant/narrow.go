package mutant

import (
	"slices"

	"github.com/tidemark-project/tidemark/check/internal/syntax"
	"github.com/tidemark-project/tidemark/check/internal/value"
)

// narrowSuffix marks a copy of an action that keeps only the choices that a mutant affects.
const narrowSuffix = " (affected)"

// narrower cuts out of an action the disjuncts that do not use the mutated
// definition. Most mutants touch one action of dozens, so what is left is far
// cheaper to evaluate.
type narrower struct {
	*editor
	modules map[string]*syntax.Module // the edited ones, to which the copies are added
	done    map[*definition]bool
}

// addAffectedSteps defines the narrowed next-state action, and returns its name.
// That is "" if the model's next-state action has no name.
func (ed *editor) addAffectedSteps(modules map[string]*syntax.Module) string {
	if ed.model.Next == nil || ed.definitions[ed.model.Next.Name] == nil {
		return ""
	}
	n := &narrower{editor: ed, modules: modules, done: map[*definition]bool{}}
	return n.definition(ed.definitions[ed.model.Next.Name])
}

// definition returns the name of d's narrowed copy, or d's own if it must stay whole.
func (n *narrower) definition(d *definition) string {
	name := d.Name.Text
	if name == n.mutant.Definition || n.overridden[name] || d.Kind != syntax.Operator || n.usesItself(d) {
		return name
	}
	if !n.done[d] {
		n.done[d] = true
		module := n.modules[d.module]
		isEdited := func(decl *syntax.Decl) bool { return decl.Name.Text == name }
		edited := module.Decls[slices.IndexFunc(module.Decls, isEdited)]
		narrowed := redefined(edited, narrowSuffix, func(e *syntax.Expr) *syntax.Expr { return n.narrow(e, d) })
		module.Decls = slices.Insert(module.Decls, slices.IndexFunc(module.Decls, isEdited)+1, narrowed)
	}
	return name + narrowSuffix
}

func (n *narrower) usesItself(d *definition) bool {
	return slices.ContainsFunc(d.uses, func(used *definition) bool { return n.usedBy(used.Name.Text)[d] })
}

// narrow returns e without the ways to satisfy it that the mutant cannot affect.
func (n *narrower) narrow(e *syntax.Expr, within *definition) *syntax.Expr {
	if !n.isAffected(e, within) {
		return literal(e, value.Bool(false))
	}
	if !n.isAction(e, within) {
		return e
	}
	out := *e
	out.Args = slices.Clone(e.Args)
	// choices are the arguments that can be narrowed, provided that nothing else in e is affected.
	var choices []*syntax.Expr
	switch e.Kind {
	case syntax.Or, syntax.Exists, syntax.Let:
		choices = out.Args
	case syntax.If:
		choices = out.Args[1:]
	case syntax.And:
		first := slices.IndexFunc(e.Args, func(arg *syntax.Expr) bool { return n.isAffected(arg, within) })
		choices = out.Args[first : first+1]
	}
	if n.affectedOutside(e, choices, within) {
		return e
	}
	for i, choice := range choices {
		choices[i] = n.narrow(choice, within)
	}
	if called := n.lookup(e, within); called != nil {
		out.Name = n.definition(called)
	}
	return &out
}

func (n *narrower) isAffected(e *syntax.Expr, within *definition) bool {
	return n.affected[n.lookup(e, within)] || n.affectedOutside(e, nil, within)
}

// affectedOutside reports whether something inside e, but outside its parts `except`, uses the mutated definition.
func (n *narrower) affectedOutside(e *syntax.Expr, except []*syntax.Expr, within *definition) (found bool) {
	inspect(e, func(part *syntax.Expr) bool {
		if slices.Contains(except, part) {
			return false
		}
		found = found || (part != e && n.affected[n.lookup(part, within)])
		return !found
	})
	return found
}
