// Package catalogue holds this repository's named models: what each one checks,
// the verdict that it should reach, and what TLC found.
package catalogue

import (
	"cmp"
	"context"
	"fmt"
	"io/fs"

	"github.com/tidemark-project/tidemark/check"
)

// Model is a model as its entry in the manifest defines it.
type Model struct {
	*check.Model
	*Entry
}

// Load loads a model by name.
func Load(specs fs.FS, name string) (*Model, error) {
	entry, err := ReadEntry(specs, name)
	if err != nil {
		return nil, err
	}
	return entry.Load(specs)
}

// Load loads the model that the entry describes.
func (e *Entry) Load(specs fs.FS) (*Model, error) {
	module, configFile := e.Files(specs)
	config := check.Config{Name: e.Name, File: configFile, Folders: e.Folders(), Off: e.Off, Constants: map[string]any{}}
	for name, text := range e.Constants {
		v, err := check.ParseValue(text)
		if err != nil {
			return nil, fmt.Errorf("%s: constant %s: %w", e.file(), name, err)
		}
		config.Constants[name] = v
	}
	m, err := check.Load(specs, module, config)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", e.file(), err)
	}
	return &Model{m, e}, nil
}

// Entries reads the entries of a tier, or all of them if tier is empty.
func Entries(specs fs.FS, tier Tier) (entries []*Entry, err error) {
	names, err := Names(specs)
	if err != nil {
		return nil, err
	}
	for _, name := range names {
		entry, err := ReadEntry(specs, name)
		if err != nil {
			return nil, err
		}
		if tier == "" || entry.Tier == tier {
			entries = append(entries, entry)
		}
	}
	return entries, nil
}

// Models loads the models of a tier, or all of them if tier is empty.
func Models(specs fs.FS, tier Tier) ([]*Model, error) {
	entries, err := Entries(specs, tier)
	if err != nil {
		return nil, err
	}
	models := make([]*Model, len(entries))
	for i, entry := range entries {
		models[i], err = entry.Load(specs)
		if err != nil {
			return nil, err
		}
	}
	return models, nil
}

// Options returns the check that the entry asks for: for a model of the free tier,
// walks of its own size from the seed, and for any other a search.
func (e *Entry) Options(seed uint64) check.Options {
	if e.Tier != Free {
		return check.Options{Sometimes: e.Sometimes}
	}
	return check.Options{Seed: seed, Depth: e.Depth, Steps: cmp.Or(e.Steps, defaultSteps), Sometimes: e.Sometimes}
}

// defaultSteps is how far a model of the free tier is walked, unless its entry says otherwise.
const defaultSteps = 100_000

// Result is the finished check of a model.
type Result struct {
	Outcome
	States  int64
	Steps   int64          // the transitions of a search, or the steps of walks
	Sampled bool           // it comes from random walks
	Inputs  string         // the hash of the model that ran
	Failure *check.Failure // nil if the model passes
}

// Run checks the model. A fault that it finds is in the result, and is not an error.
func (m *Model) Run(ctx context.Context, opts check.Options) (Result, error) {
	checked, err := m.Check(ctx, opts)
	result := Result{States: checked.States, Steps: checked.Transitions, Sampled: opts.Sampled(), Inputs: m.Hash(), Failure: check.AsFailure(err)}
	switch {
	case err == nil:
		result.Verdict = OK
	case result.Failure == nil:
		return Result{}, err
	case result.Failure.Cause == check.Deadlock:
		result.Verdict = Deadlock
	case result.Failure.Cause == check.Unreached:
		result.Verdict, result.Property = Unreached, result.Failure.Property
	default:
		result.Verdict, result.Property = Violated, result.Failure.Property
	}
	return result, nil
}
