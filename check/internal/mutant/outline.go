// Package mutant derives mutants from a TLA+ specification, and puts one into a
// model. It works on syntax trees, and evaluates nothing.
package mutant

import (
	"maps"
	"slices"

	"github.com/tidemark-project/tidemark/check/internal/syntax"
)

// Rules say what in a specification is protocol, and how to vary it.
type Rules struct {
	// Module is the one whose Next lists the actions.
	Module string `json:"module"`
	// Ghosts are the variables that only properties read. Their updates are not mutated.
	Ghosts []string `json:"ghosts"`
	// True and False name operators that have that value in every model, such as
	// the test of a guard. The branches that they rule out are not mutated.
	True  []string `json:"true"`
	False []string `json:"false"`
	// Environment names operators that describe the world and not the protocol.
	// They are not mutated, and a call of one is not left out.
	Environment []string `json:"environment"`
	// Siblings are groups of fields that have one type, and could be mistaken for each other.
	Siblings [][]string `json:"siblings"`
}

// updatesGhost reports whether e is g' = value, for a ghost variable g.
func (r *Rules) updatesGhost(e *syntax.Expr) bool {
	return e.Is("=") && e.Args[0].Is("'") && slices.Contains(r.Ghosts, nameOf(e.Args[0].Args[0]))
}

// definition is a name that a module declares or defines.
type definition struct {
	*syntax.Decl
	module string
	index  int           // in the order of declaration
	uses   []*definition // outside the updates of ghosts
}

// outline is the definitions of a module and of those that it extends.
type outline struct {
	*Rules
	modules     []*syntax.Module // each after those that it extends
	definitions map[string]*definition
}

func newOutline(rules *Rules, modules map[string]*syntax.Module, root string) *outline {
	o := &outline{Rules: rules, definitions: map[string]*definition{}}
	o.addModule(modules, root)
	return o
}

func (o *outline) addModule(modules map[string]*syntax.Module, name string) {
	module := modules[name]
	if module == nil || slices.Contains(o.modules, module) { // the standard modules have no text
		return
	}
	for _, extended := range module.Extends {
		o.addModule(modules, extended.Text)
	}
	o.modules = append(o.modules, module)
	for _, decl := range module.Decls {
		if decl.Name.Text == "" {
			continue
		}
		d := o.definitions[decl.Name.Text] // RECURSIVE may have declared it
		if d == nil {
			d = &definition{index: len(o.definitions)}
			o.definitions[decl.Name.Text] = d
		}
		d.Decl, d.module, d.uses = decl, name, nil
		inspect(decl.Body, func(e *syntax.Expr) bool {
			if used := o.definitions[nameOf(e)]; used != nil {
				d.uses = append(d.uses, used)
			}
			return !o.updatesGhost(e)
		})
	}
}

// lookup returns the definition that e refers to from within another, or nil.
// TLA+ lets no name hide another, so only a later definition can share its name
// with a bound variable. A later one is in sight if RECURSIVE has declared it.
func (o *outline) lookup(e *syntax.Expr, within *definition) *definition {
	d := o.definitions[nameOf(e)]
	if d == nil || (d.index > within.index && !slices.Contains(within.uses, d)) {
		return nil
	}
	return d
}

// usedBy returns the named definitions, and all that they use, directly or not.
func (o *outline) usedBy(names ...string) map[*definition]bool {
	used := map[*definition]bool{}
	var add func(*definition)
	add = func(d *definition) {
		if d == nil || used[d] {
			return
		}
		used[d] = true
		for _, next := range d.uses {
			add(next)
		}
	}
	for _, name := range names {
		add(o.definitions[name])
	}
	return used
}

// users returns the named definition, and all that use it, directly or not.
func (o *outline) users(name string) map[*definition]bool {
	users := map[*definition]bool{o.definitions[name]: true}
	for known := 0; known < len(users); {
		known = len(users)
		for _, d := range o.definitions {
			if slices.ContainsFunc(d.uses, func(used *definition) bool { return users[used] }) {
				users[d] = true
			}
		}
	}
	return users
}

// primed lists the variables that e primes or keeps UNCHANGED. There are none unless e is an action.
func (o *outline) primed(e *syntax.Expr, within *definition) []string {
	type visit struct {
		*definition
		underPrime bool
	}
	variables, visited := map[string]bool{}, map[visit]bool{}
	var search func(*syntax.Expr, visit)
	search = func(e *syntax.Expr, at visit) {
		inspect(e, func(e *syntax.Expr) bool {
			if e.Is("'") || e.Is("UNCHANGED") {
				search(e.Args[0], visit{at.definition, true})
				return false
			}
			next := visit{o.lookup(e, at.definition), at.underPrime}
			if next.definition == nil || visited[next] {
				return true
			}
			visited[next] = true
			if next.Kind == syntax.Variable && next.underPrime {
				variables[next.Name.Text] = true
			}
			search(next.Body, next)
			return true
		})
	}
	search(e, visit{within, false})
	return slices.Sorted(maps.Keys(variables))
}

func (o *outline) isAction(e *syntax.Expr, within *definition) bool {
	return len(o.primed(e, within)) > 0
}
