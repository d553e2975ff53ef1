package viewer

import (
	"cmp"
	"strings"

	"github.com/tidemark-project/tidemark/internal/tla/value"
)

// A refused trace may hold a value of any shape anywhere. These accessors
// answer with nothing where the shape is wrong.

func field(record value.Value, name string) value.Value {
	v, _ := record.Field(name)
	return v
}

func pairs(function value.Value) []value.Pair {
	if function.Kind() != value.KindFunc {
		return nil
	}
	return function.Pairs()
}

func members(set value.Value) []value.Value {
	if set.Kind() != value.KindSet {
		return nil
	}
	return set.Elems()
}

func number(v value.Value) int {
	if !v.IsInt() {
		return 0
	}
	return v.Int()
}

func isPair(v value.Value) bool {
	return v.IsSeq() && v.Len() == 2 && v.Elems()[0].IsInt() && v.Elems()[1].IsInt()
}

func hasDot(v value.Value) bool { return field(v, "origin").IsInt() && field(v, "seq").IsInt() }

func isOperation(v value.Value) bool { return hasDot(v) && field(v, "hlc").IsInt() }

func isEntry(v value.Value) bool { return hasDot(v) && !field(v, "element").IsZero() }

func dotOf(v value.Value) value.Value { return value.Seq(field(v, "origin"), field(v, "seq")) }

func lastField(path string) string { return path[strings.LastIndexByte(path, '.')+1:] }

// naturalOrder puts a9 before a10.
func naturalOrder(a, b string) int {
	const digits = "0123456789"
	return cmp.Or(strings.Compare(strings.TrimRight(a, digits), strings.TrimRight(b, digits)), len(a)-len(b), strings.Compare(a, b))
}
