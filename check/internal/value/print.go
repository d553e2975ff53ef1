package value

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
)

var (
	fieldName = regexp.MustCompile(`^\w*[A-Za-z]\w*$`)
	reserved  = regexp.MustCompile(`^[A-Z]{2,}$|^[WS]F_`) // covers every keyword
	escaper   = strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\n`, "\t", `\t`, "\r", `\r`, "\f", `\f`)
)

// String returns v as a TLA+ expression.
func (v Value) String() string {
	var b strings.Builder
	v.print(&b)
	return b.String()
}

// Brief is String, cut to a length that suits an error message.
func (v Value) Brief() string {
	const limit = 200
	s := v.String()
	if len(s) > limit {
		return strings.ToValidUTF8(s[:limit], "") + "..."
	}
	return s
}

func (v Value) print(b *strings.Builder) {
	item := func(x Value) { x.print(b) }
	switch v.Kind() {
	case KindNone:
		b.WriteString("_")
	case KindBool:
		b.WriteString(strings.ToUpper(strconv.FormatBool(v.Bool())))
	case KindInt:
		b.WriteString(strconv.Itoa(v.Int()))
	case KindString:
		b.WriteString(`"` + escaper.Replace(v.Text()) + `"`)
	case KindModel:
		b.WriteString(v.Text())
	case KindSet:
		printList(b, "{", ", ", "}", v.Sorted(), item)
	case KindFunc:
		switch {
		case v.IsSeq():
			printList(b, "<<", ", ", ">>", v.Elems(), item)
		case v.IsRecord() && !slices.ContainsFunc(v.Keys(), needsQuotes):
			printList(b, "[", ", ", "]", v.Pairs(), func(p Pair) {
				b.WriteString(p.Key.Text() + " |-> ")
				item(p.Value)
			})
		default:
			printList(b, "(", " @@ ", ")", v.Pairs(), func(p Pair) {
				item(p.Key)
				b.WriteString(" :> ")
				item(p.Value)
			})
		}
	}
}

func needsQuotes(key Value) bool {
	return !fieldName.MatchString(key.Text()) || reserved.MatchString(key.Text())
}

func printList[T any](b *strings.Builder, open, separator, end string, items []T, write func(T)) {
	b.WriteString(open)
	for i, x := range items {
		if i > 0 {
			b.WriteString(separator)
		}
		write(x)
	}
	b.WriteString(end)
}
