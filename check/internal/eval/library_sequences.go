package eval

import (
	"iter"
	"slices"
	"strings"

	"github.com/tidemark-project/tidemark/check/internal/value"
)

func sequencesExt() []builtin {
	return []builtin{
		unary("SetToSeq", func(m *Machine, set operand) value.Value { return value.Seq(m.inOrder(set.set(m).Elems())...) }),
		unary("SetToSeqs", func(m *Machine, set operand) value.Value {
			var orders []value.Value
			for _, permutation := range permutations(m, set).Elems() {
				orders = append(orders, value.Seq(permutation.Elems()...))
			}
			return value.Set(orders...)
		}),
		unary("LongestCommonPrefix", longestCommonPrefix),
		higherOrder("FoldLeft", []int{2, 0, 0}, func(m *Machine, args []operand) value.Value {
			result := args[1].run(m)
			for _, item := range args[2].sequence(m).Elems() {
				result = args[0].call(m, result, item)
			}
			return result
		}),
		higherOrder("FoldRight", []int{2, 0, 0}, func(m *Machine, args []operand) value.Value {
			items := slices.Clone(args[1].sequence(m).Elems())
			slices.Reverse(items)
			return fold(m, args[0], args[2].run(m), items)
		}),
		selectInSubSeq("SelectInSubSeq", slices.All),
		selectInSubSeq("SelectLastInSubSeq", slices.Backward),
		replaceSubSeqs("ReplaceFirstSubSeq", 1),
		replaceSubSeqs("ReplaceAllSubSeqs", -1),
	}
}

// itemsOf lists a sequence, or the characters of a string.
func (o operand) itemsOf(s value.Value) []value.Value {
	if s.Kind() != value.KindString {
		return o.asSequence(s).Elems()
	}
	var characters []value.Value
	for _, r := range s.Text() {
		characters = append(characters, value.String(string(r)))
	}
	return characters
}

// sequenceLike undoes itemsOf: it makes a string if the original was one.
func sequenceLike(original value.Value, items []value.Value) value.Value {
	if original.Kind() != value.KindString {
		return value.Seq(items...)
	}
	var text strings.Builder
	for _, character := range items {
		text.WriteString(character.Text())
	}
	return value.String(text.String())
}

func longestCommonPrefix(m *Machine, a operand) value.Value {
	set := a.set(m)
	if set.Len() == 0 {
		mismatch(a.expr, set, "a set that is not empty")
	}
	prefix := a.itemsOf(set.Elems()[0])
	for _, s := range set.Elems() {
		items, shared := a.itemsOf(s), 0
		for shared < min(len(prefix), len(items)) && value.Equal(prefix[shared], items[shared]) {
			shared++
		}
		prefix = prefix[:shared]
	}
	return sequenceLike(set.Elems()[0], prefix)
}

// selectInSubSeq makes an operator that finds the first fitting item in the given
// order. As in TLC, its result is an index into the whole sequence, or 0.
func selectInSubSeq(name string, order func([]value.Value) iter.Seq2[int, value.Value]) builtin {
	return higherOrder(name, []int{0, 0, 0, 1}, func(m *Machine, args []operand) value.Value {
		s, from, to := args[0].sequence(m), args[1].integer(m), args[2].integer(m)
		if from > to {
			return value.Int(0)
		}
		checkBounds(args[0].expr.Pos, s, s.Len(), from, to)
		for i, item := range order(s.Elems()[from-1 : to]) {
			if args[3].holds(m, item) {
				return value.Int(from + i)
			}
		}
		return value.Int(0)
	})
}

// replaceSubSeqs makes an operator (new, old, s) that replaces old in s from the
// left, at most limit times unless that is negative. An empty old is found before each item.
func replaceSubSeqs(name string, limit int) builtin {
	return higherOrder(name, []int{0, 0, 0}, func(m *Machine, args []operand) value.Value {
		s := args[2].run(m)
		replacement, old, rest := args[0].itemsOf(args[0].run(m)), args[1].itemsOf(args[1].run(m)), args[2].itemsOf(s)
		if len(old) == 0 && len(rest) == 0 {
			return sequenceLike(s, replacement)
		}
		var result []value.Value
		for left := limit; left != 0 && len(rest) > 0; {
			m.poll()
			found := len(old) <= len(rest) && slices.EqualFunc(old, rest[:len(old)], value.Equal)
			if found {
				result, rest = append(result, replacement...), rest[len(old):]
				left--
				checkSize(args[2].expr.Pos, len(result))
			}
			if !found || len(old) == 0 {
				result, rest = append(result, rest[0]), rest[1:]
			}
		}
		return sequenceLike(s, append(result, rest...))
	})
}
