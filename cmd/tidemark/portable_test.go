package main

import (
	"bytes"
	"encoding/json"
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

// listedPackage is what "go list -json" says of a package.
type listedPackage struct {
	ImportPath, Dir string
	GoFiles         []string
	ImportMap       map[string]string
	Module          struct{ Main bool }
}

type importerFunc func(path string) (*types.Package, error)

func (f importerFunc) Import(path string) (*types.Package, error) { return f(path) }

// A cross-compilation takes minutes on a cold cache. Checking the types finds the
// same faults, a missing system call or a constant that overflows, in seconds.
func TestCommandBuildsForOtherPlatforms(t *testing.T) {
	for _, platform := range []string{"linux/386", "windows/amd64"} {
		t.Run(platform, func(t *testing.T) {
			system, arch, _ := strings.Cut(platform, "/")
			list := exec.CommandContext(t.Context(), "go", "list", "-deps", "-json=ImportPath,Dir,GoFiles,ImportMap,Module", ".")
			list.Env, list.Stderr = append(os.Environ(), "GOOS="+system, "GOARCH="+arch, "CGO_ENABLED=0"), t.Output()
			listing, err := list.Output()
			require.NoError(t, err)
			files, checked := token.NewFileSet(), map[string]*types.Package{"unsafe": types.Unsafe}
			for packages := json.NewDecoder(bytes.NewReader(listing)); packages.More(); { // go list prints a package after those that it imports
				var p listedPackage
				require.NoError(t, packages.Decode(&p))
				if checked[p.ImportPath] == nil {
					checked[p.ImportPath] = checkTypes(t, files, p, arch, checked)
				}
			}
		})
	}
}

func checkTypes(t *testing.T, files *token.FileSet, p listedPackage, arch string, checked map[string]*types.Package) *types.Package {
	var syntax []*ast.File
	for _, name := range p.GoFiles {
		file, err := parser.ParseFile(files, filepath.Join(p.Dir, name), nil, parser.SkipObjectResolution)
		require.NoError(t, err)
		syntax = append(syntax, file)
	}
	config := types.Config{
		Sizes: types.SizesFor("gc", arch), IgnoreFuncBodies: !p.Module.Main,
		Importer: importerFunc(func(path string) (*types.Package, error) {
			if vendored, found := p.ImportMap[path]; found {
				path = vendored
			}
			return checked[path], nil
		}),
		Error: func(err error) { t.Error(err) },
	}
	result, _ := config.Check(p.ImportPath, files, syntax, nil) // config.Error has already received every error
	return result
}
