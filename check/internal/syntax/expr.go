package syntax

import "github.com/tidemark-project/tidemark/check/internal/value"

var junctions = map[string]Kind{`/\`: And, `\/`: Or, `\X`: Product}

// finish sets the position and text of e, which runs from first to the last token consumed.
func (p *parser) finish(first token, e *Expr) *Expr {
	e.Pos, e.Text = p.pos(first), p.src[first.start:p.tokens[p.at-1].end]
	return e
}

func (p *parser) expr() *Expr { return p.operand(nil) }

// operand parses what stands to the right of the operator outer.
func (p *parser) operand(outer *operator) *Expr {
	p.descend()
	defer p.ascend()
	first := p.peek()
	left := p.unary()
	var previous *operator
	for {
		op := infix[p.peek().symbol()]
		switch {
		case op == nil:
			return left
		case outer == nil || op.low > outer.high:
		case op.high < outer.low, (op == outer && op.associative):
			return left
		default:
			Fail(p.pos(p.peek()), "%s and %s need parentheses to tell which applies first", outer.name, op.name)
		}
		p.next()
		right := p.operand(op)
		switch kind, ok := junctions[op.name]; {
		case !ok:
			left = &Expr{Kind: Apply, Name: op.name, Args: []*Expr{left, right}}
		case op == previous:
			left.Args = append(left.Args, right)
		default:
			left = &Expr{Kind: kind, Args: []*Expr{left, right}}
		}
		p.finish(first, left)
		previous = op
	}
}

func (p *parser) unary() *Expr {
	first := p.peek()
	symbol := first.symbol()
	switch symbol {
	case `/\`, `\/`:
		return p.bullets()
	case "-":
		symbol = "-."
	}
	if op := prefix[symbol]; op != nil {
		p.next()
		return p.finish(first, &Expr{Kind: Apply, Name: op.name, Args: []*Expr{p.operand(op)}})
	}
	e := p.primary()
	for {
		switch {
		case p.sees("["), p.sees("."):
			e = &Expr{Kind: Index, Args: []*Expr{e, p.key()}}
		case postfix[p.peek().symbol()]:
			e = &Expr{Kind: Apply, Name: p.next().text, Args: []*Expr{e}}
		default:
			return e
		}
		p.finish(first, e)
	}
}

// bullets parses a list of /\ or \/ items, which indentation alone delimits.
func (p *parser) bullets() *Expr {
	first, outer := p.peek(), p.bulletColumn
	e := &Expr{Kind: junctions[first.text], Bulleted: true}
	for p.sees(first.text) && p.peek().col == first.col {
		p.next()
		p.bulletColumn = first.col
		e.Args = append(e.Args, p.expr())
		p.bulletColumn = outer
	}
	return p.finish(first, e)
}

// key parses .name, [a] or [a, b].
func (p *parser) key() *Expr {
	first := p.next()
	if first.text == "." {
		return p.finish(first, &Expr{Kind: Literal, Value: value.String(p.name().Text)})
	}
	keys := list(p, p.expr)
	p.expect("]")
	if len(keys) == 1 {
		return keys[0]
	}
	return p.finish(first, &Expr{Kind: Tuple, Args: keys})
}

func (p *parser) primary() *Expr {
	first := p.peek()
	switch first.kind {
	case tokNumber:
		e := &Expr{Kind: Literal, Value: p.number("")}
		if p.sees(".") && p.ahead(1).kind == tokNumber {
			p.at += 2
			e = &Expr{Kind: Unsupported, Name: "real numbers"}
		}
		return p.finish(first, e)
	case tokString:
		return p.finish(first, &Expr{Kind: Literal, Value: value.String(p.next().text)})
	case tokName:
		e := p.reference(true)
		if p.accept("::") { // a label
			return p.expr()
		}
		return e
	case tokSymbol:
		p.next()
		if first.text == "(" {
			e := p.expr()
			p.expect(")")
			return e
		}
		if _, isJunction := junctions[first.text]; infix[first.text] != nil && !isJunction && p.accept("(") { // as in <(a, b)
			return p.finish(first, &Expr{Kind: Apply, Name: first.text, Args: listUntil(p, ")", p.expr)})
		}
		if e := p.construct(first.text); e != nil {
			return p.finish(first, e)
		}
		p.at--
	}
	p.expected("an expression")
	return nil
}

// reference parses Name, Name(args) or I!J(args)!Name(args).
func (p *parser) reference(withArgs bool) *Expr {
	first := p.peek()
	var via []*Expr
	for {
		if via != nil && p.peek().kind != tokName && infix[p.peek().symbol()] == nil {
			whole := via[len(via)-1]
			if len(via) > 1 {
				whole.Via = via[:len(via)-1]
			}
			return p.finish(first, p.partOf(whole))
		}
		e := &Expr{Kind: Apply, Name: p.nameOrOperator().Text}
		if withArgs && p.accept("(") {
			e.Args = list(p, p.argument)
			p.expect(")")
		}
		p.finish(first, e)
		if !p.accept("!") {
			e.Via = via
			return e
		}
		via = append(via, e)
	}
}

// partOf parses the positions that follow "Name!". Name!: is the whole body.
func (p *parser) partOf(whole *Expr) *Expr {
	if p.accept(":") {
		return whole
	}
	for p.peek().kind == tokNumber {
		whole.Parts = append(whole.Parts, p.number("").Int())
		if !p.accept("!") {
			return whole
		}
	}
	return p.subexpression()
}

// subexpression passes over the rest of a name such as Op!2!(x), which proofs use.
func (p *parser) subexpression() *Expr {
	for more := true; more; more = p.accept("!") {
		t := p.next()
		if t.symbol() == "(" || (t.kind == tokName && p.accept("(")) {
			listUntil(p, ")", p.argument)
		}
	}
	return &Expr{Kind: Unsupported, Name: "this way to name a subexpression"}
}

// argument parses an expression, or an operator's bare symbol.
func (p *parser) argument() *Expr {
	t, after := p.peek(), p.ahead(1).symbol()
	if (infix[t.symbol()] != nil || prefix[t.symbol()] != nil) && (after == "," || after == ")") {
		return p.finish(t, &Expr{Kind: Apply, Name: p.next().text})
	}
	return p.expr()
}

// bounds parses x, y \in S, <<a, b>> \in T, giving each variable its own Bound.
func (p *parser) bounds(needSet bool) []Bound {
	var bounds []Bound
	for withoutSet := 0; ; { // the index of the first variable whose set is still to come
		if p.accept("<<") {
			bounds = append(bounds, Bound{Names: list(p, p.name), Tuple: true})
			p.expect(">>")
		} else {
			bounds = append(bounds, Bound{Names: []Name{p.name()}})
		}
		if p.accept(`\in`) {
			for set := p.expr(); withoutSet < len(bounds); withoutSet++ {
				bounds[withoutSet].Set = set
			}
		}
		if !p.accept(",") {
			if withoutSet < len(bounds) && (needSet || withoutSet > 0) {
				p.expected("`\\in`")
			}
			return bounds
		}
	}
}

// seesBounds reports whether variables and then \in lie ahead.
func (p *parser) seesBounds() bool {
	i := 0
	tuple := p.sees("<<")
	if tuple {
		i++
	}
	for p.ahead(i).kind == tokName && p.ahead(i+1).symbol() == "," {
		i += 2
	}
	if p.ahead(i).kind != tokName {
		return false
	}
	if tuple {
		return p.ahead(i+1).symbol() == ">>" && p.ahead(i+2).symbol() == `\in`
	}
	return p.ahead(i+1).symbol() == `\in`
}
