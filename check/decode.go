package check

import (
	"fmt"
	"reflect"
)

// Decode stores v in the Go value that target points to. It is the reverse of
// [ValueOf], except that a slice takes a set too, a string takes a model value,
// and a struct may have fewer fields than its record. Any other mismatch is an
// error that names the place.
func (v Value) Decode(target any) error {
	pointer := reflect.ValueOf(target)
	if pointer.Kind() != reflect.Pointer || pointer.IsNil() {
		return fmt.Errorf("decoding needs a pointer to store through, and has %T", target)
	}
	return v.decode(pointer.Elem())
}

func (v Value) decode(to reflect.Value) error {
	from, kind := v.Kind(), to.Kind()
	isText := from == KindString || from == KindModelValue
	isList := from == KindSequence || from == KindSet
	isFunction := from == KindSequence || from == KindRecord || from == KindFunction
	wantsSet := kind == reflect.Map && to.Type().Elem() == nothingType
	switch {
	case from == KindNone:
		return fmt.Errorf("there is no value to store in a %s", to.Type())
	case valueType.AssignableTo(to.Type()):
		to.Set(reflect.ValueOf(v))
	case kind == reflect.Pointer:
		to.Set(reflect.New(to.Type().Elem()))
		return v.decode(to.Elem())
	case from == KindBool && kind == reflect.Bool:
		to.SetBool(v.Bool())
	case isText && kind == reflect.String:
		to.SetString(v.Text())
	case from == KindInt && to.CanInt() && !to.OverflowInt(int64(v.Int())):
		to.SetInt(int64(v.Int()))
	case from == KindInt && to.CanUint() && v.Int() >= 0 && !to.OverflowUint(uint64(v.Int())):
		to.SetUint(uint64(v.Int()))
	case isList && kind == reflect.Slice:
		to.Set(reflect.MakeSlice(to.Type(), v.Len(), v.Len()))
		return v.decodeList(to)
	case isList && kind == reflect.Array && to.Len() == v.Len():
		return v.decodeList(to)
	case from == KindSet && wantsSet:
		return decodeMap(v.Elems(), nil, to)
	case isFunction && kind == reflect.Map && !wantsSet:
		return decodeMap(v.Keys(), v.Elems(), to)
	case from == KindRecord && kind == reflect.Struct:
		return v.decodeRecord(to)
	default:
		return fmt.Errorf("%s does not fit a %s", v.raw().Brief(), to.Type())
	}
	return nil
}

func (v Value) decodeList(to reflect.Value) error {
	for i, item := range v.Elems() {
		if err := item.decode(to.Index(i)); err != nil {
			return fmt.Errorf("element %d: %w", i+1, err)
		}
	}
	return nil
}

// decodeMap fills a map. For a set, results is nil.
func decodeMap(keys, results []Value, to reflect.Value) error {
	to.Set(reflect.MakeMapWithSize(to.Type(), len(keys)))
	for i, key := range keys {
		goKey, goResult := reflect.New(to.Type().Key()).Elem(), reflect.New(to.Type().Elem()).Elem()
		err := key.decode(goKey)
		if err == nil && results != nil {
			err = results[i].decode(goResult)
		}
		if err != nil {
			return fmt.Errorf("at %s: %w", key.raw().Brief(), err)
		}
		to.SetMapIndex(goKey, goResult)
	}
	if to.Len() < len(keys) {
		return fmt.Errorf("two keys are the same in a %s", to.Type())
	}
	return nil
}

func (v Value) decodeRecord(to reflect.Value) error {
	for _, field := range recordFields(to.Type()) {
		if err := v.Get(Value(field.name)).decode(to.Field(field.index)); err != nil {
			return fmt.Errorf("%s: %w", field.name.Text(), err)
		}
	}
	return nil
}
