package cell

import (
	"slices"
	"time"

	"github.com/tidemark-project/tidemark/impl/convergence/frontier"
)

// Writer turns one origin's changes into updates. It remembers the counters
// that it has written and the store has not folded yet: two increments that
// share a group commit would otherwise start from the same total.
type Writer struct{ unfolded map[ID]runningTotal }

type runningTotal struct {
	seq   uint64
	total int64
}

// Prepare returns the update that carries out a change as the operation dot.
func (w *Writer) Prepare(cells Reader, c *Change, dot frontier.Dot, wall time.Time) (Update, error) {
	u := Update{Cell: c.Cell, Dot: dot, Effects: c.effects}
	var err error
	switch c.Type {
	case Counter:
		u.Effects, err = w.increment(cells, c, dot)
		return u, err
	case Register:
		u.Effects = stamped(c.effects[0], wall)
	case Set:
		u.Context, err = cells.tallied(c.Cell)
	}
	if err == nil && len(u.Effects) > 0 && u.Effects[0].Element == soleElement {
		var entries []Entry
		entries, err = cells.Entries(c.Cell, soleElement)
		for _, entry := range entries {
			u.Context = u.Context.Raise(entry.Dot)
		}
	}
	// An origin always observes its own earlier operations.
	u.Context = slices.DeleteFunc(u.Context, func(d frontier.Dot) bool { return d.Origin == dot.Origin })
	return u, err
}

func (w *Writer) increment(cells Reader, c *Change, dot frontier.Dot) ([]Effect, error) {
	element := string(dot.Origin[:])
	last, unfolded := w.unfolded[c.Cell]
	if !unfolded {
		entries, err := cells.Entries(c.Cell, element)
		if err != nil {
			return nil, err
		}
		if last.total, err = CounterValue([]Element{{Entries: entries}}); err != nil {
			return nil, err
		}
	}
	total := last.total + c.delta
	if (total > last.total) != (c.delta > 0) {
		return nil, ErrOverflow
	}
	if w.unfolded == nil {
		w.unfolded = map[ID]runningTotal{}
	}
	w.unfolded[c.Cell] = runningTotal{dot.Seq, total}
	return []Effect{{Element: element, Put: true, Value: encodeTotal(total)}}, nil
}

// Folded tells the writer that one of its updates is in the store.
func (w *Writer) Folded(u *Update) {
	if w.unfolded[u.Cell].seq == u.Dot.Seq {
		delete(w.unfolded, u.Cell)
	}
}
