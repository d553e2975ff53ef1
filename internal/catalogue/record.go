package catalogue

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// Record is what a real run of TLC found.
type Record struct {
	Verdict  Verdict `json:"verdict"`
	Property string  `json:"property,omitempty"`
	// Distinct is kept only for a complete search. One that stops at a fault
	// counts whatever its workers had reached.
	Distinct int64  `json:"distinct,omitzero"`
	Inputs   string `json:"inputs"` // see check.Model.Hash
	Version  string `json:"version"`
}

// Outcome returns the recorded verdict.
func (r *Record) Outcome() Outcome {
	return Outcome{Verdict: r.Verdict, Property: r.Property}
}

// Freshness says whether a record is about the model as it is now.
type Freshness string

// The states of a record.
const (
	Fresh   Freshness = "fresh"
	Stale   Freshness = "stale"
	Missing Freshness = "missing"
)

// Freshness compares the record's inputs with the hash of the model as it is now.
func (e *Entry) Freshness(inputs string) Freshness {
	switch {
	case e.Record == nil:
		return Missing
	case e.Record.Inputs != inputs:
		return Stale
	}
	return Fresh
}

// Judge returns nil if a result matches the manifest, and otherwise says how it differs.
func (e *Entry) Judge(r Result) error {
	switch {
	case r.Outcome != e.Expect && r.Sampled:
		return fmt.Errorf("the walks found %s, and the manifest expects %s", r.Outcome, e.Expect)
	case r.Outcome != e.Expect:
		return fmt.Errorf("found %s, and the manifest expects %s", r.Outcome, e.Expect)
	case e.Freshness(r.Inputs) != Fresh, r.Sampled:
		return nil
	}
	switch record := e.Record; {
	case r.Outcome != record.Outcome():
		return fmt.Errorf("found %s, and TLC's record has %s", r.Outcome, record.Outcome())
	case r.Verdict == OK && r.States != record.Distinct:
		return fmt.Errorf("found %d distinct states, and TLC's record has %d", r.States, record.Distinct)
	}
	return nil
}

// WriteRecord writes the result of an exhaustive search by TLC into the manifest
// under dir, whatever was expected.
func (e *Entry) WriteRecord(dir string, r Result, tlcVersion string) error {
	// The run may have been long, so keep any edit made meanwhile. The hash is that of what ran.
	entry, err := ReadEntry(os.DirFS(dir), e.Name)
	if err != nil {
		return err
	}
	entry.Record = &Record{Verdict: r.Verdict, Property: r.Property, Inputs: r.Inputs, Version: cmp.Or(tlcVersion, "unknown")}
	if r.Verdict == OK {
		entry.Record.Distinct = r.States
	}
	text, err := json.Marshal(entry, json.Deterministic(true), jsontext.WithIndent("  "))
	if err != nil {
		return err
	}
	e.Record = entry.Record
	return os.WriteFile(filepath.Join(dir, entry.file()), append(text, '\n'), 0o644)
}
