package tracecheck

import (
	"slices"

	"github.com/tidemark-project/tidemark/check/internal/eval"
	"github.com/tidemark-project/tidemark/check/internal/syntax"
	"github.com/tidemark-project/tidemark/check/internal/value"
)

// observation is what a program shows a Monitor of one variable.
//
// A record may lack some fields, but a function may not lack a key: that could be
// lost data. TLA+ does not tell the two apart, so a value counts as a record only
// if the specification spells out a record with exactly its fields.
type observation struct {
	variable int
	value    value.Value
}

// bindObserved fixes the variables that are certainly observed whole, so that a
// formula such as x' \in Nat is tested and not enumerated.
func (s *stepper) bindObserved(observed []observation) {
	for _, o := range observed {
		if !s.mayLackFields(o.value) {
			s.bound[o.variable] = o.value
		}
	}
}

func (s *stepper) mayLackFields(v value.Value) bool {
	if v.Kind() != value.KindFunc || v.Len() == 0 {
		return false
	}
	if v.IsRecord() {
		fields := v.Domain()
		if slices.ContainsFunc(s.recordShapes(), func(shape value.Value) bool { return fields.Len() < shape.Len() && fields.SubsetOf(shape) }) {
			return true
		}
	}
	return slices.ContainsFunc(v.Elems(), s.mayLackFields)
}

func (s *stepper) showsObserved(observed []observation, state eval.State) bool {
	for _, o := range observed {
		if actual := state[o.variable]; !value.Equal(s.overlayObserved(o.value, actual), actual) {
			return false
		}
	}
	return true
}

// overlayObserved completes an observed value with the fields of actual that it leaves out.
func (s *stepper) overlayObserved(observed, actual value.Value) value.Value {
	bothFunctions := observed.Kind() == value.KindFunc && actual.Kind() == value.KindFunc
	if !bothFunctions || observed.Len() == 0 || value.Equal(observed, actual) {
		return observed
	}
	isRecord := actual.IsRecord() && slices.ContainsFunc(s.recordShapes(), actual.HasDomain)
	for _, pair := range actual.Pairs() {
		part, isObserved := observed.Get(pair.Key)
		switch {
		case isObserved:
			observed = observed.Put(pair.Key, s.overlayObserved(part, pair.Value))
		case isRecord:
			observed = observed.Put(pair.Key, pair.Value)
		}
	}
	return observed
}

// recordShapes returns the set of field names of each record in the specification's text.
func (s *stepper) recordShapes() []value.Value {
	if !s.shapes.IsZero() {
		return s.shapes.Elems()
	}
	var shapes []value.Value
	eachExpr(s.spec.model, func(e *syntax.Expr) {
		if len(e.Fields) > 0 {
			shapes = append(shapes, fieldNames(e))
		}
	})
	s.shapes = value.Set(shapes...)
	return s.shapes.Elems()
}

func fieldNames(record *syntax.Expr) value.Value {
	names := make([]value.Value, len(record.Fields))
	for i, field := range record.Fields {
		names[i] = value.String(field.Name.Text)
	}
	return value.Set(names...)
}
