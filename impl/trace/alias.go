// Package trace is the trace format under the import path that Tidemark's nodes
// use. Every name here is the one in [github.com/tidemark-project/tidemark/check/trace],
// which documents it, so values pass freely between the two packages.
package trace

import (
	"io"

	"github.com/tidemark-project/tidemark/check/trace"
)

// These are the types of the format.
//
//nolint:revive // package check/trace documents each
type (
	Change  = trace.Change
	Error   = trace.Error
	Field   = trace.Field
	File    = trace.File
	Header  = trace.Header
	Kind    = trace.Kind
	Pair    = trace.Pair
	Segment = trace.Segment
	Sink    = trace.Sink
	Step    = trace.Step
	Value   = trace.Value
	Writer  = trace.Writer
)

// The format's version, and its limits on a line.
const (
	Version      = trace.Version
	MaxLineBytes = trace.MaxLineBytes
	MaxDepth     = trace.MaxDepth
)

// The kinds of value.
const (
	KindAbsent = trace.KindAbsent
	KindInt    = trace.KindInt
	KindString = trace.KindString
	KindBool   = trace.KindBool
	KindSeq    = trace.KindSeq
	KindRecord = trace.KindRecord
	KindSet    = trace.KindSet
	KindFn     = trace.KindFn
	KindUnion  = trace.KindUnion
	KindRef    = trace.KindRef
	KindRanked = trace.KindRanked
)

// Read is [trace.Read].
func Read(name string, in io.Reader) (File, error) { return trace.Read(name, in) }

// ReadFile is [trace.ReadFile].
func ReadFile(path string) (File, error) { return trace.ReadFile(path) }

// InMemory is [trace.InMemory].
func InMemory(name string, header Header, steps []Step) File {
	return trace.InMemory(name, header, steps)
}

// Write is [trace.Write].
func Write(out io.Writer, file File) error { return trace.Write(out, file) }

// NewWriter is [trace.NewWriter].
func NewWriter(out io.Writer, header Header) *Writer { return trace.NewWriter(out, header) }

// Append is [trace.Append].
func Append(path string, header Header) (*Writer, error) { return trace.Append(path, header) }

// F is [trace.F].
func F(name string, v Value) Field { return trace.F(name, v) }

// Int is [trace.Int].
func Int[N ~int | ~int32 | ~int64 | ~uint | ~uint8 | ~uint16 | ~uint32 | ~uint64](n N) Value {
	return trace.Int(n)
}

// Str is [trace.Str].
func Str[S ~string](s S) Value { return trace.Str(s) }

// Bool is [trace.Bool].
func Bool(b bool) Value { return trace.Bool(b) }

// Seq is [trace.Seq].
func Seq(items ...Value) Value { return trace.Seq(items...) }

// Set is [trace.Set].
func Set(items ...Value) Value { return trace.Set(items...) }

// Union is [trace.Union].
func Union(sets ...Value) Value { return trace.Union(sets...) }

// Ref is [trace.Ref].
func Ref(name string) Value { return trace.Ref(name) }

// Record is [trace.Record].
func Record(fields ...Field) Value { return trace.Record(fields...) }

// Fn is [trace.Fn].
func Fn(pairs ...Pair) Value { return trace.Fn(pairs...) }

// Ranked is [trace.Ranked].
func Ranked(tag, text string) Value { return trace.Ranked(tag, text) }

// RankedUint is [trace.RankedUint].
func RankedUint(tag string, n uint64) Value { return trace.RankedUint(tag, n) }

// RankedBytes is [trace.RankedBytes].
func RankedBytes(tag string, b []byte) Value { return trace.RankedBytes(tag, b) }

// Map is [trace.Map].
func Map[T any](elements []T, convert func(T) Value) []Value { return trace.Map(elements, convert) }
