package viewer

import (
	"cmp"
	"strings"

	"github.com/tidemark-project/tidemark/check/internal/value"
)

// A refused trace may hold a value of any shape anywhere, so field and pairs
// return nothing where the shape is wrong.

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

// hasAddresses reports whether v names a sender and a receiver, as a message does.
func hasAddresses(v value.Value) bool {
	return field(v, "from").Text() != "" && field(v, "to").Text() != ""
}

func lastField(path string) string { return path[strings.LastIndexByte(path, '.')+1:] }

// NaturalOrder compares names so that a9 comes before a10.
func NaturalOrder(a, b string) int {
	const digits = "0123456789"
	return cmp.Or(strings.Compare(strings.TrimRight(a, digits), strings.TrimRight(b, digits)), len(a)-len(b), strings.Compare(a, b))
}
