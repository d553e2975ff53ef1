package eval

import (
	"fmt"
	"slices"
	"strings"

	"github.com/tidemark-project/tidemark/check/internal/syntax"
	"github.com/tidemark-project/tidemark/check/internal/value"
)

// TLC's text for a value depends on how the value was made: 1..3 does not print
// as {1, 2, 3}, and fields and strings come in the order that TLC first read
// them. So ToString follows the expression as far as that decides the text. Past
// that, it refuses a value with several possible texts, unless the text is only shown.

func (c *compiler) toString(e *syntax.Expr, en env) code {
	text := c.text(e.Args[0], en)
	return func(m *Machine) value.Value { return value.String(text(m)) }
}

func (c *compiler) text(e *syntax.Expr, en env) func(*Machine) string {
	var labels []string
	var parts []func(*Machine) string
	open, end := "<<", ">>"
	switch e.Kind {
	case syntax.Tuple:
		for _, item := range e.Args {
			labels, parts = append(labels, ""), append(parts, c.text(item, en))
		}
	case syntax.Record:
		open, end = "[", "]"
		for _, f := range e.Fields {
			labels, parts = append(labels, f.Name.Text+" |-> "), append(parts, c.text(f.Expr, en))
		}
	default:
		return c.valueText(e, en)
	}
	return func(m *Machine) string {
		texts := make([]string, len(parts))
		for i, part := range parts {
			texts[i] = labels[i] + part(m)
		}
		return open + strings.Join(texts, ", ") + end
	}
}

func (c *compiler) valueText(e *syntax.Expr, en env) func(*Machine) string {
	if c.infinite(e, en) {
		return func(*Machine) string { return e.Text }
	}
	head, inner := c.head(e, en)
	run, isInterval := c.value(e, en), c.standard(head, inner) == ".."
	return func(m *Machine) string {
		v := run(m)
		if isInterval && v.Len() > 0 {
			return fmt.Sprintf("%s..%s", v.Elems()[0], v.Elems()[v.Len()-1])
		}
		listedNumbers := head.Kind == syntax.SetOf && couldBeInterval(v)
		if !en.shown && !listedNumbers && hasSeveralTexts(v) {
			syntax.Refuse(e.Pos, "ToString of "+v.Brief()+", whose text in TLC depends on how the value was made")
		}
		return v.String()
	}
}

func hasSeveralTexts(v value.Value) bool {
	switch {
	case v.Kind() == value.KindSet:
		return couldBeInterval(v) || listsAmbiguously(v.Elems())
	case v.Kind() == value.KindFunc && listsAmbiguously(v.Keys()):
		return true
	}
	return slices.ContainsFunc(v.Elems(), hasSeveralTexts)
}

// listsAmbiguously reports whether the order or the text of a set's members is in doubt.
func listsAmbiguously(members []value.Value) bool {
	return slices.ContainsFunc(members, hasSeveralTexts) || (len(members) > 1 && slices.ContainsFunc(members, holdsName))
}

// holdsName reports whether a string or a model value occurs in v.
func holdsName(v value.Value) bool {
	if v.Kind() == value.KindFunc && holdsName(v.Domain()) {
		return true
	}
	return v.Kind() == value.KindString || v.Kind() == value.KindModel || slices.ContainsFunc(v.Elems(), holdsName)
}

func couldBeInterval(set value.Value) bool {
	members := set.Elems()
	return allIntegers(members) && members[len(members)-1].Int()-members[0].Int() == len(members)-1
}
