package syntax

import "regexp"

var (
	moduleStart = regexp.MustCompile(`-{4,}\s*MODULE\b`)
	// A module that follows another in one file starts a line.
	laterModuleStart = regexp.MustCompile(`(?m)^(-{4,}\s*MODULE)\s+(\w+)`)
)

// ParseModule parses the first module in a file. Errors are of type *Error.
func ParseModule(file string, src []byte) (_ *Module, err error) {
	defer Catch(&err)
	return firstModule(file, src).module(), nil
}

// firstModule returns a parser that stands after the file's first keyword MODULE.
func firstModule(file string, src []byte) *parser {
	text := Text(src)
	start := moduleStart.FindStringIndex(text)
	if start == nil {
		Fail(Pos{file, 1, 1}, "no module here: expected a line such as ---- MODULE Name ----")
	}
	return newParser(file, text, start[1])
}

// FindModule parses the named module from a file that holds several, one after
// another. It returns nil if the file has none of that name.
func FindModule(file string, src []byte, name string) (_ *Module, err error) {
	defer Catch(&err)
	text := Text(src)
	for _, at := range laterModuleStart.FindAllStringSubmatchIndex(text, -1) {
		keywordEnd, found := at[3], text[at[4]:at[5]]
		if found == name {
			return newParser(file, text, keywordEnd).module(), nil
		}
	}
	return nil, nil
}

// module parses what follows the keyword MODULE.
func (p *parser) module() *Module {
	m := &Module{}
	m.Name, m.Extends = p.header()
	for p.peek().kind != tokEnd {
		m.Decls = append(m.Decls, p.unit()...)
	}
	p.closingLine()
	return m
}

func (p *parser) header() (name Name, extends []Name) {
	name = p.name()
	p.expect("----")
	if p.accept("EXTENDS") {
		extends = list(p, p.name)
	}
	return name, extends
}

func (p *parser) closingLine() {
	if p.peek().text != "====" {
		p.expected("the module's closing line of ====")
	}
}

func (p *parser) unit() []*Decl {
	first := p.next()
	switch first.symbol() {
	case "----":
		if p.sees("MODULE") {
			Refuse(p.pos(first), "a module inside a module")
		}
		return nil
	case "CONSTANT", "CONSTANTS":
		return p.declarations(Parameter)
	case "VARIABLE", "VARIABLES":
		return list(p, func() *Decl { return &Decl{Kind: Variable, Name: p.name()} })
	case "ASSUME", "ASSUMPTION", "AXIOM":
		return p.assumption(first)
	case "THEOREM", "LEMMA", "PROPOSITION", "COROLLARY":
		return p.theorem(first)
	case "USE":
		p.facts()
		return nil
	case "HIDE":
		for _, fact := range p.facts() {
			if fact != nil && (fact.Kind != Apply || fact.Is("TRUE") || fact.Is("FALSE")) {
				Fail(fact.Pos, "HIDE takes only the names of theorems and assumptions")
			}
		}
		return nil
	case "LOCAL":
		d := p.definition()
		d.Local = true
		return []*Decl{d}
	}
	p.at--
	return p.definitions()
}

// definitions parses one item that may stand in a module or a LET.
func (p *parser) definitions() []*Decl {
	if p.accept("RECURSIVE") {
		return p.declarations(Recursive)
	}
	return []*Decl{p.definition()}
}

func (p *parser) declarations(kind DeclKind) []*Decl {
	return list(p, func() *Decl {
		param := p.param()
		return &Decl{Kind: kind, Name: param.Name, Params: make([]Param, param.Arity)}
	})
}

// param parses x, Op(_, _) or _ + _.
func (p *parser) param() Param {
	if p.accept("_") {
		op := p.peek()
		if infix[op.symbol()] == nil {
			p.expected("an infix operator")
		}
		p.next()
		p.expect("_")
		return Param{p.asName(op), 2}
	}
	param := Param{Name: p.name()}
	if p.accept("(") {
		param.Arity = len(listUntil(p, ")", func() bool { p.expect("_"); return true }))
	}
	return param
}

func (p *parser) definition() *Decl {
	first := p.peek()
	if p.sees("INSTANCE") {
		return p.instance(&Decl{Name: Name{Pos: p.pos(first)}})
	}
	if first.kind != tokName && !p.sees("-.") {
		p.expected("a definition")
	}
	d := &Decl{Name: p.asName(p.next())}
	switch op := p.peek(); {
	case d.Name.Text == "-.":
		d.Params = []Param{{Name: p.name()}}
	case p.accept("("):
		d.Params = listUntil(p, ")", p.param)
	case p.accept("["):
		bounds := p.bounds(true)
		p.expect("]")
		p.expect("==")
		d.Kind, d.Body = Function, p.finish(first, &Expr{Kind: Func, Bounds: bounds, Args: []*Expr{p.expr()}})
		return d
	case infix[op.symbol()] != nil && p.ahead(2).symbol() == "==":
		d.Name, d.Params = p.asName(p.next()), []Param{{Name: p.asName(first)}, {Name: p.name()}}
	case postfix[op.symbol()]:
		d.Name, d.Params = p.asName(p.next()), []Param{{Name: p.asName(first)}}
	}
	p.expect("==")
	if p.sees("INSTANCE") {
		return p.instance(d)
	}
	d.Body = p.expr()
	return d
}

func (p *parser) instance(d *Decl) *Decl {
	p.expect("INSTANCE")
	d.Kind, d.Module = Instance, p.name()
	if p.accept("WITH") {
		d.With = list(p, func() Field {
			name := p.nameOrOperator()
			p.expect("<-")
			return Field{name, p.argument()}
		})
	}
	return d
}

func (p *parser) nameOrOperator() Name {
	if infix[p.peek().symbol()] != nil {
		return p.asName(p.next())
	}
	return p.name()
}

// title parses the optional "Name ==" of an assumption or theorem.
func (p *parser) title() (name Name) {
	if p.ahead(1).symbol() == "==" {
		name = p.name()
		p.next()
	}
	return name
}

// assumption parses an ASSUME, or an AXIOM, which is taken on trust like a theorem.
func (p *parser) assumption(keyword token) (decls []*Decl) {
	name, body := p.title(), p.expr()
	if name.Text != "" {
		decls = append(decls, &Decl{Name: name, Body: body})
	}
	kind := Assume
	if keyword.text == "AXIOM" {
		kind = Theorem
	}
	return append(decls, &Decl{Kind: kind, Name: Name{Pos: p.pos(keyword)}, Body: body})
}
