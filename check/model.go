package check

import (
	"cmp"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"
	"sync"

	"github.com/tidemark-project/tidemark/check/internal/eval"
	"github.com/tidemark-project/tidemark/check/internal/model"
	"github.com/tidemark-project/tidemark/check/internal/value"
)

// Config says how to load a module. The zero value is ready to use.
type Config struct {
	// File is the path of TLC's configuration file. By default it is the module's, with .cfg for .tla.
	File string
	// Constants replace those of the file, or add to them. See [ValueOf].
	Constants map[string]any
	// Off names guards to switch off. They must be in the specification's set
	// Guards, and are added to its constant Off, a set of strings.
	Off []string
	// Library holds modules that are not beside the loaded one, each at the top of its FS.
	Library []fs.FS
	// Folders are searched before Library. They are paths within the loaded module's own FS.
	Folders []string
	// Silent names actions that a monitored program may take without reporting
	// them, besides any in the specification's set SilentActions.
	Silent []string
	// Name is what failures call the model. By default it is the module's name.
	Name string
}

// Model is a TLA+ module with its configuration. It is safe for concurrent use.
type Model struct {
	source  *model.Model
	encoder encoder
	silent  []string
	compile func() (*eval.Model, error) // memoized

	mu      sync.Mutex
	machine *eval.Machine // for Eval; nil until it is first needed
}

// Load reads a module, such as "specs/Lease.tla", the modules that it uses, and
// its configuration. A fault in their text is reported by the first method that
// needs it, as a [*SpecError], because TLC accepts some text that the embedded
// checker does not.
func Load(files fs.FS, module string, config Config) (*Model, error) {
	stem := strings.TrimSuffix(module, ".tla")
	name, file := cmp.Or(config.Name, path.Base(stem)), cmp.Or(config.File, stem+".cfg")
	var folders []eval.Dir
	for _, folder := range config.Folders {
		folders = append(folders, eval.Dir{FS: files, Path: folder})
	}
	source, err := model.Open(name, files, stem+".tla", file, append(folders, libraryDirs(config.Library)...)...)
	if err != nil {
		return nil, publicError(err)
	}
	changes := model.Changes{Constants: map[string]string{}, Off: config.Off}
	constants := encoder{modelValues: source.ModelValues()}
	for name, x := range config.Constants {
		v, err := constants.encode(x)
		if err != nil {
			return nil, fmt.Errorf("constant %s: %w", name, err)
		}
		changes.Constants[name] = v.String()
	}
	source, err = source.With(changes)
	if err != nil {
		return nil, publicError(err)
	}
	compile := sync.OnceValues(func() (*eval.Model, error) {
		if len(config.Off) > 0 {
			if err := source.CheckGuards(); err != nil {
				return nil, publicError(err)
			}
		}
		compiled, err := source.Compile()
		return compiled, publicError(err)
	})
	return &Model{source: source, encoder: encoder{modelValues: source.ModelValues()}, silent: slices.Clone(config.Silent), compile: compile}, nil
}

func libraryDirs(library []fs.FS) (dirs []eval.Dir) {
	for _, files := range library {
		dirs = append(dirs, eval.Dir{FS: files})
	}
	return dirs
}

// Bounds lists the constants in force, as a configuration file would state them.
func (m *Model) Bounds() []string { return m.source.Bounds() }

// Hash identifies all that a result depends on: the configuration in force and
// every module used. Comments, blank lines and line ends do not count.
func (m *Model) Hash() string { return m.source.Hash() }

// Eval returns the value of a constant, or of a definition that reads no
// variable, applied to args. For other definitions see [Step.Eval].
func (m *Model) Eval(name string, args ...any) (Value, error) { return m.eval(name, args, nil, nil) }

func (m *Model) eval(name string, args []any, from, to eval.State) (Value, error) {
	compiled, err := m.compile()
	if err != nil {
		return Value{}, err
	}
	operator, err := compiled.Operator(name)
	if err != nil {
		return Value{}, publicError(err)
	}
	values, err := m.encoder.encodeAll(args)
	if err != nil {
		return Value{}, fmt.Errorf("%s: %w", name, err)
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.machine == nil {
		m.machine, err = compiled.NewMachine(nil)
		if err != nil {
			return Value{}, publicError(err)
		}
	}
	v, err := m.machine.EvalStep(operator, from, to, values...)
	return Value(v), publicError(err)
}

// observation converts what a program says of its state into values by variable.
func (m *Model) observation(variables []string, state any) (map[string]value.Value, error) {
	if state == nil {
		return nil, nil
	}
	record, err := m.encoder.encode(state)
	if err != nil {
		return nil, fmt.Errorf("the program's state: %w", err)
	}
	if record.Kind() != value.KindFunc {
		return nil, fmt.Errorf("the program's state must be a struct or a map of variables, and is %T", state)
	}
	seen := make(map[string]value.Value, record.Len())
	for i, v := range record.Elems() {
		name := record.KeyAt(i).Text()
		if !slices.Contains(variables, name) {
			return nil, fmt.Errorf("the program's state has %s, which is none of the variables %v", record.KeyAt(i), variables)
		}
		seen[name] = v
	}
	return seen, nil
}
