package eval

import "github.com/tidemark-project/tidemark/check/internal/syntax"

// This pass checks every name and every call once, used or not, so that the
// compiler can assume that names are defined and arities match.

func placeholders(params []syntax.Param) []*symbol {
	symbols := make([]*symbol, len(params))
	for i, p := range params {
		symbols[i] = &symbol{kind: boundSymbol, pos: p.Name.Pos, params: make([]syntax.Param, p.Arity)}
	}
	return symbols
}

// announced reports whether s is declared RECURSIVE and not yet defined.
func (s *symbol) announced() bool { return s.recursive && s.body == nil }

func checkFresh(name syntax.Name, en env) {
	if s := en.scope.lookup(name.Text); s != nil {
		syntax.Fail(name.Pos, "%s is already defined, at %s", name.Text, s.pos)
	}
}

func checkParams(params []syntax.Param, en env) env {
	for i, s := range placeholders(params) {
		checkFresh(params[i].Name, en)
		en = en.with(params[i].Name.Text, s)
	}
	return en
}

func (c *compiler) checkDecl(d *syntax.Decl, en env) {
	if s := en.scope.names[d.Name.Text].symbol; s != nil && s.announced() && (d.Kind == syntax.Operator || d.Kind == syntax.Function) {
		checkArity(d.Name.Pos, d.Name.Text, len(s.params), len(d.Params))
		s.params = d.Params
	} else {
		checkFresh(d.Name, en)
	}
	switch d.Kind {
	case syntax.Function:
		c.check(d.Body, en.with(d.Name.Text, &symbol{kind: boundSymbol, pos: d.Name.Pos}))
	case syntax.Operator, syntax.Assume, syntax.Theorem:
		c.check(d.Body, checkParams(d.Params, en))
	case syntax.Instance:
		en = checkParams(d.Params, en)
		for _, f := range d.With {
			c.checkArgument(f.Expr, en)
		}
	}
}

// checkArgument checks what may be an operator, and returns its arity.
func (c *compiler) checkArgument(e *syntax.Expr, en env) int {
	switch {
	case e.Kind == syntax.Lambda:
		c.check(e.Decls[0].Body, checkParams(e.Decls[0].Params, en))
		return len(e.Decls[0].Params)
	case e.Kind == syntax.Apply && e.Args == nil:
		return len(c.checkName(e, en).params)
	}
	c.check(e, en)
	return 0
}

func (c *compiler) checkName(e *syntax.Expr, en env) *symbol {
	for _, via := range e.Via {
		for _, arg := range via.Args {
			c.checkArgument(arg, en)
		}
	}
	s := c.lookup(e, en)
	if s.kind == instanceSymbol {
		syntax.Fail(e.Pos, "%s is an instance: name a definition in it, as in %[1]s!Name", e.Name)
	}
	return s
}

func (c *compiler) check(e *syntax.Expr, en env) {
	defer c.enter(e)()
	switch e.Kind {
	case syntax.Apply:
		s := c.checkName(e, en)
		checkArity(e.Pos, e.Name, len(s.params), len(e.Args))
		for i, arg := range e.Args {
			want := s.params[i].Arity
			if got := c.checkArgument(arg, en); got != want && !s.announced() {
				syntax.Fail(arg.Pos, "this takes %d arguments, and %s needs one that takes %d", got, e.Name, want)
			}
		}
		return
	case syntax.Lambda:
		syntax.Fail(e.Pos, "LAMBDA can only be an argument")
	case syntax.Let:
		en = c.let(e, en, true)
	}
	inner := en
	for _, b := range e.Bounds {
		if b.Set != nil {
			c.check(b.Set, en)
		}
		for _, name := range b.Names {
			inner = checkParams([]syntax.Param{{Name: name}}, inner)
		}
	}
	for _, arg := range e.Args {
		c.check(arg, inner)
	}
	for _, f := range e.Fields {
		c.check(f.Expr, en)
	}
	for _, u := range e.Updates {
		for _, key := range u.Path {
			c.check(key, en)
		}
		c.check(u.To, en.with("@", &symbol{kind: boundSymbol}))
	}
}
