package cell

import (
	"slices"
	"time"

	"github.com/tidemark-project/tidemark/impl/convergence/frontier"
)

// Writer turns one origin's changes into updates.
type Writer struct {
	// unfolded has the counters that it has written and the store has not folded yet.
	// Two increments that share a group commit would otherwise start from the same total.
	unfolded map[ID]runningTotal
}

// preparation is what a type makes an update from.
type preparation struct {
	writer *Writer
	cells  Reader       // as the writer sees them
	change Change       // a copy, since a pointer given to a descriptor would move every change to the heap
	dot    frontier.Dot // of the new operation
	wall   time.Time
}

// Prepare returns the update that carries out a change as the operation dot (rule C7).
func (w *Writer) Prepare(cells Reader, c *Change, dot frontier.Dot, wall time.Time) (Update, error) {
	effects, context, err := descriptors[c.Type].prepare(preparation{w, cells, *c, dot, wall})
	// An origin always observes its own earlier operations, so the context need not say so.
	context = slices.DeleteFunc(context, func(d frontier.Dot) bool { return d.Origin == dot.Origin })
	return Update{Cell: c.Cell, Dot: dot, Context: context, Effects: effects}, err
}

// observeSoleElement adds the live dots of the cell's soleElement to a context.
func (p preparation) observeSoleElement(context frontier.Vector) (frontier.Vector, error) {
	entries, err := p.cells.Entries(p.change.Cell, soleElement)
	for _, entry := range entries {
		context = context.Raise(entry.Dot)
	}
	return context, err
}

// Folded tells the writer that one of its updates is in the store.
func (w *Writer) Folded(u *Update) {
	if w.unfolded[u.Cell].seq == u.Dot.Seq {
		delete(w.unfolded, u.Cell)
	}
}
