package viewer

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/tidemark-project/tidemark/internal/tla/value"
)

// cell spells table[key]. A table is named with its type, as in groups=set.
func (s *speller) cell(v value.Value) string {
	table, _, _ := strings.Cut(s.value("", field(v, "table")), "=")
	return table + "[" + s.value("", field(v, "key")) + "]"
}

// element calls a model's elements x, y and z, so that they are not taken for sequence numbers.
func (s *speller) element(v value.Value) string {
	if n := number(v); 1 <= n && n <= 3 {
		return "xyz"[n-1 : n]
	}
	return s.value("", v)
}

// put leaves out a register's element, which is empty, and a set's value, which
// is empty in a trace and 1 in a model.
func (s *speller) put(element, v value.Value) (verb, text string) {
	switch e, text := s.element(element), s.value("", v); {
	case e == `""`:
		return "put", text
	case text == `""` || text == "1":
		return "add", e
	default:
		return "put", e + "=" + text
	}
}

// entry spells one entry of the cells, with the operation that put it there.
func (s *speller) entry(v value.Value) string {
	_, text := s.put(field(v, "element"), field(v, "value"))
	return fmt.Sprintf("%s %s (%s)", s.cell(v), text, s.dot(field(v, "origin"), field(v, "seq")))
}

// effect says what an operation does to its cell.
func (s *speller) effect(op value.Value) string {
	puts := map[uint64]value.Value{}
	for _, put := range members(field(op, "puts")) {
		if put.IsSeq() && put.Len() == 2 {
			puts[put.Elems()[0].Hash()] = put.Elems()[1]
		}
	}
	var texts []string
	for _, element := range members(field(op, "touches")) {
		if v, found := puts[element.Hash()]; found {
			verb, text := s.put(element, v)
			texts = append(texts, verb+" "+text)
		} else {
			texts = append(texts, "remove "+s.element(element))
		}
	}
	return clip(cmp.Or(strings.Join(texts, ", "), "nothing"), maxText)
}

// hint spells out an operation, which is otherwise only named.
func (s *speller) hint(op value.Value) string {
	if !isOperation(op) {
		return ""
	}
	text := fmt.Sprintf("%s: %s in %s at %s", s.operation(op), s.effect(op), s.cell(op), s.time(field(op, "hlc")))
	for _, name := range []string{"context", "after"} {
		if dots := field(op, name); len(members(dots)) > 0 {
			text += ", " + name + " " + s.value(name, dots)
		}
	}
	return text
}
