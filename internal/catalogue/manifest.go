package catalogue

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// Tier says how long a model takes.
type Tier string

// Quick models run in the tests, and those of the full tier take longer. Free
// models have too many states to search, and are walked at random.
const (
	Quick Tier = "quick"
	Full  Tier = "full"
	Free  Tier = "free"
)

// Verdict is how a finished check of a model ends.
type Verdict string

// The verdicts.
const (
	OK       Verdict = "ok"
	Violated Verdict = "violated"
	Deadlock Verdict = "deadlock"
)

// Outcome is a verdict, with the property if one is violated.
type Outcome struct {
	Verdict  Verdict `json:"verdict"`
	Property string  `json:"property,omitempty"`
}

func (o Outcome) String() string {
	if o.Verdict == Violated {
		return o.Property + " violated"
	}
	return string(o.Verdict)
}

// Entry is one file of the manifest.
type Entry struct {
	Name      string            `json:"-"`      // the file's, without .json
	Module    string            `json:"module"` // without .tla
	Config    string            `json:"cfg"`    // relative to the modules, as in models/hole.cfg
	Tier      Tier              `json:"tier"`
	Summary   string            `json:"summary"`
	Off       []string          `json:"off,omitempty"`
	Constants map[string]string `json:"constants,omitempty"` // values in TLA+
	Expect    Outcome           `json:"expect"`
	Record    *Record           `json:"tlc,omitzero"`
}

const manifestDir = "manifest"

func manifestFile(name string) string { return path.Join(manifestDir, name+".json") }

// Names lists the models among the specifications, in order.
func Names(specs fs.FS) ([]string, error) {
	files, err := fs.Glob(specs, manifestFile("*"))
	if err == nil && len(files) == 0 {
		err = fmt.Errorf("the specifications have no models: there is no %s", manifestFile("*"))
	}
	for i, file := range files {
		files[i] = strings.TrimSuffix(path.Base(file), ".json")
	}
	return files, err
}

// ReadEntry reads one model's part of the manifest.
func ReadEntry(specs fs.FS, name string) (*Entry, error) {
	file := manifestFile(name)
	text, err := fs.ReadFile(specs, file)
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, fs.ErrInvalid) {
		return nil, fmt.Errorf("there is no model %q; `tidemark check --list` names them, and a file must end in .tla", name)
	} else if err != nil {
		return nil, err
	}
	text = bytes.TrimPrefix(text, []byte("\uFEFF"))
	entry := &Entry{Name: name}
	decoder := jsontext.NewDecoder(bytes.NewBuffer(text))
	err = json.UnmarshalDecode(decoder, entry, json.RejectUnknownMembers(true))
	if err == nil && len(bytes.TrimSpace(text[decoder.InputOffset():])) > 0 {
		err = errors.New("text follows the end of the object")
	}
	if err != nil {
		return nil, fmt.Errorf("%s:%d: %w", file, 1+bytes.Count(text[:decoder.InputOffset()], []byte("\n")), err)
	}
	if err := entry.validate(); err != nil {
		return nil, fmt.Errorf("%s: %w", file, err)
	}
	return entry, nil
}

func (e *Entry) validate() error {
	switch verdict := e.Expect.Verdict; {
	case e.Module == "" || e.Config == "" || e.Summary == "":
		return errors.New(`"module", "cfg" and "summary" are required`)
	case e.Tier != Quick && e.Tier != Full && e.Tier != Free:
		return fmt.Errorf(`"tier" is %q, and must be %q, %q or %q`, e.Tier, Quick, Full, Free)
	case verdict != OK && verdict != Violated && verdict != Deadlock:
		return fmt.Errorf(`the "verdict" in "expect" is %q, and must be "ok", "violated" or "deadlock"`, verdict)
	case (verdict == Violated) != (e.Expect.Property != ""):
		return errors.New(`"expect" names a "property" exactly when its "verdict" is "violated"`)
	}
	return nil
}
