package viewer

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// Mermaid refuses a longer diagram unless it is configured otherwise.
const maxMermaidText = 50_000

// Mermaid tells the run as a sequence diagram that ends at the failing step. Of
// several shards it takes the failing one, or else the first. Bookkeeping is
// left out, and a process's consecutive steps share a note.
func (r *Run) Mermaid() (string, error) {
	d := &diagram{Shard: r.failing(), notesOn: noLane}
	d.last = len(d.Steps) - 1
	if d.Failure != nil {
		d.last = d.Failure.Step
	}
	d.out.WriteString("sequenceDiagram\n")
	for lane, name := range d.Lanes {
		d.ids = append(d.ids, name)
		if !plainName.MatchString(name) {
			d.ids[lane] = fmt.Sprintf("lane%d", lane+1)
			d.printf("participant %s as %s", d.ids[lane], escape(name))
		} else {
			d.printf("participant %s", name)
		}
	}
	if len(d.ids) == 0 {
		d.ids = []string{"model"}
		d.printf("participant model")
	}
	for n := 1; n <= d.last && d.out.Len() <= maxMermaidText; n++ {
		d.tell(n)
	}
	d.conclude()
	if d.out.Len() > maxMermaidText {
		return "", fmt.Errorf("%d steps need more than the %d characters that Mermaid will draw; write an HTML page", d.last, maxMermaidText)
	}
	return d.out.String(), nil
}

// plainName matches names that are safe as Mermaid identifiers: none is a keyword.
var plainName = regexp.MustCompile(`^[a-z]\d*$`)

type diagram struct {
	*Shard
	last    int
	ids     []string
	out     strings.Builder
	notes   []string // the lines of a note that may yet grow
	notesOn int

	narrator func(n int, failing bool) string // made when first needed
}

func (d *diagram) tell(n int) {
	step := &d.Steps[n]
	if d.Failure != nil && d.Failure.LoopTo != nil && n == *d.Failure.LoopTo+1 {
		d.note(noLane, "the loop starts here")
	}
	if step.Recv != nil {
		d.arrive(&d.Messages[*step.Recv], n)
	}
	if text := d.narrate(n); text != "" {
		d.note(step.Lane, text)
	}
	for _, m := range step.Send {
		d.depart(&d.Messages[m])
	}
}

// isPrompt reports whether a message arrives before its receiver takes any other
// step. Mermaid's arrows are horizontal, so only then can one arrow show both the
// sending and the arrival.
func (d *diagram) isPrompt(m *Message) bool {
	return m.Sent > 0 && !slices.ContainsFunc(d.Steps[m.Sent+1:m.Arrivals[0]], func(s Step) bool { return s.Lane == m.To && !s.Quiet })
}

func (d *diagram) arrives(m *Message) bool { return len(m.Arrivals) > 0 && m.Arrivals[0] <= d.last }

func (d *diagram) depart(m *Message) {
	switch {
	case !d.arrives(m):
		d.arrow(m, "--x", " (not delivered)")
	case d.isPrompt(m):
		d.arrow(m, d.head(m.Arrivals[0]), "")
	default:
		d.note(m.From, "sends "+m.Label)
	}
}

func (d *diagram) arrive(m *Message, n int) {
	switch {
	case n != m.Arrivals[0] && slices.Contains(d.protocol.Peeks, d.Steps[m.Arrivals[0]].Action): // one delivery, in two steps
	case n != m.Arrivals[0]:
		d.arrow(m, "-"+d.head(n), " (again)")
	case !d.isPrompt(m):
		d.arrow(m, "-"+d.head(n), " (sent earlier)")
	}
}

func (d *diagram) head(arrival int) string {
	if slices.Contains(d.protocol.Drops, d.Steps[arrival].Action) {
		return "-x"
	}
	return "->>"
}

func (d *diagram) arrow(m *Message, shape, remark string) {
	if m.From == noLane || m.To == noLane {
		d.note(noLane, m.Label+remark)
		return
	}
	d.flush()
	d.printf("%s%s%s: %s", d.ids[m.From], shape, d.ids[m.To], escape(m.Label+remark))
}

func (d *diagram) note(lane int, text string) {
	if lane != d.notesOn {
		d.flush()
	}
	d.notesOn, d.notes = lane, append(d.notes, escape(text))
}

func (d *diagram) flush() {
	if len(d.notes) == 0 {
		return
	}
	over := d.ids[max(0, d.notesOn)]
	if d.notesOn == noLane && len(d.ids) > 1 {
		over += "," + d.ids[len(d.ids)-1]
	}
	d.printf("Note over %s: %s", over, strings.Join(d.notes, "<br/>"))
	d.notes = nil
}

func (d *diagram) conclude() {
	d.flush()
	if d.Failure == nil {
		return
	}
	if loop := d.Failure.LoopTo; loop != nil && *loop == d.last {
		d.note(noLane, "it stays like this for ever")
	} else if loop != nil {
		if d.Failure.LoopAction != "" && d.protocol.Narrator == nil {
			d.note(noLane, d.Failure.LoopAction)
		}
		d.note(noLane, "and round the loop for ever")
	}
	d.note(noLane, d.Failure.Headline)
	d.flush()
}

func (d *diagram) printf(format string, args ...any) {
	fmt.Fprintf(&d.out, "    "+format+"\n", args...)
}

// Mermaid gives meaning to ; # % < $ and more, and to a few words even inside a text.
var special = regexp.MustCompile(`(?i)wrap:|style|classDef|[^\pL\pN ,.:=*?@/_′″‴…–"(){}\[\]-]`)

func escape(text string) string {
	return special.ReplaceAllStringFunc(text, func(match string) string {
		runes := []rune(match)
		return fmt.Sprintf("%s#%d;", string(runes[:len(runes)-1]), runes[len(runes)-1])
	})
}
