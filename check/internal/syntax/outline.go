package syntax

import (
	"strconv"
	"strings"
)

// Outline is what a module claims, and what it takes on trust.
type Outline struct {
	Name        Name
	Theorems    []Claim // lemmas, propositions and corollaries too
	Assumptions []Claim // axioms too
	// Gaps are the theorems and steps whose proof is OMITTED or absent.
	Gaps []Pos
	// Uses is set if a USE outside any proof asserts a fact, which a prover has to check.
	Uses bool
}

// Claim is a theorem or an assumption.
type Claim struct {
	Keyword, Name string // Name may be empty
	Pos           Pos
	LastLine      int    // of its proof
	Statement     string // as written
	Offset        int    // of Statement, in what Text returns
}

// ParseOutline reads the first module in a file. Unlike ParseModule it follows
// proofs step by step, and so it fails on a step that names another inside an expression.
func ParseOutline(file string, src []byte) (_ *Outline, err error) {
	defer Catch(&err)
	p := &outliner{parser: firstModule(file, src)}
	p.outline.Name, _ = p.header()
	for p.peek().kind != tokEnd {
		switch p.peek().symbol() {
		case "THEOREM", "LEMMA", "PROPOSITION", "COROLLARY":
			theorem := p.claim()
			p.proof(theorem.Pos, 0)
			theorem.LastLine = p.tokens[p.at-1].line
			p.outline.Theorems = append(p.outline.Theorems, theorem)
		case "ASSUME", "ASSUMPTION", "AXIOM":
			p.outline.Assumptions = append(p.outline.Assumptions, p.claim())
		case "USE":
			p.next()
			p.outline.Uses = len(p.facts()) > 0 || p.outline.Uses
		default:
			p.unit()
		}
	}
	p.closingLine()
	return &p.outline, nil
}

type outliner struct {
	*parser
	outline Outline
}

func (p *outliner) claim() Claim {
	keyword, name := p.next(), p.title()
	start := p.peek().start
	if p.accept("ASSUME") {
		p.skipAssumeProve(keyword)
	} else {
		p.expr()
	}
	last := p.tokens[p.at-1]
	return Claim{Keyword: keyword.text, Name: name.Text, Pos: p.pos(keyword), LastLine: last.line, Statement: p.src[start:last.end], Offset: start}
}

// proof reads the proof of what stands at owner, whose level is 0 for a theorem.
func (p *outliner) proof(owner Pos, level int) {
	p.descend()
	defer p.ascend()
	announced := p.accept("PROOF")
	switch inner := p.stepLevel(level, announced || level == 0); {
	case p.accept("BY"):
		p.facts()
	case p.accept("OBVIOUS"):
	case inner > level:
		p.steps(inner)
	default:
		p.accept("OMITTED")
		p.outline.Gaps = append(p.outline.Gaps, owner)
	}
}

// stepLevel returns the level of the step that comes next, or 0 if none does.
// <*> stays at the current level, except where it opens a proof.
func (p *outliner) stepLevel(current int, opens bool) int {
	if p.peek().kind != tokStep {
		return 0
	}
	number, _, _ := strings.Cut(p.peek().text[1:], ">")
	switch level, err := strconv.Atoi(number); {
	case err == nil:
		return level
	case number == "+" || opens:
		return current + 1
	}
	return current
}

func (p *outliner) steps(level int) {
	for first := true; ; first = false {
		if !first && p.stepLevel(level, false) != level {
			p.expected("a step of level " + strconv.Itoa(level))
		}
		step := p.pos(p.next())
		switch {
		case p.accept("QED"):
			p.proof(step, level)
			return
		case p.accept("USE"), p.accept("HIDE"):
			p.facts()
		case p.skipStatement():
			p.proof(step, level)
		}
	}
}

var (
	endsStatement = wordSet(`BY OBVIOUS OMITTED PROOF`)
	takesNoProof  = wordSet(`DEFINE HAVE TAKE WITNESS INSTANCE`)
)

// skipStatement passes over what a step says, and reports whether that needs a proof.
func (p *outliner) skipStatement() (needsProof bool) {
	needsProof = p.peek().kind == tokString || !takesNoProof[p.peek().text]
	inLet := false
	for t := p.peek(); t.kind != tokEnd && t.kind != tokStep; t = p.peek() {
		if endsStatement[t.symbol()] || outsideProofs[t.symbol()] {
			break
		}
		inLet = inLet || t.symbol() == "LET"
		if t.symbol() == "==" && !inLet { // a definition may leave out DEFINE
			needsProof = false
		}
		p.next()
	}
	return needsProof
}
