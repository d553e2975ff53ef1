package catalogue

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/tidemark-project/tidemark/internal/model"
	"github.com/tidemark-project/tidemark/internal/tla/search"
)

// Record is what a real run of TLC found.
type Record struct {
	Verdict  search.Verdict `json:"verdict"`
	Property string         `json:"property,omitempty"`
	// Distinct is kept only for a complete search. One that stops at a fault
	// counts whatever its workers had reached.
	Distinct int64  `json:"distinct,omitzero"`
	Inputs   string `json:"inputs"` // see Model.Hash
	Version  string `json:"version"`
}

// Outcome returns the recorded verdict.
func (r *Record) Outcome() model.Outcome {
	return model.Outcome{Verdict: r.Verdict, Property: r.Property}
}

// Freshness says whether a record is about the model as it is now.
type Freshness string

// The states of a record.
const (
	Fresh   Freshness = "fresh"
	Stale   Freshness = "stale"
	Missing Freshness = "missing"
)

// Freshness compares the record's inputs with the model's.
func (m *Model) Freshness() Freshness {
	switch {
	case m.Entry.Record == nil:
		return Missing
	case m.Entry.Record.Inputs != m.Hash():
		return Stale
	}
	return Fresh
}

// Judge returns nil if a result matches the manifest, and otherwise says how it differs.
func (m *Model) Judge(r *model.Result) error {
	switch {
	case r.Outcome() != m.Entry.Expect && r.Sampled:
		return fmt.Errorf("the walks found %s, and the manifest expects %s", r.Outcome(), m.Entry.Expect)
	case r.Outcome() != m.Entry.Expect:
		return fmt.Errorf("found %s, and the manifest expects %s", r.Outcome(), m.Entry.Expect)
	case m.Freshness() != Fresh, r.Sampled:
		return nil
	}
	switch record := m.Entry.Record; {
	case r.Outcome() != record.Outcome():
		return fmt.Errorf("found %s, and TLC's record has %s", r.Outcome(), record.Outcome())
	case r.Verdict == search.OK && r.Distinct != record.Distinct:
		return fmt.Errorf("found %d distinct states, and TLC's record has %d", r.Distinct, record.Distinct)
	}
	return nil
}

// Record writes TLC's result into the manifest under dir, whatever was expected.
func (m *Model) Record(dir string, r *model.Result) error {
	if r.Engine != model.TLC || r.Verdict == search.Incomplete || r.Sampled || r.Property == model.UnnamedProperty {
		return errors.New("only a finished run of TLC can be recorded")
	}
	// The run may have been long, so keep any edit made meanwhile. The hash is that of what ran.
	entry, err := ReadEntry(os.DirFS(dir), m.Name)
	if err != nil {
		return err
	}
	entry.Record = &Record{Verdict: r.Verdict, Property: r.Property, Inputs: m.Hash(), Version: cmp.Or(r.Version, "unknown")}
	if r.Verdict == search.OK {
		entry.Record.Distinct = r.Distinct
	}
	text, err := json.Marshal(entry, json.Deterministic(true), jsontext.WithIndent("  "))
	if err != nil {
		return err
	}
	m.Entry.Record = entry.Record
	return os.WriteFile(filepath.Join(dir, manifestFile(m.Name)), append(text, '\n'), 0o644)
}
