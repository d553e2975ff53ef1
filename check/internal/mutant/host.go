package mutant

import (
	"fmt"
	"maps"
	"slices"

	"github.com/tidemark-project/tidemark/check/internal/eval"
	"github.com/tidemark-project/tidemark/check/internal/syntax"
	"github.com/tidemark-project/tidemark/check/internal/value"
)

// originalSuffix marks the unmutated copy of a definition. No name in TLA+ has a space.
const originalSuffix = " (original)"

// Host is a model into which mutants can be put. It is safe for concurrent use.
//
// Only the model's behaviour sees a mutant. Its properties, and the updates of
// ghosts, go on using the original operators. If they did not, a mutant could be
// killed because a property had changed, or survive because the property had
// changed with it. A property that mentions an action, as under ENABLED, does
// see the mutated action.
type Host struct {
	*outline
	model      *eval.Model
	behaviour  map[*definition]bool // what the initial predicate, the actions and the fairness use
	copied     map[*definition]bool // the specification's operators of which properties need the original
	overridden map[string]bool
	declared   map[string]*definition // by the specification, and not only by the model
}

// NewHost prepares a model, which must extend the module of the rules.
func NewHost(rules *Rules, model *eval.Model) (*Host, error) {
	modules, config := model.Modules(), model.Config
	h := &Host{
		outline: newOutline(rules, modules, model.RootModule()), model: model,
		copied: map[*definition]bool{}, overridden: map[string]bool{},
	}
	if !slices.Contains(h.modules, modules[rules.Module]) {
		return nil, fmt.Errorf("%s does not extend %s", model.RootModule(), rules.Module)
	}
	for _, entry := range config.Constants {
		if d := h.definitions[entry.Name.Text]; d != nil {
			h.overridden[entry.Name.Text], d.uses = true, nil
			if other := h.definitions[entry.Override.Text]; other != nil {
				d.uses = []*definition{other}
			}
		}
	}
	h.behaviour = h.usedBy("Next", config.Specification.Text, config.Init.Text, config.Next.Text)
	h.declared = newOutline(rules, modules, rules.Module).definitions
	for name := range h.declared {
		d := h.definitions[name]
		h.copied[d] = h.behaviour[d] && d.Body != nil && !h.overridden[name] && !h.isAction(d.Body, d)
	}
	return h, nil
}

// Affects reports whether the named action or operator uses the mutated definition.
func (h *Host) Affects(m *Mutant, name string) bool {
	return h.usedBy(name)[h.definitions[m.Definition]]
}

// Changes reports whether a step changes a variable of the specification. A model's
// own variables, such as its budgets, do not count, and ghosts count only if asked.
func (h *Host) Changes(from, to eval.State, countGhosts bool) bool {
	for i, name := range h.model.Variables {
		counts := h.declared[name] != nil && (countGhosts || !slices.Contains(h.Ghosts, name))
		if counts && !value.Equal(from[i], to[i]) {
			return true
		}
	}
	return false
}

// Variant is a model with a mutant in it, or ready to be compared with one.
type Variant struct {
	*eval.Model
	affected string
}

// AffectedSteps returns a part of the model's next-state action that holds all
// the steps that the mutant may add, remove or alter.
func (v *Variant) AffectedSteps() (*eval.Action, error) {
	if v.affected == "" {
		return v.Next, nil
	}
	return v.Action(v.affected)
}

// With compiles the model under config, with the mutant in it.
func (h *Host) With(m *Mutant, config *syntax.Config) (*Variant, error) {
	ed := &editor{Host: h, mutant: m, affected: h.users(m.Definition)}
	modules := ed.editModules()
	affected := ed.addAffectedSteps(modules)
	model, err := h.model.Recompile(config, modules)
	return &Variant{model, affected}, err
}

// Without compiles the unmutated model. Its AffectedSteps are those of any mutant of the same definition.
func (h *Host) Without(m *Mutant, config *syntax.Config) (*Variant, error) {
	return h.With(&Mutant{Definition: m.Definition}, config)
}

// editor puts one mutant into a model.
type editor struct {
	*Host
	mutant   *Mutant
	affected map[*definition]bool // the mutated definition and its users
}

// names is a set of the definitions that have an unmutated copy.
type names map[string]bool

func (ed *editor) editModules() map[string]*syntax.Module {
	edited, copies := map[string]*syntax.Module{}, names{}
	for _, module := range ed.modules {
		out := *module
		out.Decls = nil
		for _, decl := range module.Decls {
			d := ed.definitions[decl.Name.Text]
			switch {
			case d == nil:
				out.Decls = append(out.Decls, decl)
			case ed.behaviour[d]:
				out.Decls = append(out.Decls, redefined(decl, "", func(e *syntax.Expr) *syntax.Expr { return ed.mutate(e, copies) }))
			default:
				out.Decls = append(out.Decls, redefined(decl, "", copies.original))
			}
			if ed.copied[d] && ed.affected[d] {
				copies[decl.Name.Text] = true
				out.Decls = append(out.Decls, redefined(decl, originalSuffix, copies.original))
			}
		}
		edited[module.Name.Text] = &out
	}
	return edited
}

// original makes e refer to the unmutated copies.
func (copies names) original(e *syntax.Expr) *syntax.Expr {
	out := rebuilt(e, copies.original)
	if copies[nameOf(e)] {
		out.Name += originalSuffix
	}
	if e.Kind == syntax.Let {
		out.Decls = nil
		for _, decl := range e.Decls {
			out.Decls = append(out.Decls, redefined(decl, "", copies.original))
		}
	}
	return out
}

// mutate returns e with the mutant in it, if it has the place for it.
func (ed *editor) mutate(e *syntax.Expr, copies names) *syntax.Expr {
	site := ed.mutant.site
	switch {
	case ed.updatesGhost(e):
		return copies.original(e)
	case site != nil && e.Pos == site.Pos && e.Kind == site.Kind && e.Text == site.Text:
		replacement := *ed.mutant.replacement
		replacement.Text = ed.mutant.Change
		return &replacement
	}
	var decls []*syntax.Decl
	if e.Kind == syntax.Let {
		decls, copies = ed.mutateLocals(e, copies)
	}
	changed := false
	out := rebuilt(e, func(child *syntax.Expr) *syntax.Expr {
		edited := ed.mutate(child, copies)
		changed = changed || edited.Text != child.Text
		return edited
	})
	if decls != nil {
		out.Decls = decls
	}
	if changed { // the compiler takes expressions with the same text for equal
		out.Text += " (mutated)"
	}
	return out
}

// mutateLocals edits the definitions of a LET. If a ghost is updated inside it, each gets an unmutated copy.
func (ed *editor) mutateLocals(let *syntax.Expr, outer names) (decls []*syntax.Decl, copies names) {
	hasGhost := false
	inspect(let, func(e *syntax.Expr) bool {
		hasGhost = hasGhost || ed.updatesGhost(e)
		return !hasGhost
	})
	copies = maps.Clone(outer)
	for _, decl := range let.Decls {
		decls = append(decls, redefined(decl, "", func(e *syntax.Expr) *syntax.Expr { return ed.mutate(e, copies) }))
		if hasGhost && decl.Kind != syntax.Instance {
			copies[decl.Name.Text] = true
			decls = append(decls, redefined(decl, originalSuffix, copies.original))
		}
	}
	return decls, copies
}
