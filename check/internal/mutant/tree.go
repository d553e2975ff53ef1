package mutant

import (
	"iter"
	"slices"

	"github.com/tidemark-project/tidemark/check/internal/syntax"
	"github.com/tidemark-project/tidemark/check/internal/value"
)

// children yields the expressions directly inside e, without the definitions of a LET.
func children(e *syntax.Expr) iter.Seq[*syntax.Expr] {
	var all []*syntax.Expr
	for i, bound := range e.Bounds {
		if bound.Set != nil && (i == 0 || bound.Set != e.Bounds[i-1].Set) { // x, y \in S share their set
			all = append(all, bound.Set)
		}
	}
	all = append(all, e.Args...)
	for _, field := range e.Fields {
		all = append(all, field.Expr)
	}
	for _, update := range e.Updates {
		all = append(append(all, update.Path...), update.To)
	}
	if e.Kind == syntax.Lambda {
		all = append(all, e.Decls[0].Body)
	}
	return slices.Values(all)
}

// inspect calls visit for e and, while that returns true, for all that is inside it.
func inspect(e *syntax.Expr, visit func(*syntax.Expr) bool) {
	if e == nil || !visit(e) {
		return
	}
	if e.Kind == syntax.Let {
		for _, decl := range e.Decls {
			inspect(decl.Body, visit)
		}
	}
	for child := range children(e) {
		inspect(child, visit)
	}
}

// rebuilt returns a copy of e, with each of its children passed through edit.
func rebuilt(e *syntax.Expr, edit func(*syntax.Expr) *syntax.Expr) *syntax.Expr {
	each := func(list []*syntax.Expr) []*syntax.Expr {
		list = slices.Clone(list)
		for i := range list {
			list[i] = edit(list[i])
		}
		return list
	}
	c := *e
	c.Args, c.Bounds, c.Fields, c.Updates = each(e.Args), slices.Clone(e.Bounds), slices.Clone(e.Fields), slices.Clone(e.Updates)
	for i, bound := range e.Bounds {
		if bound.Set != nil {
			c.Bounds[i].Set = edit(bound.Set)
		}
	}
	for i, field := range e.Fields {
		c.Fields[i].Expr = edit(field.Expr)
	}
	for i, update := range e.Updates {
		c.Updates[i] = syntax.Update{Path: each(update.Path), To: edit(update.To)}
	}
	if e.Kind == syntax.Lambda {
		c.Decls = []*syntax.Decl{redefined(e.Decls[0], "", edit)}
	}
	return &c
}

// redefined returns a copy of d, with a suffix on its name and its expressions passed through edit.
func redefined(d *syntax.Decl, suffix string, edit func(*syntax.Expr) *syntax.Expr) *syntax.Decl {
	c := *d
	c.Name.Text += suffix
	if d.Body != nil {
		c.Body = edit(d.Body)
	}
	c.With = slices.Clone(d.With)
	for i, substitution := range d.With {
		c.With[i].Expr = edit(substitution.Expr)
	}
	return &c
}

// nameOf returns the name that e refers to or applies, or "" if there is none or it belongs to an instance.
func nameOf(e *syntax.Expr) string {
	if e.Is(e.Name) {
		return e.Name
	}
	return ""
}

// fieldOf returns f if e is x.f, and else "".
func fieldOf(e *syntax.Expr) string {
	if e.Kind != syntax.Index || e.Args[1].Kind != syntax.Literal || e.Args[1].Value.Kind() != value.KindString {
		return ""
	}
	return e.Args[1].Value.Text()
}

func literal(at *syntax.Expr, v value.Value) *syntax.Expr {
	return &syntax.Expr{Kind: syntax.Literal, Pos: at.Pos, Text: v.String(), Value: v}
}

func applied(at *syntax.Expr, name string, args ...*syntax.Expr) *syntax.Expr {
	return &syntax.Expr{Kind: syntax.Apply, Pos: at.Pos, Text: name, Name: name, Args: args}
}
