package syntax

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/tidemark-project/tidemark/check/internal/value"
)

// maxDepth bounds nesting, so that no input can exhaust the stack.
const maxDepth = 500

// parser is a cursor over tokens.
type parser struct {
	file, src string
	tokens    []token
	at        int
	depth     int
	// bulletColumn is the column of the innermost /\ or \/ of a list. A token at or
	// left of it ends the list's current item.
	bulletColumn int
}

func newParser(file, src string, offset int) *parser {
	return &parser{file: file, src: src, tokens: tokenize(file, src, offset)}
}

// lineEnds turns a lone carriage return, which SANY takes for a line's end, into a line feed.
var lineEnds = strings.NewReplacer("\r\n", "\r\n", "\r", "\n")

// Text returns a file as the parsers read it: with no byte order mark, and a line feed ending every line.
func Text(src []byte) string {
	return lineEnds.Replace(strings.TrimPrefix(string(src), "\ufeff"))
}

func (p *parser) ahead(n int) token {
	t := p.tokens[min(p.at+n, len(p.tokens)-1)]
	if t.col <= p.bulletColumn {
		t.kind = tokEnd
	}
	return t
}

func (p *parser) peek() token { return p.ahead(0) }

func (p *parser) next() token {
	t := p.peek()
	if t.kind != tokEnd {
		p.at++
	}
	return t
}

func (p *parser) pos(t token) Pos { return Pos{p.file, t.line, t.col} }

// symbol returns the text of a keyword, operator or punctuation, else "".
func (t token) symbol() string {
	if t.kind != tokSymbol {
		return ""
	}
	return t.text
}

func (p *parser) sees(symbol string) bool { return p.peek().symbol() == symbol }

func (p *parser) accept(symbol string) bool {
	if !p.sees(symbol) {
		return false
	}
	p.at++
	return true
}

func (p *parser) expect(symbol string) {
	if !p.accept(symbol) {
		p.expected("`" + symbol + "`")
	}
}

func (p *parser) expected(what string) {
	t := p.peek()
	found := "the end of the file"
	if t.end > t.start {
		found = fmt.Sprintf("`%.40s`", p.src[t.start:t.end])
	}
	if t.col <= p.bulletColumn && p.at < len(p.tokens)-1 {
		found += ", which is not indented past its bullet"
	}
	Fail(p.pos(t), "expected %s, found %s", what, found)
}

func (p *parser) name() Name {
	if p.peek().kind != tokName {
		p.expected("a name")
	}
	return p.asName(p.next())
}

func (p *parser) asName(t token) Name { return Name{t.text, p.pos(t)} }

func (p *parser) number(sign string) value.Value {
	if p.peek().kind != tokNumber {
		p.expected("a number")
	}
	t := p.next()
	n, err := strconv.ParseInt(sign+t.text, 0, 32)
	if err != nil {
		Fail(p.pos(t), "%.40s does not fit a 32-bit integer", sign+t.text)
	}
	return value.Int(int(n))
}

func (p *parser) descend() {
	p.depth++
	if p.depth > maxDepth {
		Fail(p.pos(p.peek()), "nested more than %d deep", maxDepth)
	}
}

func (p *parser) ascend() { p.depth-- }

// list parses one or more items separated by commas.
func list[T any](p *parser, item func() T) []T {
	items := []T{item()}
	for p.accept(",") {
		items = append(items, item())
	}
	return items
}

// listUntil parses zero or more items and the symbol that closes them.
func listUntil[T any](p *parser, end string, item func() T) []T {
	if p.accept(end) {
		return nil
	}
	items := list(p, item)
	p.expect(end)
	return items
}
