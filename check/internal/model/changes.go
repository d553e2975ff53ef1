package model

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/tidemark-project/tidemark/check/internal/syntax"
	"github.com/tidemark-project/tidemark/check/internal/value"
)

// Changes adjust a model's configuration.
type Changes struct {
	Constants map[string]string // values in TLA+, such as 3 or {"a", "b"}
	Off       []string          // guards to switch off, besides any that are off already
}

// With returns the changed model.
// Without changes it returns m. Unknown constants are refused here, and unknown
// guards when the model is run.
func (m *Model) With(changes Changes) (*Model, error) {
	if len(changes.Constants)+len(changes.Off) == 0 {
		return m, nil
	}
	if m.configErr != nil {
		return nil, m.configErr
	}
	config := *m.config
	for _, name := range slices.Sorted(maps.Keys(changes.Constants)) {
		v, err := syntax.ParseValue(changes.Constants[name])
		if err != nil {
			return nil, fmt.Errorf("constant %s: %w", name, err)
		}
		if err := m.requireConstant(name); err != nil {
			return nil, err
		}
		config.Set(name, v)
	}
	if len(changes.Off) > 0 {
		if err := m.requireConstant(OffConstant); err != nil {
			return nil, fmt.Errorf("no guard can be switched off: %w", err)
		}
		off := offIn(&config)
		if off.Kind() != value.KindSet {
			return nil, fmt.Errorf("%s must give %s as a set, such as %[2]s = {}", m.source.Path, OffConstant)
		}
		config.Set(OffConstant, value.Union(off, GuardSet(changes.Off)))
	}
	changed := m.reconfigured(&config)
	changed.guarded = m.guarded || len(changes.Off) > 0 || changes.Constants[OffConstant] != ""
	return changed, nil
}

func (m *Model) reconfigured(config *syntax.Config) *Model {
	changed := *m
	changed.config, changed.source.Text = config, config.String()
	return &changed
}

// requireConstant accepts what the configuration sets or a module declares.
func (m *Model) requireConstant(name string) error {
	var known []string
	for _, c := range m.config.Constants {
		known = append(known, c.Name.Text)
	}
	for _, source := range m.modules {
		if slices.Contains(known, name) {
			return nil
		}
		module, err := syntax.ParseModule(source.Path, []byte(source.Text))
		if err != nil {
			return err
		}
		for _, decl := range module.Decls {
			if decl.Kind == syntax.Parameter {
				known = append(known, decl.Name.Text)
			}
		}
	}
	if slices.Contains(known, name) {
		return nil
	}
	slices.Sort(known)
	return fmt.Errorf("%s has no constant %q; it has [%s]", m.Name, name, strings.Join(slices.Compact(known), ", "))
}
