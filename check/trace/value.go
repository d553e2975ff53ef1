package trace

import (
	"encoding/hex"
	"iter"
	"strconv"
)

// Kind says what a Value holds.
type Kind uint8

// The kinds of value. The zero Value is absent.
const (
	KindAbsent Kind = iota
	KindInt
	KindString
	KindBool
	KindSeq
	KindRecord
	KindSet
	KindFn
	KindUnion
	KindRef
	KindRanked
)

// Value is a TLA+ value as a trace spells it. It is immutable: a constructor
// keeps the slice that it is given, so the caller must not change it later.
type Value struct {
	kind  Kind
	num   int64   // an integer, a boolean, or the length of the tag in text
	text  string  // a string, the name in a reference, or a tag and its text
	field string  // the name that the enclosing record has for this value
	items []Value // in a function, keys and values alternate
}

// Field is a named value: part of a record, a constant or a definition.
type Field struct {
	Name  string
	Value Value
}

// Pair maps one key of a function to its value.
type Pair struct{ Key, Value Value }

// F makes a Field.
func F(name string, v Value) Field { return Field{name, v} }

// Int makes an integer. Checkers accept 32 bits; rank anything larger.
func Int[N ~int | ~int32 | ~int64 | ~uint | ~uint8 | ~uint16 | ~uint32 | ~uint64](n N) Value {
	return Value{kind: KindInt, num: int64(n)}
}

// Str makes a string that the specification can mention by name. For users' text, which it only
// compares, use Ranked.
func Str[S ~string](s S) Value { return Value{kind: KindString, text: string(s)} }

// Bool makes TRUE or FALSE.
func Bool(b bool) Value {
	if b {
		return Value{kind: KindBool, num: 1}
	}
	return Value{kind: KindBool}
}

// Seq makes a sequence or tuple.
func Seq(items ...Value) Value { return Value{kind: KindSeq, items: items} }

// Set makes a set. Order and repetition do not matter.
func Set(items ...Value) Value { return Value{kind: KindSet, items: items} }

// Union stands for the union of sets, so that a large set can share its parts.
func Union(sets ...Value) Value { return Value{kind: KindUnion, items: sets} }

// Ref stands for the value that some step of the same shard defines as name.
func Ref(name string) Value { return Value{kind: KindRef, text: name} }

// Record makes a record. Field names must differ, and not start with '$'.
func Record(fields ...Field) Value {
	items := make([]Value, len(fields))
	for i, f := range fields {
		items[i] = f.Value
		items[i].field = f.Name
	}
	return Value{kind: KindRecord, items: items}
}

// Fn makes a function. Its keys must differ.
func Fn(pairs ...Pair) Value {
	items := make([]Value, 0, 2*len(pairs))
	for _, p := range pairs {
		items = append(items, p.Key, p.Value)
	}
	return Value{kind: KindFn, items: items}
}

// Ranked stands for the rank, from 1, of text among the run's texts with the
// same tag, ordered by length and then by bytes. The tag has no '$' and is none
// of set, fn, union and ref. The text must be UTF-8.
func Ranked(tag, text string) Value {
	return Value{kind: KindRanked, num: int64(len(tag)), text: tag + text}
}

// RankedUint is Ranked for a number. Ranks keep the numbers' order.
func RankedUint(tag string, n uint64) Value {
	var buf [40]byte
	text := strconv.AppendUint(append(buf[:0], tag...), n, 10)
	return Value{kind: KindRanked, num: int64(len(tag)), text: string(text)}
}

// RankedBytes is Ranked for bytes that need not be text. It writes them in hex.
func RankedBytes(tag string, b []byte) Value { return Ranked(tag, hex.EncodeToString(b)) }

// Map converts each element of a slice, for Seq, Set, Union and Change.
func Map[T any](elements []T, convert func(T) Value) []Value {
	items := make([]Value, len(elements))
	for i, e := range elements {
		items[i] = convert(e)
	}
	return items
}

// Kind says which accessors apply.
func (v Value) Kind() Kind { return v.kind }

// Present is false for the zero Value.
func (v Value) Present() bool { return v.kind != KindAbsent }

// Int returns an integer's value.
func (v Value) Int() int64 { return v.num }

// Bool returns a boolean's value.
func (v Value) Bool() bool { return v.num != 0 }

// Text returns a string, the name in a reference, or a ranked value's text.
func (v Value) Text() string {
	if v.kind == KindRanked {
		return v.text[v.num:]
	}
	return v.text
}

// Tag returns a ranked value's tag, without the '$'.
func (v Value) Tag() string {
	if v.kind == KindRanked {
		return v.text[:v.num]
	}
	return ""
}

// Items returns the values directly inside v, whatever its kind. In a function,
// keys and values alternate. The caller must not change them.
func (v Value) Items() []Value { return v.items }

// Fields yields a record's fields in the order given.
func (v Value) Fields() iter.Seq2[string, Value] {
	return func(yield func(string, Value) bool) {
		for _, item := range v.items {
			name := item.field
			item.field = ""
			if !yield(name, item) {
				return
			}
		}
	}
}

// String returns v as it stands in a file.
func (v Value) String() string {
	var e encoder
	e.value(v)
	return string(e.buf)
}
