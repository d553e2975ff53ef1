package syntax

// Proofs are not checked, but they are parsed far enough to find where they end,
// so that the declarations after them are never lost.

// outsideProofs are the keywords that only a module's own units begin with.
var outsideProofs = wordSet(`---- ASSUMPTION AXIOM CONSTANTS COROLLARY LEMMA LOCAL PROPOSITION THEOREM VARIABLES`)

// theorem parses a theorem and its proof. A named theorem is also a definition.
func (p *parser) theorem(keyword token) (decls []*Decl) {
	name := p.title()
	if p.accept("ASSUME") {
		p.skipAssumeProve(keyword)
	} else {
		statement := &Decl{Kind: Theorem, Name: Name{Pos: p.pos(keyword)}, Body: p.expr()}
		if name.Text != "" {
			statement.Kind, statement.Name = Operator, name
		}
		decls = append(decls, statement)
	}
	p.skipProof(keyword)
	return decls
}

// skipAssumeProve passes over the rest of ASSUME ... PROVE e, which may nest.
func (p *parser) skipAssumeProve(theorem token) {
	for open := 1; open > 0; {
		switch p.nextInProof(theorem, "PROVE") {
		case "ASSUME":
			open++
		case "PROVE":
			open--
		}
	}
	p.expr()
}

// skipProof passes over a proof, if one follows. Every list of steps ends with
// a QED step, and no unit of a module begins with a step's number. So the proof
// is over when the proof of a QED step is not followed by another step.
func (p *parser) skipProof(theorem token) {
	for {
		announced := p.accept("PROOF")
		switch {
		case p.accept("BY"):
			p.facts()
		case p.accept("OBVIOUS"), p.accept("OMITTED"):
		case announced && p.peek().kind != tokStep:
			p.expected("a proof")
		}
		if p.peek().kind != tokStep {
			return
		}
		for symbol := ""; symbol != "QED"; {
			symbol = p.nextInProof(theorem, "QED")
		}
	}
}

// nextInProof consumes a token on the way to the awaited keyword, and returns its symbol.
func (p *parser) nextInProof(theorem token, awaited string) string {
	t := p.next()
	if t.kind == tokEnd || outsideProofs[t.symbol()] {
		Fail(p.pos(theorem), "this %s lacks its %s", theorem.text, awaited)
	}
	return t.symbol()
}

// facts parses what follows BY, USE or HIDE. A fact that names a step is nil.
func (p *parser) facts() (facts []*Expr) {
	p.acceptWord("ONLY")
	if !p.seesWord("DEF") && !p.seesWord("DEFS") {
		facts = list(p, p.fact)
	}
	if p.acceptWord("DEF") || p.acceptWord("DEFS") {
		list(p, p.citedDefinition)
	}
	return facts
}

func (p *parser) fact() *Expr {
	if p.accept("MODULE") {
		return p.reference(false)
	}
	if p.peek().kind != tokStep {
		return p.expr()
	}
	p.next()
	if p.accept("!") {
		return p.subexpression()
	}
	return nil
}

func (p *parser) citedDefinition() *Expr {
	symbol := p.peek().symbol()
	if prefix[symbol] != nil || postfix[symbol] {
		p.next()
		return nil
	}
	p.accept("MODULE")
	return p.reference(true)
}

// seesWord reports whether the next token is word. It is for the words that are keywords only
// inside proofs, which the lexer reads as names.
func (p *parser) seesWord(word string) bool {
	return p.peek().kind == tokName && p.peek().text == word
}

func (p *parser) acceptWord(word string) bool {
	if !p.seesWord(word) {
		return false
	}
	p.next()
	return true
}
