package catalogue

import (
	"fmt"
	"io/fs"

	"github.com/tidemark-project/tidemark/check"
	"github.com/tidemark-project/tidemark/internal/model"
	"github.com/tidemark-project/tidemark/internal/tla/search"
)

// Load loads the model that the entry describes.
func (e *Entry) Load(specs fs.FS) (*check.Model, error) {
	config := check.Config{Name: e.Name, File: e.Config, Off: e.Off, Constants: map[string]any{}}
	for name, text := range e.Constants {
		v, err := check.ParseValue(text)
		if err != nil {
			return nil, fmt.Errorf("%s: constant %s: %w", manifestFile(e.Name), name, err)
		}
		config.Constants[name] = v
	}
	m, err := check.Load(specs, e.Module, config)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", manifestFile(e.Name), err)
	}
	return m, nil
}

// Load loads a model by name.
func Load(specs fs.FS, name string) (*check.Model, error) {
	entry, err := ReadEntry(specs, name)
	if err != nil {
		return nil, err
	}
	return entry.Load(specs)
}

// Verdict is how a finished check of a model ends.
type Verdict = search.Verdict

// The verdicts.
const (
	OK       = search.OK
	Violated = search.Violated
	Deadlock = search.Deadlock
)

// Outcome is a verdict, with the property if one is violated.
type Outcome = model.Outcome

// OutcomeOf returns the outcome of a check that ended with this failure, or with none.
func OutcomeOf(failure *check.Failure) Outcome {
	switch {
	case failure == nil:
		return Outcome{Verdict: OK}
	case failure.Cause == check.Deadlock:
		return Outcome{Verdict: Deadlock}
	}
	return Outcome{Verdict: Violated, Property: failure.Property}
}
