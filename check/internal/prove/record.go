package prove

import (
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// Record is what a run of TLAPS found.
type Record struct {
	Verdict     Verdict           `json:"verdict"`
	Obligations int               `json:"obligations"`
	Unproved    int               `json:"unproved,omitzero"`
	Seconds     int               `json:"seconds"`
	Inputs      string            `json:"inputs"` // see Job.Hash
	Versions    map[string]string `json:"versions"`
}

// Freshness says whether a record is about the modules as they are now.
type Freshness string

// The states of a record.
const (
	Fresh   Freshness = "fresh"
	Stale   Freshness = "stale"
	Missing Freshness = "missing"
)

func (j *Job) recordFile() string { return path.Join(j.Folder, "records", j.Name()+".json") }

// ReadRecord returns the job's record, which is zero if it is missing.
func (j *Job) ReadRecord(specs fs.FS) (record Record, _ Freshness, _ error) {
	switch found, err := readJSON(specs, j.recordFile(), &record); {
	case !found:
		return Record{}, Missing, err
	case record.Inputs != j.Hash():
		return record, Stale, nil
	}
	return record, Fresh, nil
}

// WriteRecord stores a result among the specifications in dir, whatever was
// expected. A run that decided nothing leaves no record.
func (t *Tool) WriteRecord(dir string, r Result) error {
	if r.Problems != nil {
		return nil
	}
	text, err := json.Marshal(Record{
		Verdict: r.Verdict(), Obligations: r.Obligations, Unproved: len(r.Failures),
		Seconds: int(r.Elapsed.Round(time.Second).Seconds()), Inputs: r.Hash(), Versions: t.Versions,
	}, json.Deterministic(true), jsontext.WithIndent("  "))
	if err != nil {
		return err
	}
	file := filepath.Join(dir, filepath.FromSlash(r.recordFile()))
	if err := os.MkdirAll(filepath.Dir(file), 0o755); err != nil {
		return err
	}
	return os.WriteFile(file, append(text, '\n'), 0o644)
}
