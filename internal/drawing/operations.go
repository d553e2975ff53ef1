package drawing

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/tidemark-project/tidemark/check"
	"github.com/tidemark-project/tidemark/check/view"
)

// cell formats table[key]. A table is named with its type, as in groups=set.
func (n *notation) cell(v check.Value) string {
	table, _, _ := strings.Cut(n.Value("", v.Get("table")), "=")
	return table + "[" + n.Value("", v.Get("key")) + "]"
}

// element calls a model's elements x, y and z, so that they are not taken for sequence numbers.
func (n *notation) element(v check.Value) string {
	if i := v.Int(); 1 <= i && i <= 3 {
		return "xyz"[i-1 : i]
	}
	return n.Value("", v)
}

// put formats the write of a value to an element. It leaves out a register's element, which is
// always empty, and a set's value, which is empty in a trace and 1 in a model.
func (n *notation) put(element, v check.Value) (verb, text string) {
	switch e, text := n.element(element), n.Value("", v); {
	case e == `""`:
		return "put", text
	case text == `""` || text == "1":
		return "add", e
	default:
		return "put", e + "=" + text
	}
}

// entry formats one entry of the cells, with the operation that put it there.
func (n *notation) entry(v check.Value) string {
	_, text := n.put(v.Get("element"), v.Get("value"))
	return fmt.Sprintf("%s %s (%s)", n.cell(v), text, n.dot(v.Get("origin"), v.Get("seq")))
}

// effect says what an operation does to its cell.
func (n *notation) effect(op check.Value) string {
	puts := map[uint64]check.Value{}
	for put := range op.Get("puts").Members() {
		if put.Kind() == check.KindSequence && put.Len() == 2 {
			puts[put.Elems()[0].Hash()] = put.Elems()[1]
		}
	}
	var texts []string
	for element := range op.Get("touches").Members() {
		if v, found := puts[element.Hash()]; found {
			verb, text := n.put(element, v)
			texts = append(texts, verb+" "+text)
		} else {
			texts = append(texts, "remove "+n.element(element))
		}
	}
	return view.Clip(cmp.Or(strings.Join(texts, ", "), "nothing"), maxText)
}

// hint describes an operation in full. Elsewhere the viewer shows only its short name.
func (n *notation) hint(op check.Value) string {
	if !isOperation(op) {
		return ""
	}
	text := fmt.Sprintf("%s: %s in %s at %s", n.operation(op), n.effect(op), n.cell(op), n.time(op.Get("hlc")))
	for _, name := range []string{"context", "after"} {
		if dots := op.Get(name); dots.Kind() == check.KindSet && dots.Len() > 0 {
			text += ", " + name + " " + n.Value(name, dots)
		}
	}
	return text
}
