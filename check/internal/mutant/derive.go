package mutant

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/tidemark-project/tidemark/check/internal/syntax"
	"github.com/tidemark-project/tidemark/check/internal/value"
)

// Mutant is a specification with one expression replaced.
type Mutant struct {
	Module, Definition string
	Line               int
	// Change describes the edit. No other mutant of the definition has the same,
	// and edits elsewhere do not alter it.
	Change string

	column            int
	site, replacement *syntax.Expr
}

// Key names the mutant within its specification.
func (m *Mutant) Key() string { return m.Definition + ": " + m.Change }

// comparisons gives what each comparison is changed to.
var comparisons = map[string]string{
	"=": "#", "#": "=", "<": "<=", "<=": "<", ">": ">=", ">=": ">",
	`\in`: `\notin`, `\notin`: `\in`, `\subseteq`: `\supseteq`,
}

// Derive lists the mutants of the actions of Next, and of the operators that
// those use, in the order of the text.
func Derive(rules *Rules, modules map[string]*syntax.Module) ([]*Mutant, error) {
	o := newOutline(rules, modules, rules.Module)
	if err := o.checkRules(); err != nil {
		return nil, err
	}
	d := &deriver{outline: o, holders: newHolders(o), reached: map[*syntax.Decl]bool{}}
	next := o.definitions["Next"]
	d.next(next.Body, place{within: next})
	slices.SortStableFunc(d.mutants, func(a, b *Mutant) int {
		order := o.definitions[a.Definition].index - o.definitions[b.Definition].index
		return cmp.Or(order, a.Line-b.Line, a.column-b.column)
	})
	seen := map[string]int{}
	for _, m := range d.mutants {
		seen[m.Key()]++
		if n := seen[m.Key()]; n > 1 {
			m.Change += fmt.Sprintf(" (%d)", n)
		}
	}
	return d.mutants, nil
}

func (o *outline) checkRules() error {
	if len(o.modules) == 0 {
		return fmt.Errorf("the models do not extend a module %q", o.Module)
	}
	for _, name := range slices.Concat([]string{"Next"}, o.Ghosts, o.True, o.False, o.Environment) {
		if o.definitions[name] == nil {
			return fmt.Errorf("the module %s does not define %s", o.Module, name)
		}
	}
	return nil
}

type deriver struct {
	*outline
	holders *holders
	reached map[*syntax.Decl]bool
	mutants []*Mutant
}

// place is where an expression stands.
type place struct {
	within *definition
	locals map[string]*syntax.Decl // the definitions of the LETs around it
}

// next finds the actions that Next chooses among. The choice itself is not mutated.
func (d *deriver) next(e *syntax.Expr, at place) {
	switch e.Kind {
	case syntax.Or, syntax.Exists:
		for _, arg := range e.Args {
			d.next(arg, at)
		}
	case syntax.Apply:
		called := d.lookup(e, at.within)
		switch {
		case called != nil && called.Body != nil && called.Body.Kind == syntax.Or:
			d.next(called.Body, place{within: called})
		case !d.follow(e, at):
			d.visit(e, at)
		}
	default:
		d.visit(e, at)
	}
}

// follow mutates the definition that e refers to, once, and reports whether there is one.
// So a definition that only ghosts or dead branches use is never mutated.
func (d *deriver) follow(e *syntax.Expr, at place) bool {
	decl := at.locals[nameOf(e)]
	if global := d.lookup(e, at.within); global != nil {
		decl, at = global.Decl, place{within: global}
	}
	if decl != nil && decl.Body != nil && !d.reached[decl] {
		d.reached[decl] = true
		d.visit(decl.Body, at)
	}
	return decl != nil
}

func (d *deriver) visit(e *syntax.Expr, at place) {
	if d.updatesGhost(e) || e.Is("UNCHANGED") || slices.Contains(d.Environment, nameOf(e)) {
		return
	}
	// Dropping the conjunct that disables a whole action is a mutant, though the rest of it is dead.
	if _, fixed := d.constant(e); fixed && (e.Kind != syntax.And || !d.isAction(e, at.within)) {
		return
	}
	switch e.Kind {
	case syntax.And:
		d.conjunction(e, at)
		return
	case syntax.If, syntax.Case:
		d.branches(e.Args, at)
		return
	case syntax.Let:
		locals := map[string]*syntax.Decl{}
		maps.Copy(locals, at.locals)
		for _, decl := range e.Decls {
			locals[decl.Name.Text] = decl
		}
		at.locals = locals
	case syntax.Forall, syntax.Exists:
		d.quantifier(e, at)
	case syntax.Except:
		d.except(e, at)
		return
	case syntax.Index:
		d.field(e, at)
	case syntax.Apply:
		d.application(e, at)
	}
	for child := range children(e) {
		d.visit(child, at)
	}
}

func (d *deriver) add(at place, site, replacement *syntax.Expr, pos syntax.Pos, change string) {
	d.mutants = append(d.mutants, &Mutant{
		Module: at.within.module, Definition: at.within.Name.Text, Line: pos.Line, Change: change,
		column: pos.Col, site: site, replacement: replacement,
	})
}

func (d *deriver) conjunction(e *syntax.Expr, at place) {
	_, dead := d.constant(e)
	for _, conjunct := range e.Args {
		holds, fixed := d.constant(conjunct)
		if (dead && !fixed) || holds {
			continue
		}
		if conjunct.Kind != syntax.And && !d.isAction(conjunct, at.within) {
			d.add(at, conjunct, literal(conjunct, value.Bool(true)), conjunct.Pos, "drop "+quoted(conjunct.Text))
		}
		d.visit(conjunct, at)
	}
}

// branches visits pairs of a condition and its arm, and perhaps a last arm for all other cases.
func (d *deriver) branches(args []*syntax.Expr, at place) {
	for ; len(args) > 1; args = args[2:] {
		holds, fixed := d.constant(args[0])
		if fixed && !holds {
			continue
		}
		d.visit(args[0], at)
		d.visit(args[1], at)
		if holds {
			return
		}
	}
	for _, other := range args {
		d.visit(other, at)
	}
}

func (d *deriver) quantifier(e *syntax.Expr, at place) {
	if d.isAction(e, at.within) {
		return
	}
	other, symbol := *e, `\A`
	other.Kind = syntax.Forall
	if e.Kind == syntax.Forall {
		other.Kind, symbol = syntax.Exists, `\E`
	}
	head := e.Text[:strings.LastIndex(e.Text, e.Args[0].Text)]
	d.add(at, e, &other, e.Pos, fmt.Sprintf("%s in %s", symbol, quoted(head[:strings.LastIndex(head, ":")])))
}

func (d *deriver) application(e *syntax.Expr, at place) {
	variables := d.primed(e, at.within)
	isCall := d.follow(e, at)
	other, isComparison := comparisons[nameOf(e)]
	switch {
	case len(variables) > 0 && (isCall || ((e.Is("=") || e.Is(`\in`)) && e.Args[0].Is("'"))):
		kept := &syntax.Expr{Kind: syntax.Tuple, Pos: e.Pos}
		for _, variable := range variables {
			kept.Args = append(kept.Args, applied(e, variable))
		}
		what := e.Name
		if !isCall {
			what = e.Args[0].Text
		}
		d.add(at, e, applied(e, "UNCHANGED", kept), e.Pos, "leave out "+quoted(what))
	case isComparison && len(e.Args) == 2:
		changed := applied(e, other, e.Args...)
		if other == `\supseteq` { // which no standard module defines
			changed = applied(e, e.Name, e.Args[1], e.Args[0])
		}
		d.add(at, e, changed, e.Pos, fmt.Sprintf("%s in %s", other, quoted(e.Text)))
	}
}

func (d *deriver) except(e *syntax.Expr, at place) {
	d.visit(e.Args[0], at)
	for i, update := range e.Updates {
		if d.keepsValue(update.To) {
			continue
		}
		without := *e
		without.Updates = slices.Delete(slices.Clone(e.Updates), i, i+1)
		replacement := &without
		if len(without.Updates) == 0 {
			replacement = e.Args[0]
		}
		path := "!"
		for _, key := range update.Path {
			if strings.HasPrefix(key.Text, ".") {
				path += key.Text
			} else {
				path += "[" + key.Text + "]"
			}
			d.visit(key, at)
		}
		d.add(at, e, replacement, update.Path[0].Pos, "leave out "+quoted(path))
		d.visit(update.To, at)
	}
}

// keepsValue reports whether the new value in an EXCEPT is @, once dead branches are left aside.
func (d *deriver) keepsValue(e *syntax.Expr) bool {
	if e.Kind != syntax.If {
		return e.Is("@")
	}
	holds, fixed := d.constant(e.Args[0])
	if holds {
		return d.keepsValue(e.Args[1])
	}
	return fixed && d.keepsValue(e.Args[2])
}

func (d *deriver) field(e *syntax.Expr, at place) {
	for _, sibling := range d.holders.siblings(e) {
		swapped := *e
		swapped.Args = []*syntax.Expr{e.Args[0], literal(e.Args[1], value.String(sibling))}
		d.add(at, e, &swapped, e.Args[1].Pos, fmt.Sprintf(".%s in %s", sibling, quoted(e.Text)))
	}
}

// constant reports whether the rules fix the truth of e, and if so whether it holds.
func (r *Rules) constant(e *syntax.Expr) (holds, fixed bool) {
	switch {
	case slices.Contains(r.True, nameOf(e)):
		return true, true
	case slices.Contains(r.False, nameOf(e)):
		return false, true
	case e.Is("~"):
		holds, fixed = r.constant(e.Args[0])
		return fixed && !holds, fixed
	case e.Is("=>"):
		return r.constant(&syntax.Expr{Kind: syntax.Or, Args: []*syntax.Expr{applied(e, "~", e.Args[0]), e.Args[1]}})
	case e.Kind != syntax.And && e.Kind != syntax.Or:
		return false, false
	}
	decisive, allFixed := e.Kind == syntax.Or, true
	for _, arg := range e.Args {
		holds, fixed = r.constant(arg)
		if fixed && holds == decisive {
			return decisive, true
		}
		allFixed = allFixed && fixed
	}
	return allFixed && !decisive, allFixed
}

var comments = regexp.MustCompile(`\\\*.*|(?s:\(\*.*?\*\))`)

// quoted puts an expression on one line, in backticks.
func quoted(text string) string {
	return "`" + strings.Join(strings.Fields(comments.ReplaceAllString(text, " ")), " ") + "`"
}
