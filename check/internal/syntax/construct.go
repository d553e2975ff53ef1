package syntax

// construct parses the rest of the form that a keyword or bracket has opened.
// It returns nil if the symbol opens none.
func (p *parser) construct(symbol string) *Expr {
	switch symbol {
	case "@":
		return &Expr{Kind: Apply, Name: "@"}
	case "IF":
		return &Expr{Kind: If, Args: []*Expr{p.expr(), p.after("THEN"), p.after("ELSE")}}
	case "CASE":
		return p.cases()
	case "LET":
		e := &Expr{Kind: Let, Decls: p.definitions()}
		for !p.accept("IN") {
			e.Decls = append(e.Decls, p.definitions()...)
		}
		e.Args = []*Expr{p.expr()}
		return e
	case "LAMBDA":
		name := p.asName(p.tokens[p.at-1])
		return &Expr{Kind: Lambda, Decls: []*Decl{{Name: name, Params: list(p, p.param), Body: p.after(":")}}}
	case `\A`:
		return p.binder(Forall)
	case `\E`:
		return p.binder(Exists)
	case "CHOOSE":
		e := p.binder(Choose)
		if len(e.Bounds) > 1 {
			Fail(e.Bounds[1].Names[0].Pos, "CHOOSE binds one variable or one tuple")
		}
		return e
	case `\AA`, `\EE`:
		p.binder(Unsupported)
		return &Expr{Kind: Unsupported, Name: "temporal quantifiers"}
	case "WF_":
		return p.fairness(Weak)
	case "SF_":
		return p.fairness(Strong)
	case "{":
		return p.braces()
	case "[":
		return p.brackets()
	case "<<":
		return p.angles()
	}
	return nil
}

func (p *parser) after(symbol string) *Expr {
	p.expect(symbol)
	return p.expr()
}

func (p *parser) binder(kind Kind) *Expr {
	return &Expr{Kind: kind, Bounds: p.bounds(false), Args: []*Expr{p.after(":")}}
}

func (p *parser) cases() *Expr {
	e := &Expr{Kind: Case, Args: []*Expr{p.expr(), p.after("->")}}
	for p.accept("[]") {
		if p.accept("OTHER") {
			e.Args = append(e.Args, p.after("->"))
			break
		}
		e.Args = append(e.Args, p.expr(), p.after("->"))
	}
	return e
}

func (p *parser) fairness(kind Kind) *Expr {
	subscript := p.subscript()
	action := p.after("(")
	p.expect(")")
	return &Expr{Kind: kind, Args: []*Expr{action, subscript}}
}

func (p *parser) subscript() *Expr {
	p.descend()
	defer p.ascend()
	if p.peek().kind == tokName {
		return p.reference(false)
	}
	return p.primary()
}

func (p *parser) angles() *Expr {
	if p.accept(">>") {
		return &Expr{Kind: Tuple}
	}
	items := list(p, p.expr)
	if len(items) == 1 && p.accept(">>_") {
		return &Expr{Kind: Angle, Args: []*Expr{items[0], p.subscript()}}
	}
	p.expect(">>")
	return &Expr{Kind: Tuple, Args: items}
}

func (p *parser) braces() *Expr {
	if p.accept("}") {
		return &Expr{Kind: SetOf}
	}
	bounded := p.seesBounds()
	e := &Expr{Kind: SetOf, Args: list(p, p.expr)}
	if head := e.Args[0]; len(e.Args) == 1 && p.accept(":") {
		if bounded && head.Is(`\in`) {
			e = &Expr{Kind: Filter, Bounds: []Bound{asBound(head)}, Args: []*Expr{p.expr()}}
		} else {
			e.Kind, e.Bounds = Map, p.bounds(true)
		}
	}
	p.expect("}")
	return e
}

// asBound rereads x \in S or <<x, y>> \in S as binding its variables.
func asBound(in *Expr) Bound {
	b := Bound{Set: in.Args[1]}
	variables := in.Args[:1]
	b.Tuple = variables[0].Kind == Tuple
	if b.Tuple {
		variables = variables[0].Args
	}
	for _, v := range variables {
		b.Names = append(b.Names, Name{v.Name, v.Pos})
	}
	return b
}

func (p *parser) brackets() *Expr {
	var e *Expr
	switch second := p.ahead(1).symbol(); {
	case p.peek().kind == tokName && second == "|->":
		e = &Expr{Kind: Record, Fields: p.fields(second)}
	case p.peek().kind == tokName && second == ":":
		e = &Expr{Kind: RecordSet, Fields: p.fields(second)}
	case p.seesBounds():
		e = &Expr{Kind: Func, Bounds: p.bounds(true), Args: []*Expr{p.after("|->")}}
	default:
		switch head := p.expr(); {
		case p.accept("]_"):
			return &Expr{Kind: Square, Args: []*Expr{head, p.subscript()}}
		case p.accept("->"):
			e = &Expr{Kind: FuncSet, Args: []*Expr{head, p.expr()}}
		case p.accept("EXCEPT"):
			e = &Expr{Kind: Except, Args: []*Expr{head}, Updates: list(p, p.update)}
		default:
			p.expected("`EXCEPT`, `->` or `]_`")
		}
	}
	p.expect("]")
	return e
}

func (p *parser) fields(separator string) []Field {
	seen := map[string]bool{}
	return list(p, func() Field {
		name := p.name()
		if seen[name.Text] {
			Fail(name.Pos, "the field %s appears twice", name.Text)
		}
		seen[name.Text] = true
		return Field{name, p.after(separator)}
	})
}

func (p *parser) update() (u Update) {
	p.expect("!")
	for p.sees("[") || p.sees(".") {
		u.Path = append(u.Path, p.key())
	}
	if u.Path == nil {
		p.expected("`[` or `.`")
	}
	u.To = p.after("=")
	return u
}
