package check

import (
	"iter"
	"slices"

	"github.com/tidemark-project/tidemark/check/internal/syntax"
	"github.com/tidemark-project/tidemark/check/internal/value"
)

// Value is an immutable TLA+ value. A state is a record with a field for each
// variable.
//
// The zero Value stands for no value. An accessor that does not apply to a
// value's kind returns its own zero, so calls can be chained without checks, as
// in state.Get("node", "a", "term").Int(). [Value.Decode] is the strict way to
// read one. Compare values with [Value.Equal], and not with ==.
type Value value.Value

// Kind is the shape of a Value.
type Kind int

// In TLA+, sequences and records are functions too. KindFunction is that of all other functions.
const (
	KindNone Kind = iota
	KindBool
	KindInt
	KindString
	KindModelValue
	KindSet
	KindSequence // a function on 1..n, the empty one included
	KindRecord   // a function on strings
	KindFunction
)

// ParseValue reads a value as the checker prints it, such as {<<1, "a">>}. A
// bare name is a model value.
func ParseValue(text string) (Value, error) {
	v, err := syntax.ParseValue(text)
	return Value(v), err
}

func (v Value) raw() value.Value { return value.Value(v) }

// Kind returns the shape of v.
func (v Value) Kind() Kind {
	switch raw := v.raw(); {
	case raw.IsZero():
		return KindNone
	case raw.IsBool():
		return KindBool
	case raw.IsInt():
		return KindInt
	case raw.Kind() == value.KindString:
		return KindString
	case raw.Kind() == value.KindModel:
		return KindModelValue
	case raw.Kind() == value.KindSet:
		return KindSet
	case raw.IsSeq():
		return KindSequence
	case raw.IsRecord():
		return KindRecord
	}
	return KindFunction
}

// Bool reports whether v is TRUE.
func (v Value) Bool() bool { return v.raw().IsBool() && v.raw().Bool() }

// Int returns an integer.
func (v Value) Int() int {
	if !v.raw().IsInt() {
		return 0
	}
	return v.raw().Int()
}

// Text returns the text of a string, or the name of a model value.
func (v Value) Text() string { return v.raw().Text() }

// Len returns the size of a set, or of a function's domain.
func (v Value) Len() int { return v.raw().Len() }

// Elems returns the members of a set, or the results of a function, in the order in which they print.
func (v Value) Elems() []Value {
	raw := v.raw()
	switch {
	case raw.Kind() == value.KindSet:
		return wrapAll(raw.Sorted())
	case raw.Kind() != value.KindFunc:
		return nil
	case raw.IsSeq():
		return wrapAll(raw.Elems())
	}
	results := make([]Value, raw.Len())
	for i, pair := range raw.Pairs() {
		results[i] = Value(pair.Value)
	}
	return results
}

// Members yields the members of a set. It saves the cost of sorting them, which Elems has.
func (v Value) Members() iter.Seq[Value] {
	return func(yield func(Value) bool) {
		if v.raw().Kind() != value.KindSet {
			return
		}
		for _, member := range v.raw().Elems() {
			if !yield(Value(member)) {
				return
			}
		}
	}
}

// Keys returns the domain of a function, in the order of Elems.
func (v Value) Keys() []Value {
	if v.raw().Kind() != value.KindFunc {
		return nil
	}
	return wrapAll(v.raw().Domain().Sorted())
}

// Get returns v[keys[0]][keys[1]]..., or the zero Value if there is no such
// place. A sequence starts at 1. A Go string also finds the model value of that name.
func (v Value) Get(keys ...any) Value {
	raw := v.raw()
	for _, key := range keys {
		raw, _ = raw.Get(keyOf(raw, key))
	}
	return Value(raw)
}

// With returns a copy of v that has x at the place that the keys lead to, as in
// Get. The last key may be new to its function. With panics if the other keys
// do not lead to a function.
func (v Value) With(x any, keys ...any) Value {
	path, at := make([]value.Value, len(keys)), v.raw()
	for i, key := range keys {
		path[i] = keyOf(at, key)
		at, _ = at.Get(path[i])
	}
	changed, err := v.raw().SetAt(path, ValueOf(x).raw())
	if err != nil {
		panic("check: " + err.Error())
	}
	return Value(changed)
}

// Has reports whether v is a set that has the member. A Go string also finds the model value of that name.
func (v Value) Has(member any) bool {
	set := v.raw()
	if set.Kind() != value.KindSet {
		return false
	}
	name, isName := member.(string)
	return set.Contains(ValueOf(member).raw()) || (isName && set.Contains(value.Model(name)))
}

// keyOf converts a key of a function.
func keyOf(function value.Value, key any) value.Value {
	converted := ValueOf(key).raw()
	if name, isName := key.(string); isName && function.Index(converted) < 0 {
		if modelValue := value.Model(name); function.Index(modelValue) >= 0 {
			return modelValue
		}
	}
	return converted
}

// Equal reports whether v and other are the same value.
func (v Value) Equal(other Value) bool { return value.Equal(v.raw(), other.raw()) }

// Hash returns the 64-bit fingerprint by which the checker tells values apart. Use it to key a map.
func (v Value) Hash() uint64 { return v.raw().Hash() }

// String returns v as a TLA+ expression.
func (v Value) String() string { return v.raw().String() }

func wrapAll(values []value.Value) []Value {
	wrapped := make([]Value, len(values))
	for i, v := range values {
		wrapped[i] = Value(v)
	}
	return wrapped
}

func unwrapAll(values []Value) []value.Value {
	raw := slices.Grow([]value.Value(nil), len(values))
	for _, v := range values {
		raw = append(raw, v.raw())
	}
	return raw
}
