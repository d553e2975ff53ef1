// Package catalogue holds this repository's named models: what each one checks,
// the verdict that it should reach, and what TLC found.
package catalogue

import (
	"fmt"
	"io/fs"

	"github.com/tidemark-project/tidemark/internal/model"
)

// Model is a model as its entry in the manifest defines it. One that With or
// WithConfig has changed is a plain model.Model again.
type Model struct {
	*model.Model
	Entry *Entry
}

// Open opens a model by name.
func Open(specs fs.FS, name string) (*Model, error) {
	entry, err := ReadEntry(specs, name)
	if err != nil {
		return nil, err
	}
	return entry.Open(specs)
}

// Open opens the model that the entry describes.
func (e *Entry) Open(specs fs.FS) (*Model, error) {
	m, err := model.Open(e.Name, specs, e.Module+".tla", e.Config)
	if err == nil {
		m, err = m.With(model.Changes{Constants: e.Constants, Off: e.Off})
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", manifestFile(e.Name), err)
	}
	return &Model{m, e}, nil
}

// Models opens the models of a tier, or all of them if tier is empty.
func Models(specs fs.FS, tier Tier) ([]*Model, error) {
	names, err := Names(specs)
	if err != nil {
		return nil, err
	}
	var models []*Model
	for _, name := range names {
		entry, err := ReadEntry(specs, name)
		if err != nil {
			return nil, err
		}
		if tier != "" && entry.Tier != tier {
			continue
		}
		m, err := entry.Open(specs)
		if err != nil {
			return nil, err
		}
		models = append(models, m)
	}
	return models, nil
}
