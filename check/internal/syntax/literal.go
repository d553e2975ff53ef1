package syntax

import "github.com/tidemark-project/tidemark/check/internal/value"

// maxRanged limits the total number of members in all the ranges, such as 1..9, of one text.
const maxRanged = 1 << 20

// ParseValue parses a value as TLC prints it. Bare names are model values.
func ParseValue(text string) (_ value.Value, err error) {
	defer Catch(&err)
	p := &literalParser{parser: newParser("value", text, 0)}
	v := p.literal()
	if p.peek().start < len(text) {
		p.expected("the end of the value")
	}
	return v, nil
}

type literalParser struct {
	*parser
	ranged int
}

func (p *literalParser) literal() value.Value {
	v := p.atom()
	if !p.accept(":>") {
		return v
	}
	pairs := []value.Pair{{Key: v, Value: p.atom()}}
	for p.accept("@@") {
		key := p.atom()
		p.expect(":>")
		pairs = append(pairs, value.Pair{Key: key, Value: p.atom()})
	}
	return value.Func(pairs...)
}

func (p *literalParser) atom() value.Value {
	p.descend()
	defer p.ascend()
	switch t := p.peek(); {
	case t.kind == tokNumber, p.sees("-"):
		return p.numberOrRange()
	case t.kind == tokString:
		return value.String(p.next().text)
	case t.kind == tokName && (t.text == "TRUE" || t.text == "FALSE"):
		return value.Bool(p.next().text == "TRUE")
	case t.kind == tokName:
		return value.Model(p.next().text)
	case p.accept("{"):
		return value.Set(listUntil(p.parser, "}", p.literal)...)
	case p.accept("<<"):
		return value.Seq(listUntil(p.parser, ">>", p.literal)...)
	case p.accept("["):
		return value.Func(listUntil(p.parser, "]", p.field)...)
	case p.accept("("):
		v := p.literal()
		p.expect(")")
		return v
	}
	p.expected("a value")
	return value.Value{}
}

func (p *literalParser) field() value.Pair {
	name := p.name()
	p.expect("|->")
	return value.Pair{Key: value.String(name.Text), Value: p.literal()}
}

func (p *literalParser) numberOrRange() value.Value {
	first, low := p.peek(), p.signed()
	if !p.accept("..") {
		return low
	}
	high := p.signed()
	p.ranged += max(0, high.Int()-low.Int()+1)
	if p.ranged > maxRanged {
		Fail(p.pos(first), "ranges here may hold at most %d numbers in all", maxRanged)
	}
	return value.Range(low.Int(), high.Int())
}

func (p *literalParser) signed() value.Value {
	if p.accept("-") {
		return p.number("-")
	}
	return p.number("")
}
