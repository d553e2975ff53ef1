package eval

import (
	"path"
	"strings"

	"github.com/tidemark-project/tidemark/check/internal/syntax"
)

// Recompile compiles the model again under cfg, with the edited modules in place
// of those of the same names. It reads and parses nothing.
func (m *Model) Recompile(cfg *syntax.Config, edited map[string]*syntax.Module) (_ *Model, err error) {
	defer syntax.Catch(&err)
	again := &Model{Config: cfg, Files: m.Files, root: m.root, operators: map[string]*Operator{}, actions: map[string]*Action{}}
	again.compiler = newCompiler(again, m.compiler.dirs)
	again.compiler.rootText = m.compiler.rootText
	m.mu.Lock()
	for name, original := range m.compiler.sources {
		again.compiler.sources[name] = &source{Module: original.Module, library: original.library}
		if module := edited[name]; module != nil {
			again.compiler.sources[name].Module = module
		}
	}
	m.mu.Unlock()
	again.compiler.assembleRoot(syntax.Name{Text: m.RootModule()})
	again.compiler.configure(cfg)
	return again, nil
}

// RootModule returns the name of the module that was loaded.
func (m *Model) RootModule() string { return strings.TrimSuffix(path.Base(m.root), ".tla") }
