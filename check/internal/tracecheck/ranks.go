package tracecheck

import (
	"cmp"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/tidemark-project/tidemark/check/internal/value"
	"github.com/tidemark-project/tidemark/check/trace"
)

type tagged struct{ tag, text string }

// ranks orders every tagged text of a run.
type ranks struct {
	sorted []tagged // by tag, then length, then bytes
	places map[tagged]place
}

type place struct{ inTag, inAll int }

func rank(files []trace.File) *ranks {
	r := &ranks{places: map[tagged]place{}}
	for _, file := range files {
		for _, segment := range file.Segments {
			r.collectFields(segment.Header.Constants)
			for i := range segment.Steps {
				r.collectStep(&segment.Steps[i])
			}
		}
	}
	r.sorted = slices.SortedFunc(maps.Keys(r.places), func(a, b tagged) int {
		return cmp.Or(strings.Compare(a.tag, b.tag), len(a.text)-len(b.text), strings.Compare(a.text, b.text))
	})
	first := 0
	for i, t := range r.sorted {
		if t.tag != r.sorted[first].tag {
			first = i
		}
		r.places[t] = place{inTag: i - first + 1, inAll: i}
	}
	return r
}

func (r *ranks) collectStep(step *trace.Step) {
	r.collect(step.Args...)
	r.collect(step.Recv)
	r.collect(step.Send...)
	r.collectFields(step.Define)
	for i := range step.Change {
		c := &step.Change[i]
		r.collect(c.At...)
		r.collect(c.To)
		r.collect(c.Add...)
		r.collect(c.Remove...)
	}
}

func (r *ranks) collectFields(fields []trace.Field) {
	for i := range fields {
		r.collect(fields[i].Value)
	}
}

func (r *ranks) collect(values ...trace.Value) {
	for i := range values {
		if v := &values[i]; v.Kind() == trace.KindRanked {
			r.places[tagged{v.Tag(), v.Text()}] = place{}
		} else if len(v.Items()) > 0 {
			r.collect(v.Items()...)
		}
	}
}

// dense returns a text's rank: its number, from 1, among the texts of its tag. All verdicts use these ranks.
func (r *ranks) dense(tag, text string) value.Value {
	return value.Int(r.places[tagged{tag, text}].inTag)
}

const markedBase = 1_900_000_000

var markedNumber = regexp.MustCompile(`\b19\d{8}\b`)

// marked returns a rank in the same order as dense, but from a range of numbers that nothing else
// uses. A rank of 3 could be any number, but a marked one can be turned back into its text, even
// inside a value that the specification computed.
func (r *ranks) marked(tag, text string) value.Value {
	return value.Int(markedBase + r.places[tagged{tag, text}].inAll)
}

// unmark replaces the marked numbers in a message with what they stand for.
func (r *ranks) unmark(message string) string {
	return markedNumber.ReplaceAllStringFunc(message, func(digits string) string {
		n, _ := strconv.Atoi(digits)
		if n-markedBase >= len(r.sorted) {
			return digits
		}
		t := r.sorted[n-markedBase]
		return "$" + t.tag + ":" + strconv.Quote(t.text)
	})
}
