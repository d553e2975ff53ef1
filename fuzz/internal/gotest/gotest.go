// Package gotest finds tests and fuzz targets, and builds and runs test binaries.
package gotest

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

// Module is a Go module on disk.
type Module struct{ Path, Dir string }

// FindModule returns the module that holds dir.
func FindModule(ctx context.Context, dir string) (m Module, err error) {
	out, err := Module{Dir: dir}.Go(ctx, "list", "-m", "-json")
	if err == nil {
		err = json.Unmarshal(out, &m)
	}
	if err == nil && m.Dir == "" {
		err = errors.New("this must run inside a checkout")
	}
	return m, err
}

// Go runs the go command at the module's root.
func (m Module) Go(ctx context.Context, args ...string) ([]byte, error) {
	var stderr bytes.Buffer
	cmd := exec.CommandContext(ctx, "go", args...)
	cmd.Dir, cmd.Stderr = m.Dir, &stderr
	out, err := cmd.Output()
	if err != nil {
		return nil, fmt.Errorf("go %s: %w\n%s", strings.Join(args, " "), err, &stderr)
	}
	return bytes.TrimSpace(out), nil
}

// Function is a test or a fuzz target. Its package is a path from the module's root.
type Function struct{ Package, Name string }

func (f Function) String() string { return f.Package + "." + f.Name }

// Functions lists the functions in the module's test files whose name starts
// with prefix and whose text holds mention. It compiles nothing.
func (m Module) Functions(ctx context.Context, prefix, mention string) (found []Function, err error) {
	out, err := m.Go(ctx, "list", "-e", "-json=Dir,TestGoFiles,XTestGoFiles", "./...")
	if err != nil {
		return nil, err
	}
	for packages := json.NewDecoder(bytes.NewReader(out)); packages.More(); {
		var p struct {
			Dir                       string
			TestGoFiles, XTestGoFiles []string
		}
		if err := packages.Decode(&p); err != nil {
			return nil, err
		}
		relative, err := filepath.Rel(m.Dir, p.Dir)
		if err != nil {
			return nil, err
		}
		for _, name := range slices.Concat(p.TestGoFiles, p.XTestGoFiles) {
			names, err := functionsIn(filepath.Join(p.Dir, name), prefix, mention)
			if err != nil {
				return nil, err
			}
			for _, name := range names {
				found = append(found, Function{relative, name})
			}
		}
	}
	return found, nil
}

func functionsIn(path, prefix, mention string) (names []string, err error) {
	source, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	file, err := parser.ParseFile(token.NewFileSet(), path, source, parser.SkipObjectResolution)
	if err != nil {
		return nil, err
	}
	for _, declaration := range file.Decls {
		text := source[declaration.Pos()-file.FileStart : declaration.End()-file.FileStart]
		f, ok := declaration.(*ast.FuncDecl)
		if ok && f.Recv == nil && strings.HasPrefix(f.Name.Name, prefix) && bytes.Contains(text, []byte(mention)) {
			names = append(names, f.Name.Name)
		}
	}
	return names, nil
}

// Binary is a compiled test or command, and the directory that it runs in.
type Binary struct {
	Path, Dir string
	Env       []string // beyond this process's
}

// BuildTests compiles a package's tests into the directory out.
func (m Module) BuildTests(ctx context.Context, pkg, out string, flags ...string) (Binary, error) {
	b := Binary{Path: filepath.Join(out, pkg, "test"), Dir: filepath.Join(m.Dir, pkg)}
	_, err := m.Go(ctx, slices.Concat([]string{"test", "-c", "-vet=off", "-o", b.Path}, flags, []string{"./" + pkg})...)
	return b, err
}

// Result is how one run of a binary went.
type Result struct {
	ExitCode  int
	Output    string
	Wall, CPU time.Duration
}

// Run runs the binary, and interrupts it when ctx ends. If consume is set, it is called
// with each line of output, and a line for which it returns true is left out of the result.
func (b Binary) Run(ctx context.Context, consume func(line string) bool, args ...string) (Result, error) {
	cmd := exec.CommandContext(ctx, b.Path, args...)
	cmd.Dir, cmd.Env = b.Dir, append(os.Environ(), b.Env...)
	cmd.Cancel, cmd.WaitDelay = func() error { return cmd.Process.Signal(os.Interrupt) }, 15*time.Second
	pipe, err := cmd.StdoutPipe()
	if err != nil {
		return Result{}, err
	}
	cmd.Stderr = cmd.Stdout
	started := time.Now()
	if err := cmd.Start(); err != nil {
		return Result{}, err
	}
	var output strings.Builder
	for lines, end := bufio.NewReader(pipe), error(nil); end == nil; {
		var line string
		line, end = lines.ReadString('\n')
		if consume == nil || !consume(line) {
			output.WriteString(line)
		}
	}
	if err := cmd.Wait(); cmd.ProcessState == nil {
		return Result{}, err
	}
	state := cmd.ProcessState
	return Result{state.ExitCode(), output.String(), time.Since(started), state.UserTime() + state.SystemTime()}, nil
}
