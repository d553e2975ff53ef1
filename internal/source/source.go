// Package source holds the repository's Go files to two sets of rules: which
// package may import which (layers.go), and what no statement may hide (style.go).
//
// It reads syntax only, so it covers every module and every build tag in one pass.
// Its tests apply the rules, and "make lint" runs them.
package source

import (
	"go/ast"
	"go/parser"
	"go/token"
	"io/fs"
	"strings"
)

// Tree is parsed Go files, by their paths from the root of the repository.
type Tree struct {
	positions *token.FileSet
	paths     []string
	files     map[string]*ast.File
}

// Parse reads the Go files in fsys, except in testdata and in hidden folders.
func Parse(fsys fs.FS) (*Tree, error) {
	t := &Tree{positions: token.NewFileSet(), files: map[string]*ast.File{}}
	err := fs.WalkDir(fsys, ".", func(path string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		hidden := path != "." && strings.HasPrefix(entry.Name(), ".")
		if entry.IsDir() && (hidden || entry.Name() == "testdata") {
			return fs.SkipDir
		}
		if entry.IsDir() || hidden || !strings.HasSuffix(path, ".go") {
			return nil
		}
		text, err := fs.ReadFile(fsys, path)
		if err != nil {
			return err
		}
		t.paths = append(t.paths, path)
		t.files[path], err = parser.ParseFile(t.positions, path, text, parser.SkipObjectResolution)
		return err
	})
	return t, err
}

func (t *Tree) finding(node ast.Node, text string) string {
	return t.positions.Position(node.Pos()).String() + ": " + text
}
