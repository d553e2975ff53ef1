package tracecheck

import (
	"github.com/tidemark-project/tidemark/check/internal/eval"
	"github.com/tidemark-project/tidemark/check/internal/tracecheck/convert"
	"github.com/tidemark-project/tidemark/check/internal/value"
)

// modelTag marks a model value in a trace, as in {"$model":"r1"}.
const modelTag = "model"

// modelValues holds the names of a configuration's model values. JSON has no such
// values, so a string of that name stands for one. A name maps to false if the
// specification also uses it as a string or a field, and then it needs modelTag.
type modelValues map[string]bool

func modelValuesOf(compiled *eval.Model) modelValues {
	names := modelValues{}
	for _, constant := range compiled.Config.Constants {
		names.collect(constant.Value)
	}
	if len(names) == 0 {
		return names
	}
	used := stringsIn(compiled)
	for name := range names {
		names[name] = !used[name]
	}
	return names
}

func (names modelValues) collect(v value.Value) {
	switch v.Kind() {
	case value.KindModel:
		names[v.Text()] = true
	case value.KindSet, value.KindFunc:
		for _, element := range v.Elems() {
			names.collect(element)
		}
	default:
	}
}

// converter returns a converter that knows the model values.
func (names modelValues) converter(rank convert.Tagged) *convert.Converter {
	converter := convert.New(func(tag, text string) value.Value {
		if _, isModelValue := names[text]; isModelValue && tag == modelTag {
			return value.Model(text)
		}
		return rank(tag, text)
	})
	for name, unambiguous := range names {
		if unambiguous {
			converter.ReadAs(name, value.Model(name))
		}
	}
	return converter
}
