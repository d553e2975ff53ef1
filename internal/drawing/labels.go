package viewer

import (
	"cmp"
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/tidemark-project/tidemark/internal/tla/value"
)

const (
	maxLabel    = 40
	maxLabelArg = 24
)

// call returns a short label for an action, and its arguments in full.
func (s *speller) call(action string, args []value.Value) (label string, texts []string) {
	label = action
	for _, arg := range args {
		name := ""
		if isPair(arg) && len(s.origins) > 0 {
			name = "watermark" // the only pairs that Convergence's actions take are keys
		}
		text := s.value(name, arg)
		texts = append(texts, cmp.Or(s.hint(arg), text))
		switch {
		case action == "Write" && isOperation(arg):
			label += " " + text + ": " + s.effect(arg)
		case arg.IsRecord() && !isOperation(arg), arg.IsBool(), text == "{}":
		case utf8.RuneCountInString(text) <= maxLabelArg:
			label += " " + text
		}
	}
	return clip(label, maxLabel), texts
}

// message returns a short label: the type, and the field that says most.
func (s *speller) message(m value.Value) string {
	kind := field(m, "type").Text()
	if kind == "" {
		return clip(s.value("", m), maxLabel)
	}
	if rows, prev := field(m, "rows"), number(field(m, "prev")); rows.IsSeq() && rows.Len() > 1 {
		return fmt.Sprintf("%s %d–%d", kind, prev+1, prev+rows.Len())
	} else if rows.IsSeq() && rows.Len() == 1 {
		return fmt.Sprintf("%s %d", kind, prev+1)
	}
	for _, name := range []string{"ops", "pages", "gone", "frontier", "code", "index"} {
		if v := field(m, name); !v.IsZero() {
			text := s.value(name, v)
			if v.Kind() == value.KindSet {
				text = strings.TrimSuffix(text[1:], "}")
			}
			kind += " " + text
			break
		}
	}
	if servable := field(m, "servable"); servable.IsBool() && !servable.Bool() {
		kind = "unservable " + kind
	}
	return clip(strings.TrimSpace(kind), maxLabel)
}
