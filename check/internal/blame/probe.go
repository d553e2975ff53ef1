package blame

import (
	"fmt"
	"strings"

	"github.com/tidemark-project/tidemark/check/internal/syntax"
	"github.com/tidemark-project/tidemark/check/internal/value"
)

// rewriter rewrites a false formula as a TLA+ expression for the set of reasons
// why it is false. A reason is a list: <<expression's text, its value, rest>>.
type rewriter struct{ source string }

const endOfList = "<<>>"

func (p rewriter) reasons(e *syntax.Expr, depth int) string {
	switch {
	case e.Kind == syntax.Forall:
		rest := fmt.Sprintf("tidemarkRest%d", depth)
		list := rest
		for i := len(e.Bounds) - 1; i >= 0; i-- {
			for j := len(e.Bounds[i].Names) - 1; j >= 0; j-- {
				name := e.Bounds[i].Names[j].Text
				list = fact(name, name, list)
			}
		}
		each := fmt.Sprintf("{%s : %s \\in %s}", list, rest, p.reasons(e.Args[0], depth+1))
		bounds := strings.TrimPrefix(strings.TrimPrefix(before(e, ":"), `\forall`), `\A`)
		return fmt.Sprintf("(UNION {%s : %s})", p.unless(e.Args[0], each), p.aligned(bounds))
	case e.Kind == syntax.Let:
		return fmt.Sprintf("(%s IN %s)", p.aligned(before(e, "IN")), p.reasons(e.Args[0], depth))
	case e.Kind == syntax.And:
		first := "{}"
		for i := len(e.Args) - 1; i >= 0; i-- {
			first = fmt.Sprintf("(IF %s THEN %s ELSE %s)", p.quote(e.Args[i]), first, p.reasons(e.Args[i], depth))
		}
		return first
	case e.Is("=>"):
		return p.reasons(e.Args[1], depth)
	case e.Is(`\subseteq`):
		a, b := e.Args[0], e.Args[1]
		return "{" + fact(a.Text+" but not in "+b.Text, p.quote(a)+` \ `+p.quote(b), endOfList) + "}"
	case e.Is("="), e.Is(`\in`):
		list := endOfList
		for i := 1; i >= 0; i-- {
			if side := e.Args[i]; side.Kind != syntax.Literal && side.Text != "{}" {
				list = fact(side.Text, p.quote(side), list)
			}
		}
		return "{" + list + "}"
	}
	return "{" + fact(e.Text, "FALSE", endOfList) + "}"
}

// unless returns an expression that is the empty set if e holds, and reasons otherwise.
func (p rewriter) unless(e *syntax.Expr, reasons string) string {
	return fmt.Sprintf("(IF %s THEN {} ELSE %s)", p.quote(e), reasons)
}

func fact(text, expression, rest string) string {
	return fmt.Sprintf("<<%s, %s, %s>>", value.String(strings.Join(strings.Fields(text), " ")), expression, rest)
}

// before returns the text of e up to the token that opens its body.
func before(e *syntax.Expr, token string) string {
	head := e.Text[:strings.LastIndex(e.Text, e.Args[0].Text)]
	return head[:max(0, strings.LastIndex(head, token))]
}

func (p rewriter) quote(e *syntax.Expr) string { return "(" + p.aligned(e.Text) + ")" }

// aligned puts text in the column where the source has it, which bulleted lists need.
func (p rewriter) aligned(text string) string {
	at := max(0, strings.Index(p.source, text))
	column := at - strings.LastIndexByte(p.source[:at], '\n') - 1
	return "\n" + strings.Repeat(" ", column) + text + "\n"
}
