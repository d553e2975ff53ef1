package tlc

import (
	"errors"
	"io/fs"
	"path"
	"regexp"
	"strings"
	"unicode"

	"github.com/tidemark-project/tidemark/check/internal/eval"

	"github.com/tidemark-project/tidemark/check/internal/syntax"
)

// Source is a file for TLC to read.
type Source struct {
	Path string // errors use it, and TLC sees its last element
	Text string
}

// Name is the file's name without directory or extension: for a module, its name.
func (s Source) Name() string { return strings.TrimSuffix(path.Base(s.Path), path.Ext(s.Path)) }

// ReadSource reads a file, without the byte order mark that TLC would refuse.
func ReadSource(fsys fs.FS, file string) (Source, error) {
	text, err := fs.ReadFile(fsys, file)
	return Source{Path: file, Text: syntax.Text(text)}, err
}

var (
	moduleStart = regexp.MustCompile(`-{4,}\s*MODULE\b`)
	moduleEdge  = regexp.MustCompile(`"(?:[^"\\\n]|\\.)*"|-{4,}\s*MODULE\b|={4,}`)
	imports     = regexp.MustCompile(`\b(?:EXTENDS|INSTANCE)\s+(\w+(?:\s*,\s*\w+)*)`)
	word        = regexp.MustCompile(`\w+`)
	lexeme      = regexp.MustCompile(`^(?:"(?:[^"\\\n]|\\.)*"|\\\*.*)`)
)

// Modules returns a module, and then all that it extends or instantiates,
// directly or not. It looks for them beside the module and then in the library.
// It does not parse them, because TLC takes more of TLA+ than our parser does.
func Modules(fsys fs.FS, file string, library ...eval.Dir) ([]Source, error) {
	dirs := append([]eval.Dir{{FS: fsys, Path: path.Dir(file)}}, library...)
	root, err := ReadSource(fsys, file)
	if err != nil {
		return nil, err
	}
	modules, seen := []Source{root}, map[string]bool{root.Name(): true}
	for i := 0; i < len(modules); i++ {
		for _, list := range imports.FindAllStringSubmatch(modules[i].Code(), -1) {
			for _, name := range word.FindAllString(list[1], -1) {
				if seen[name] {
					continue
				}
				seen[name] = true
				switch module, err := readModule(dirs, name); {
				case err == nil:
					modules = append(modules, module)
				case !errors.Is(err, fs.ErrNotExist): // a missing one is standard, or TLC's to report
					return nil, err
				}
			}
		}
	}
	return modules, nil
}

// readModule reads from the first directory that has the module.
func readModule(dirs []eval.Dir, name string) (module Source, err error) {
	for _, dir := range dirs {
		module, err = ReadSource(dir.FS, path.Join(dir.Path, name+".tla"))
		if !errors.Is(err, fs.ErrNotExist) {
			break
		}
	}
	return module, err
}

// Code returns a module without its comments, blank lines and trailing space.
// Columns stay as they were, because bulleted lists depend on them.
func (s Source) Code() string {
	text := s.Text
	if start := moduleStart.FindStringIndex(text); start != nil {
		text = text[start[0]:]
	}
	var code strings.Builder
	for line := range strings.Lines(blankComments(text)) {
		line = strings.TrimRightFunc(line, unicode.IsSpace)
		if line != "" {
			code.WriteString(line + "\n")
		}
	}
	return code.String()
}

// end returns the offset of the line of equals signs that closes the module, or
// the length of the text if there is none.
func (s Source) end() int {
	start := moduleStart.FindStringIndex(s.Text)
	if start == nil {
		return len(s.Text)
	}
	code, depth := blankComments(s.Text[start[0]:]), 0
	for _, edge := range moduleEdge.FindAllStringIndex(code, -1) {
		switch code[edge[0]] {
		case '-':
			depth++
		case '=':
			depth--
		}
		if depth == 0 {
			return start[0] + edge[0]
		}
	}
	return len(s.Text)
}

// blankComments replaces comments with spaces, so that offsets stay the same.
func blankComments(text string) string {
	var out strings.Builder
	for depth := 0; text != ""; {
		size, comment := 1, depth > 0
		switch {
		case strings.HasPrefix(text, "(*"):
			depth, size, comment = depth+1, 2, true
		case depth > 0 && strings.HasPrefix(text, "*)"):
			depth, size = depth-1, 2
		case depth == 0 && (text[0] == '"' || strings.HasPrefix(text, `\*`)):
			size, comment = max(1, len(lexeme.FindString(text))), text[0] != '"'
		}
		if comment && text[0] != '\n' && text[0] != '\t' {
			out.WriteString(strings.Repeat(" ", size))
		} else {
			out.WriteString(text[:size])
		}
		text = text[size:]
	}
	return out.String()
}
