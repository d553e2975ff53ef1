package main

import (
	"cmp"
	"encoding/json"
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
)

// One overlay holds every fault, and this environment variable picks one. So
// each check is built once, and the run without a fault is of the same binary.
const faultVariable = "TIDEMARK_FAULT"

func (f fault) pkg() string { return path.Join("impl", path.Dir(f.file)) }

// insertion is text for an offset in a source file.
type insertion struct {
	offset int
	text   string
}

// detour returns a statement for the top of the fault's function, which runs a
// faulty copy of the body instead when the fault is picked.
func (f fault) detour(source string, file *ast.File) (insertion, error) {
	if count := strings.Count(source, f.right); count != 1 {
		return insertion{}, fmt.Errorf("fault %s: impl/%s has %q %d times, and must have it once", f.name, f.file, f.right, count)
	}
	offset := func(pos token.Pos) int { return int(pos - file.FileStart) }
	text := func(node ast.Node) string { return source[offset(node.Pos()):offset(node.End())] }
	for _, declaration := range file.Decls {
		function, ok := declaration.(*ast.FuncDecl)
		if !ok || function.Body == nil || !strings.Contains(text(function.Body), f.right) {
			continue
		}
		body := strings.Replace(text(function.Body), f.right, f.wrong, 1)
		call := "func() " + body + "(); return"
		if results := function.Type.Results; results != nil {
			call = "return func() " + text(results) + " " + body + "()"
		}
		return insertion{offset(function.Body.Lbrace) + 1, fmt.Sprintf(" if seededFault == %q { %s };", f.name, call)}, nil
	}
	return insertion{}, fmt.Errorf("fault %s: %q is not within one function of impl/%s", f.name, f.right, f.file)
}

// seed returns the files that differ once the faults are in, by path.
func seed(root string, faults []fault) (map[string]string, error) {
	byFile, seeded := map[string][]fault{}, map[string]string{}
	for _, f := range faults {
		name := filepath.Join(root, "impl", f.file)
		byFile[name] = append(byFile[name], f)
	}
	for name, faults := range byFile {
		data, err := os.ReadFile(name)
		if err != nil {
			return nil, err
		}
		source := string(data)
		file, err := parser.ParseFile(token.NewFileSet(), name, source, parser.SkipObjectResolution)
		if err != nil {
			return nil, err
		}
		detours := make([]insertion, len(faults))
		for i, f := range faults {
			detours[i], err = f.detour(source, file)
			if err != nil {
				return nil, err
			}
		}
		slices.SortStableFunc(detours, func(a, b insertion) int { return cmp.Compare(b.offset, a.offset) })
		for _, d := range detours {
			source = source[:d.offset] + d.text + source[d.offset:]
		}
		seeded[name] = source
		seeded[filepath.Join(filepath.Dir(name), "seeded_fault.go")] = fmt.Sprintf(
			"package %s\n\nimport \"os\"\n\nvar seededFault = os.Getenv(%q)\n", file.Name, faultVariable)
	}
	return seeded, nil
}

// writeOverlay puts the seeded files in dir, and returns the build flag that uses them.
func writeOverlay(root, dir string, faults []fault) (flag string, err error) {
	seeded, err := seed(root, faults)
	if err != nil {
		return "", err
	}
	overlay := struct{ Replace map[string]string }{map[string]string{}}
	for name, source := range seeded {
		overlay.Replace[name] = filepath.Join(dir, strconv.Itoa(len(overlay.Replace))+".go")
		if err := os.WriteFile(overlay.Replace[name], []byte(source), 0o600); err != nil {
			return "", err
		}
	}
	description, err := json.Marshal(overlay)
	if err != nil {
		return "", err
	}
	name := filepath.Join(dir, "overlay.json")
	return "-overlay=" + name, os.WriteFile(name, description, 0o600)
}
