// Package statediff finds the smallest parts in which two TLA+ states differ.
package statediff

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/tidemark-project/tidemark/check/internal/value"
)

// Change is one place that differs. If it holds a set on both sides, Added and
// Removed are given. Otherwise Old and New are, and one is zero if the place
// exists on one side only.
type Change struct {
	Path           string // as TLA+ would select it, such as replica.a.frontier[2]
	Old, New       value.Value
	Added, Removed []value.Value // in no useful order, since sorting many is slow
}

// States compares two states, whose values are in the order of variables.
func States(variables []string, before, after []value.Value) []Change {
	var changes []Change
	for i, name := range variables {
		changes = append(changes, Values(name, before[i], after[i])...)
	}
	return changes
}

// Values compares two values that are known as path.
func Values(path string, before, after value.Value) []Change {
	switch {
	case value.Equal(before, after):
		return nil
	case before.Kind() == value.KindSet && after.Kind() == value.KindSet:
		return []Change{{
			Path:    path,
			Added:   value.Difference(after, before).Elems(),
			Removed: value.Difference(before, after).Elems(),
		}}
	case before.Kind() != value.KindFunc || after.Kind() != value.KindFunc, shortened(before, after):
		return []Change{{Path: path, Old: before, New: after}}
	}
	var changes []Change
	for _, key := range value.Union(before.Domain(), after.Domain()).Sorted() {
		was, _ := before.Get(key)
		is, _ := after.Get(key)
		changes = append(changes, Values(path+Selector(key), was, is)...)
	}
	return changes
}

// shortened reports whether a sequence has become shorter. If it lost its head, it would differ at
// every index, which would hide what happened.
func shortened(before, after value.Value) bool {
	return before.IsSeq() && after.IsSeq() && after.Len() < before.Len()
}

var identifier = regexp.MustCompile(`^[A-Za-z]\w*$`)

// Selector formats one step of a path: .name or [key].
func Selector(key value.Value) string {
	if key.Kind() == value.KindString && identifier.MatchString(key.Text()) {
		return "." + key.Text()
	}
	return "[" + key.String() + "]"
}

// maxListed is the most members that Lines lists. More would bury the rest of a counterexample.
const maxListed = 1000

func sorted(members []value.Value) []value.Value {
	return slices.SortedFunc(slices.Values(members), value.Compare)
}

func memberLines(prefix string, members []value.Value) (lines []string) {
	if len(members) > maxListed {
		return []string{fmt.Sprintf("%s(%d members)", prefix, len(members))}
	}
	for _, v := range sorted(members) {
		lines = append(lines, prefix+v.String())
	}
	return lines
}

// Lines describes the change as a step from before to after.
func (c Change) Lines() []string {
	lines := slices.Concat(memberLines(c.Path+" - ", c.Removed), memberLines(c.Path+" + ", c.Added))
	switch {
	case lines != nil:
		return lines
	case c.Old.IsZero():
		return []string{c.Path + " = " + c.New.String()}
	case c.New.IsZero():
		return []string{c.Path + " is gone"}
	}
	return []string{c.Path + ": " + c.Old.String() + " -> " + c.New.String()}
}

// Wrap returns prefix and text as lines of about width columns. It breaks only
// after commas, and indents the lines that follow.
func Wrap(prefix, text string, width int) string {
	var out strings.Builder
	line := prefix
	for i, piece := range strings.SplitAfter(text, ", ") {
		if i > 0 && len(line)+len(piece) > width {
			out.WriteString(strings.TrimRight(line, " ") + "\n")
			line = strings.Repeat(" ", len(prefix)+4)
		}
		line += piece
	}
	return out.String() + line + "\n"
}
