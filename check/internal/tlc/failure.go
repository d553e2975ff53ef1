package tlc

import (
	"regexp"
	"slices"
	"strings"

	"github.com/tidemark-project/tidemark/check/internal/syntax"
)

// Error is TLC's refusal of a model, or its failure to evaluate one.
type Error struct {
	Pos syntax.Pos // as near as TLC's text allows
	Msg string
	// System is set if the fault is not the model's: TLC ran out of memory, say.
	System bool
}

func (e *Error) Error() string { return e.Pos.String() + ": TLC: " + e.Msg }

const maxMessageBytes = 2000

var (
	span          = regexp.MustCompile(`[Ll]ine (\d+), col(?:umn)? (\d+) to line \d+, col(?:umn)? \d+ (?:of module|in) (\w+)`)
	parseError    = regexp.MustCompile(`(?s)at line (\d+), column (\d+).*(?:Could not parse module|spec in file) (\w+)`)
	missingFile   = regexp.MustCompile(`Cannot find source file for module (\w+) imported in module (\w+)`)
	configLine    = regexp.MustCompile(`configuration file at line (\d+)`)
	undefinedName = regexp.MustCompile(`(\w+) specified in the configuration file`)
	parserNoise   = regexp.MustCompile(`^(Parsing file|Semantic processing|File does not exist|tla2sany\.|\*\*\* |\s*$)`)
	parserStack   = regexp.MustCompile(`(?s)\s*Residual stack trace.*`)
)

// The codes of running out of memory or stack, and of failing disks.
var systemCodes = []int{1001, 1002, 1003, 1005, 2125, 2127, 2129, 2161, 2174, 2175}

// failure turns TLC's first error into one that names a file and a line.
func (o *output) failure() *Error {
	first := o.errors[0]
	text := first.text
	if first.code == codeParsingFailed {
		text = strings.Join(slices.DeleteFunc(o.loose, parserNoise.MatchString), "\n")
	}
	pos := o.locate(text)
	if last := o.errors[len(o.errors)-1]; pos.Line == 0 {
		// A later message lists the nested expressions, the innermost last.
		if spans := span.FindAllString(last.text, -1); spans != nil {
			pos = o.locate(spans[len(spans)-1])
		}
	}
	text = parserStack.ReplaceAllString(text, "")
	if len(text) > maxMessageBytes {
		text = strings.ToValidUTF8(text[:maxMessageBytes], "") + "..."
	}
	return &Error{Pos: pos, Msg: text, System: slices.Contains(systemCodes, first.code)}
}

func (o *output) locate(text string) syntax.Pos {
	for _, pattern := range []*regexp.Regexp{parseError, span} {
		if m := pattern.FindStringSubmatch(text); m != nil {
			return syntax.Pos{File: o.module(m[3]).Path, Line: int(number(m[1])), Col: int(number(m[2]))}
		}
	}
	if m := missingFile.FindStringSubmatch(text); m != nil {
		return o.module(m[2]).find(m[1])
	}
	if m := configLine.FindStringSubmatch(text); m != nil {
		return syntax.Pos{File: o.job.Config.Path, Line: int(number(m[1])), Col: 1}
	}
	if m := undefinedName.FindStringSubmatch(text); m != nil {
		return o.job.Config.find(m[1])
	}
	if strings.Contains(text, "configuration file") {
		return syntax.Pos{File: o.job.Config.Path}
	}
	return syntax.Pos{File: o.job.Modules[0].Path}
}

// withPaths rewrites the places in a message as FILE:LINE:COLUMN.
func (o *output) withPaths(text string) string {
	return span.ReplaceAllStringFunc(text, func(place string) string { return o.locate(place).String() })
}

func (o *output) module(name string) Source {
	for _, module := range o.job.Modules {
		if module.Name() == name {
			return module
		}
	}
	return Source{Path: name + ".tla"}
}

// Mentions reports whether a word stands in s, outside comments.
func (s Source) Mentions(word string) bool { return s.find(word).Line > 0 }

// find returns where a name first stands in s.
func (s Source) find(name string) syntax.Pos {
	for i, line := range strings.Split(blankComments(s.Text), "\n") {
		if slices.Contains(word.FindAllString(line, -1), name) {
			return syntax.Pos{File: s.Path, Line: i + 1, Col: strings.Index(line, name) + 1}
		}
	}
	return syntax.Pos{File: s.Path}
}
