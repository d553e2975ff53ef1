package model

import (
	"encoding/json"
	"errors"
	"io"
	"slices"
	"strings"

	"github.com/tidemark-project/tidemark/check/internal/value"
)

// jsonObject is an object of ITF. The kind of a TLA+ value decides the JSON type of each member.
type jsonObject = map[string]any

// WriteITF writes a result's counterexample in the Informal Trace Format, the
// JSON that Apalache and Quint use. Each state's "#meta" names the action that
// led to it.
func (m *Model) WriteITF(w io.Writer, r *Result) error {
	if len(r.Trace) == 0 {
		return errors.New("there is no counterexample to write")
	}
	states := make([]jsonObject, len(r.Trace))
	for i, step := range r.Trace {
		meta := jsonObject{"index": i}
		if i > 0 {
			meta["action"] = actionName(step.Action)
		}
		states[i] = jsonObject{"#meta": meta}
		for j, variable := range r.Variables {
			states[i][variable] = itfValue(step.State[j])
		}
	}
	trace := jsonObject{
		"#meta":  jsonObject{"format": "ITF", "source": m.modules[0].Path, "description": r.Outcome().String()},
		"vars":   r.Variables,
		"states": states,
	}
	if r.Loop != nil {
		trace["loop"] = r.Loop.To
	}
	encoder := json.NewEncoder(w)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	return encoder.Encode(trace)
}

// itfValue converts a value. TLA+ does not tell tuples from sequences, so both
// become lists. A model value becomes its name.
func itfValue(v value.Value) any {
	switch {
	case v.IsBool():
		return v.Bool()
	case v.IsInt():
		return jsonObject{"#bigint": v.String()}
	case v.Kind() == value.KindString, v.Kind() == value.KindModel:
		return v.Text()
	case v.Kind() == value.KindSet:
		return jsonObject{"#set": itfList(v.Sorted())}
	case v.IsSeq():
		return itfList(v.Elems())
	case v.Kind() != value.KindFunc:
		return jsonObject{"#unserializable": v.String()}
	}
	// ITF keeps the names that start with # for itself.
	reserved := func(key value.Value) bool { return strings.HasPrefix(key.Text(), "#") }
	if v.IsRecord() && !slices.ContainsFunc(v.Keys(), reserved) {
		record := jsonObject{}
		for _, field := range v.Pairs() {
			record[field.Key.Text()] = itfValue(field.Value)
		}
		return record
	}
	var entries [][]any
	for _, entry := range v.Pairs() {
		entries = append(entries, itfList([]value.Value{entry.Key, entry.Value}))
	}
	return jsonObject{"#map": entries}
}

func itfList(values []value.Value) []any {
	list := make([]any, len(values))
	for i, v := range values {
		list[i] = itfValue(v)
	}
	return list
}
