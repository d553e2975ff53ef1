package model

import "github.com/tidemark-project/tidemark/check/internal/value"

// ModelValues returns the model values that the configuration names.
func (m *Model) ModelValues() map[string]value.Value {
	found := map[string]value.Value{}
	var visit func(value.Value)
	visit = func(v value.Value) {
		if v.Kind() == value.KindModel {
			found[v.Text()] = v
		}
		for _, part := range v.Elems() {
			visit(part)
		}
	}
	if m.config != nil {
		for _, c := range m.config.Constants {
			visit(c.Value)
		}
	}
	return found
}

// IsInvariant reports whether the configuration lists a name under INVARIANT.
func (m *Model) IsInvariant(name string) bool {
	if m.config == nil {
		return false
	}
	for _, invariant := range m.config.Invariants {
		if invariant.Text == name {
			return true
		}
	}
	return false
}
