package check

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"reflect"
	"sync"
	"unicode"
	"unicode/utf8"

	"github.com/tidemark-project/tidemark/check/internal/value"
)

// Set is a slice that stands for a TLA+ set, where a plain slice stands for a
// sequence. Order and repetition do not matter.
type Set[T any] []T

func (Set[T]) isSet() {}

// ValueOf converts a Go value. Every argument of type any in this package is
// converted in the same way:
//
//	bool, string             a Boolean, a string
//	any integer type         an integer, which must fit 32 bits as in TLC
//	slice, array             a sequence
//	Set[T], map[T]struct{}   a set
//	any other map            a function
//	struct                   a record of its exported fields
//	pointer, interface       what it refers to
//	Value                    itself
//
// A field's name is that in its tag, as in `tla:"name"`, or else its Go name
// with the first letter in lower case. The tag `tla:"-"` leaves a field out.
//
// The methods of a [Model] and its [Monitor] also take a Go string for the model
// value of that name, if the configuration has one.
//
// ValueOf panics on anything else, such as a float or nil. The methods that have
// an error to return report it there.
func ValueOf(x any) Value {
	v, err := encoder{}.encode(x)
	if err != nil {
		panic("check: " + err.Error())
	}
	return Value(v)
}

// maxNesting stops the conversion of a Go value that refers to itself.
const maxNesting = 1000

var (
	errNil      = errors.New("nil has no TLA+ value")
	errNesting  = fmt.Errorf("a Go value nests more than %d deep; does it refer to itself?", maxNesting)
	valueType   = reflect.TypeFor[Value]()
	setType     = reflect.TypeFor[interface{ isSet() }]()
	nothingType = reflect.TypeFor[struct{}]()
)

// encoder turns Go values into those of TLA+.
type encoder struct {
	modelValues map[string]value.Value // by name
	depth       int
}

func (e encoder) encode(x any) (value.Value, error) {
	switch x := x.(type) {
	case Value:
		return x.raw(), nil
	case string:
		return e.text(x), nil
	}
	return e.reflected(reflect.ValueOf(x))
}

func (e encoder) encodeAll(xs []any) ([]value.Value, error) {
	values := make([]value.Value, len(xs))
	for i, x := range xs {
		var err error
		values[i], err = e.encode(x)
		if err != nil {
			return nil, fmt.Errorf("argument %d: %w", i+1, err)
		}
	}
	return values, nil
}

func (e encoder) text(s string) value.Value {
	if modelValue, known := e.modelValues[s]; known {
		return modelValue
	}
	return value.String(s)
}

func (e encoder) reflected(x reflect.Value) (none value.Value, err error) {
	e.depth++
	switch kind := x.Kind(); {
	case e.depth > maxNesting:
		return none, errNesting
	case !x.IsValid():
		return none, errNil
	case x.Type() == valueType:
		v := x.Interface().(Value).raw()
		if v.IsZero() {
			return none, errors.New("the zero Value cannot be part of another value")
		}
		return v, nil
	case kind == reflect.Bool:
		return value.Bool(x.Bool()), nil
	case kind == reflect.String:
		return e.text(x.String()), nil
	case x.CanInt():
		return value.CheckedInt(x.Int())
	case x.CanUint() && x.Uint() > math.MaxInt32:
		return none, fmt.Errorf("overflow: %d does not fit a 32-bit integer", x.Uint())
	case x.CanUint():
		return value.Int(int(x.Uint())), nil
	case kind == reflect.Pointer, kind == reflect.Interface:
		return e.reflected(x.Elem())
	case kind == reflect.Slice, kind == reflect.Array:
		return e.list(x)
	case kind == reflect.Map:
		return e.mapping(x)
	case kind == reflect.Struct:
		return e.record(x)
	}
	return none, fmt.Errorf("a %s has no TLA+ value", x.Type())
}

func (e encoder) list(x reflect.Value) (none value.Value, err error) {
	items := make([]value.Value, x.Len())
	for i := range items {
		items[i], err = e.reflected(x.Index(i))
		if err != nil {
			return none, err
		}
	}
	if x.Type().Implements(setType) {
		return value.Set(items...), nil
	}
	return value.Seq(items...), nil
}

func (e encoder) mapping(x reflect.Value) (none value.Value, err error) {
	isSet := x.Type().Elem() == nothingType
	pairs := make([]value.Pair, 0, x.Len())
	for key, result := range x.Seq2() {
		pair := value.Pair{Value: value.Bool(true)}
		pair.Key, err = e.reflected(key)
		if err != nil {
			return none, err
		}
		if !isSet {
			pair.Value, err = e.reflected(result)
			if err != nil {
				return none, err
			}
		}
		pairs = append(pairs, pair)
	}
	function := value.Func(pairs...)
	switch {
	case isSet:
		return function.Domain(), nil
	case function.Len() < len(pairs):
		return none, fmt.Errorf("two keys of a %s have the same TLA+ value", x.Type())
	}
	return function, nil
}

func (e encoder) record(x reflect.Value) (none value.Value, err error) {
	fields := recordFields(x.Type())
	pairs := make([]value.Pair, len(fields))
	for i, field := range fields {
		content, err := e.reflected(x.Field(field.index))
		if errors.Is(err, errNesting) {
			return none, err
		} else if err != nil {
			return none, fmt.Errorf("%s: %w", field.name.Text(), err)
		}
		pairs[i] = value.Pair{Key: field.name, Value: content}
	}
	switch record := value.Func(pairs...); {
	case len(fields) == 0:
		return none, fmt.Errorf("%s has no exported field", x.Type())
	case record.Len() < len(fields):
		return none, fmt.Errorf("two fields of %s have the same name in TLA+", x.Type())
	default:
		return record, nil
	}
}

// recordField is a struct's field that becomes a field of the TLA+ record.
type recordField struct {
	index int
	name  value.Value
}

// fieldsByType memoizes recordFields, since a program's state is converted at every step.
var fieldsByType sync.Map

func recordFields(structure reflect.Type) (fields []recordField) {
	if known, found := fieldsByType.Load(structure); found {
		return known.([]recordField)
	}
	for field := range structure.Fields() {
		first, size := utf8.DecodeRuneInString(field.Name)
		name := cmp.Or(field.Tag.Get("tla"), string(unicode.ToLower(first))+field.Name[size:])
		if field.IsExported() && name != "-" {
			fields = append(fields, recordField{field.Index[0], value.String(name)})
		}
	}
	fieldsByType.Store(structure, fields)
	return fields
}
