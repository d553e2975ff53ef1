package catalogue

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"path"
	"slices"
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

// The verdicts. Unreached means that the check missed one of Entry.Sometimes, which no model may expect.
const (
	OK        Verdict = "ok"
	Violated  Verdict = "violated"
	Deadlock  Verdict = "deadlock"
	Unreached Verdict = "unreached"
)

// Outcome is a verdict, with the property if one is violated.
type Outcome struct {
	Verdict  Verdict `json:"verdict"`
	Property string  `json:"property,omitempty"`
}

func (o Outcome) String() string {
	if o.Verdict == Violated || o.Verdict == Unreached {
		return o.Property + " " + string(o.Verdict)
	}
	return string(o.Verdict)
}

// Entry is one file of the manifest.
type Entry struct {
	Name      string            `json:"-"`                 // the file's, without .json
	Dir       string            `json:"-"`                 // the folder that holds manifest/ and the specification
	Module    string            `json:"module"`            // without .tla; it lies beside Config, or else in Dir
	Config    string            `json:"cfg"`               // relative to Dir, as in models/hole.cfg
	Library   []string          `json:"library,omitempty"` // folders of Dir that hold further modules
	Tier      Tier              `json:"tier"`
	Summary   string            `json:"summary"`
	Off       []string          `json:"off,omitempty"`
	Constants map[string]string `json:"constants,omitempty"` // values in TLA+
	Depth     int               `json:"depth,omitzero"`      // the most steps in one walk of a free model
	Steps     int64             `json:"steps,omitzero"`      // how many steps its walks take in all
	Sometimes []string          `json:"sometimes,omitempty"` // as in check.Options
	Expect    Outcome           `json:"expect"`
	Record    *Record           `json:"tlc,omitzero"`
}

func manifestFile(dir, name string) string { return path.Join(dir, "manifest", name+".json") }

func (e *Entry) file() string { return manifestFile(e.Dir, e.Name) }

// Files returns the paths of the model's root module and configuration within specs.
func (e *Entry) Files(specs fs.FS) (module, config string) {
	config = path.Join(e.Dir, e.Config)
	module = path.Join(path.Dir(config), e.Module+".tla")
	if _, err := fs.Stat(specs, module); errors.Is(err, fs.ErrNotExist) {
		module = path.Join(e.Dir, e.Module+".tla")
	}
	return module, config
}

// Folders returns where, within specs, to look for modules that are not beside the root module.
func (e *Entry) Folders() []string {
	folders := []string{e.Dir}
	for _, folder := range e.Library {
		folders = append(folders, path.Join(e.Dir, folder))
	}
	return folders
}

// OfConvergence reports whether the model takes the actions of Convergence itself, which the Go replica
// can follow. The models of its abstract specification share its folder, and do not.
func (e *Entry) OfConvergence() bool { return e.Dir == "convergence" && e.Module != "MCAbstract" }

// modelDirs maps each model's name to its Entry.Dir. A manifest may lie at the
// top of specs, or in any folder directly below it.
func modelDirs(specs fs.FS) (map[string]string, error) {
	dirs := map[string]string{}
	for _, pattern := range []string{manifestFile(".", "*"), manifestFile("*", "*")} {
		files, err := fs.Glob(specs, pattern)
		if err != nil {
			return nil, err
		}
		for _, file := range files {
			name := strings.TrimSuffix(path.Base(file), ".json")
			if other, taken := dirs[name]; taken {
				return nil, fmt.Errorf("two models are called %q: %s and %s", name, manifestFile(other, name), file)
			}
			dirs[name] = path.Dir(path.Dir(file))
		}
	}
	return dirs, nil
}

// Names lists the models among the specifications, in order.
func Names(specs fs.FS) ([]string, error) {
	dirs, err := modelDirs(specs)
	if err == nil && len(dirs) == 0 {
		err = fmt.Errorf("the specifications have no models: there is no %s or %s", manifestFile(".", "*"), manifestFile("*", "*"))
	}
	return slices.Sorted(maps.Keys(dirs)), err
}

// ReadEntry reads one model's part of the manifest.
func ReadEntry(specs fs.FS, name string) (*Entry, error) {
	dirs, err := modelDirs(specs)
	if err != nil {
		return nil, err
	}
	dir, known := dirs[name]
	if !known {
		return nil, fmt.Errorf("there is no model %q; `tidemark check --list` names them, and a file must end in .tla", name)
	}
	file := manifestFile(dir, name)
	text, err := fs.ReadFile(specs, file)
	if err != nil {
		return nil, err
	}
	text = bytes.TrimPrefix(text, []byte("\uFEFF"))
	entry := &Entry{Name: name, Dir: dir}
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
	case e.Depth < 0 || e.Steps < 0:
		return errors.New(`"depth" and "steps" must be positive`)
	case e.Tier != Free && (e.Depth != 0 || e.Steps != 0):
		return errors.New(`"depth" and "steps" are for the tier "free"`)
	case verdict != OK && verdict != Violated && verdict != Deadlock:
		return fmt.Errorf(`the "verdict" in "expect" is %q, and must be "ok", "violated" or "deadlock"`, verdict)
	case (verdict == Violated) != (e.Expect.Property != ""):
		return errors.New(`"expect" names a "property" exactly when its "verdict" is "violated"`)
	}
	return nil
}
