package viewer

import (
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/tidemark-project/tidemark/internal/tla/value"
	"github.com/tidemark-project/tidemark/internal/tracecheck"
)

// What is cut keeps a page's size in proportion to its trace, where a reference
// of a few bytes may stand for a whole tree.
const (
	maxMembers = 64
	maxText    = 1000
)

// Origins, dots and frontiers are made of plain numbers, so only the name of
// the field that holds one says what it is.
var (
	originFields   = []string{"origin", "news"}
	timeFields     = []string{"hlc", "clock"}
	dotFields      = []string{"pending", "context", "after", "gone", "dot", "dots"}
	frontierFields = []string{"frontier", "durable", "witness", "applied", "mark", "damage"}
)

func isKey(name string, v value.Value) bool { return name == "watermark" && isPair(v) }

// speller writes values briefly. Its methods take the name of the field that holds the value.
type speller struct {
	names
	known map[spelling]string
}

type spelling struct {
	name string
	hash uint64
}

func newSpeller(events []tracecheck.Event, untag untagger) *speller {
	return &speller{names: newNames(events, untag), known: map[spelling]string{}}
}

func (s *speller) value(name string, v value.Value) string {
	if v.Kind() != value.KindSet && v.Kind() != value.KindFunc {
		return s.plain(name, v)
	}
	text, known := s.known[spelling{name, v.Hash()}]
	if !known {
		text = clip(s.compound(name, v), maxText)
		s.known[spelling{name, v.Hash()}] = text
	}
	return text
}

func (s *speller) plain(name string, v value.Value) string {
	switch tag, text, rank := s.untag(v); {
	case v.IsZero():
		return "?"
	case v.Text() != "":
		return clip(v.Text(), maxText)
	case !v.IsInt():
		return v.String()
	case tag == "origin", len(s.origins) > 0 && slices.Contains(originFields, name):
		return s.origin(v)
	case tag == "hlc", len(s.origins) > 0 && slices.Contains(timeFields, name):
		return s.time(v)
	case rank > 0:
		return `"` + clip(text, maxText) + `"`
	}
	return v.String()
}

func (s *speller) compound(name string, v value.Value) string {
	switch {
	case v.Len() > maxMembers && v.Kind() == value.KindSet:
		return fmt.Sprintf("{%d members}", v.Len())
	case v.Kind() == value.KindSet:
		texts := make([]string, v.Len())
		for i, member := range v.Elems() {
			texts[i] = s.member(name, member)
		}
		slices.SortFunc(texts, naturalOrder)
		return "{" + strings.Join(texts, ", ") + "}"
	case isOperation(v):
		return s.operation(v)
	case isEntry(v):
		return s.entry(v)
	case field(v, "kind").Text() != "" && field(v, "term").IsInt():
		return s.logRow(v)
	case isKey(name, v):
		return s.key(v)
	case isPair(v) && slices.Contains(dotFields, name):
		return s.dot(v.Elems()[0], v.Elems()[1])
	case field(v, "phase").Text() != "":
		return s.session(v)
	case v.IsRecord():
		return s.record(v)
	}
	isFrontier := slices.Contains(frontierFields, name)
	var texts []string
	for _, p := range v.Pairs()[:min(v.Len(), maxMembers)] {
		if v.IsSeq() && !isFrontier {
			texts = append(texts, s.value("", p.Value))
		} else {
			texts = append(texts, s.pair(name, p.Key, p.Value))
		}
	}
	separator := ", "
	if isFrontier {
		separator = " "
		slices.Sort(texts)
	}
	if v.Len() > maxMembers {
		texts = append(texts, fmt.Sprintf("and %d more", v.Len()-maxMembers))
	}
	return "[" + strings.Join(texts, separator) + "]"
}

func (s *speller) member(name string, v value.Value) string {
	if isPair(v) && name == "" && s.origins[v.Elems()[0].Int()] != "" {
		name = "dot"
	}
	return s.value(name, v)
}

// pair spells one point of a function.
func (s *speller) pair(name string, key, result value.Value) string {
	switch {
	case slices.Contains(frontierFields, name) && key.IsInt():
		return s.origin(key) + ":" + s.value("", result)
	case name == "witnesses":
		return s.value("", key) + " has " + s.value("witness", result)
	}
	return s.value("", key) + ": " + s.value(key.Text(), result)
}

// record leaves out the fields that are empty, and what a message's arrow shows.
func (s *speller) record(v value.Value) string {
	kind := field(v, "type").Text()
	var texts []string
	for _, p := range v.Pairs() {
		name, empty := p.Key.Text(), value.Equal(p.Value, value.Set()) || value.Equal(p.Value, value.Seq())
		if !empty && (kind == "" || name != "type" && name != "from" && name != "to") {
			texts = append(texts, name+" "+s.value(name, p.Value))
		}
	}
	return kind + "(" + strings.Join(texts, ", ") + ")"
}

// logRow spells a row of Synchro's log, as in "confirm 5 @2" for one of term 2.
func (s *speller) logRow(v value.Value) string {
	text := field(v, "kind").Text()
	for _, p := range v.Pairs() {
		if name := p.Key.Text(); name != "kind" && name != "term" {
			text += " " + s.value(name, p.Value)
		}
	}
	return text + " @" + field(v, "term").String()
}

// session spells a Synchro leader's session with a replica, as in "named at 7".
func (s *speller) session(v value.Value) string {
	text := field(v, "phase").Text()
	for _, p := range v.Pairs() {
		if name := p.Key.Text(); name != "phase" && !value.Equal(p.Value, value.Int(0)) {
			text += " " + name + " " + s.value(name, p.Value)
		}
	}
	return text
}

func clip(text string, runes int) string {
	if utf8.RuneCountInString(text) <= runes {
		return text
	}
	return string([]rune(text)[:runes-1]) + "…"
}
