package fuzz_test

import (
	"maps"
	"slices"
	"strconv"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/tidemark-project/tidemark/impl/convergence/cell"
	"github.com/tidemark-project/tidemark/impl/convergence/frontier"
	"github.com/tidemark-project/tidemark/impl/platform/kv"
)

var (
	theSet, theRegister = cell.ID{Table: "set"}, cell.ID{Table: "register"}
	theCounter, theMap  = cell.ID{Table: "t=counter"}, cell.ID{Table: "map"}
	setElements         = []string{"x", "y", "z"}
)

// intent is a write as the declarative rule sees it: what was meant, and what the writer had seen.
// Only the code under test reads its encoded update.
type intent struct {
	add, remove []string // of the set
	put         []string // the value for the register or the map's field, if any
	field       string   // of the map
	delta       int64
	saw         dotSet
	update      cell.Update
}

// cellReplica is a store of cells, and the operations that it reflects.
type cellReplica struct {
	origin  int
	writer  cell.Writer
	store   *cell.Store
	applied dotSet
}

func newCellStore() *cell.Store { return cell.NewStore(kv.NewOverlay(&kv.Memory{}), 0) }

// FuzzCells writes, folds in any causal order and joins, at three replicas. Each
// must always read what the declarative rule gives for its operations.
func FuzzCells(f *testing.F) {
	addChoices(f, 32)
	f.Fuzz(func(t *testing.T, data []byte) {
		c := choicesOf(data)
		var replicas []*cellReplica
		for origin := range 3 {
			replicas = append(replicas, &cellReplica{origin: origin, store: newCellStore(), applied: dotSet{}})
		}
		var history []*intent
		for range c.IntN(60) {
			r := replicas[c.IntN(len(replicas))]
			switch c.IntN(8) {
			case 0, 1, 2:
				history = append(history, r.write(t, c, len(history)))
			case 3:
				r.join(t, replicas[c.IntN(len(replicas))])
			default:
				if ready := slices.DeleteFunc(slices.Clone(history), r.cannotFold); len(ready) > 0 {
					r.fold(t, ready[c.IntN(len(ready))])
				}
			}
			r.audit(t, history)
		}
	})
}

func (r *cellReplica) bounds() frontier.Vector {
	return prefixes(func(dot frontier.Dot) bool { return r.applied[dot] })
}

func (r *cellReplica) write(t *testing.T, c *choices, number int) *intent {
	w := &intent{saw: maps.Clone(r.applied)}
	element := func() []string { return setElements[c.IntN(len(setElements)):][:1] }
	var change cell.Change
	switch kind := c.IntN(11); kind {
	case 0:
		w.put = []string{strconv.Itoa(number)}
		change = cell.PutRegister(theRegister, []byte(w.put[0]))
	case 1:
		change = cell.ClearRegister(theRegister)
	case 2:
		w.delta = int64(c.IntN(9) - 3)
		change = cell.Increment(theCounter, w.delta)
	case 8, 9:
		w.field, w.put = element()[0], []string{strconv.Itoa(number)}
		change = cell.Edit(cell.Map, theMap, []cell.Effect{{Element: w.field, Put: true, Value: []byte(w.put[0])}})
	case 10:
		w.field = element()[0]
		change = cell.Edit(cell.Map, theMap, []cell.Effect{{Element: w.field}})
	default:
		if kind <= 5 {
			w.add = element()
		}
		if kind >= 5 {
			w.remove = element()
		}
		change = cell.EditSet(theSet, w.add, w.remove)
	}
	dot := dotAt(r.origin, 0)
	dot.Seq = r.bounds().Bound(dot.Origin) + 1
	var err error
	w.update, err = r.writer.Prepare(r.store.Reader, &change, dot, time.UnixMilli(int64(number)))
	require.NoError(t, err)
	r.fold(t, w)
	r.writer.Folded(&w.update)
	return w
}

func (r *cellReplica) cannotFold(w *intent) bool {
	for dot := range w.saw {
		if !r.applied[dot] {
			return true
		}
	}
	return r.applied[w.update.Dot]
}

func (r *cellReplica) fold(t *testing.T, w *intent) {
	require.NoError(t, r.store.Fold(&w.update))
	r.applied[w.update.Dot] = true
}

func (r *cellReplica) join(t *testing.T, other *cellReplica) {
	joined := newCellStore()
	for _, e := range append(allElements(t, r.store.Reader), allElements(t, other.store.Reader)...) {
		ours, err := r.store.Entries(e.Cell, e.Name)
		require.NoError(t, err)
		theirs, err := other.store.Entries(e.Cell, e.Name)
		require.NoError(t, err)
		e.Entries = cell.Join(ours, r.bounds().Bounds(), theirs, other.bounds().Bounds())
		require.NoError(t, joined.Replace(e))
	}
	r.store = joined
	maps.Copy(r.applied, other.applied)
}

func allElements(t *testing.T, cells cell.Reader) (all []cell.Element) {
	for cursor := new(cell.Cursor); !cursor.Done(); {
		elements, err := cells.Next(cursor, 100)
		require.NoError(t, err)
		all = append(all, elements...)
	}
	return all
}

// audit applies the rule: an add or a put stands unless a write that saw it undid it.
func (r *cellReplica) audit(t *testing.T, history []*intent) {
	history = slices.DeleteFunc(slices.Clone(history), func(w *intent) bool { return !r.applied[w.update.Dot] })
	members, total := []string{}, int64(0)
	siblings := map[string][][]byte{} // of each field, and under "" of the register
	for _, w := range history {
		total += w.delta
		undoes := func(later *intent) bool {
			replaces := w.put != nil && later.update.Cell == w.update.Cell && later.field == w.field
			removes := w.add != nil && slices.Equal(later.remove, w.add)
			return later.saw[w.update.Dot] && (replaces || removes)
		}
		if !slices.ContainsFunc(history, undoes) {
			members = append(members, w.add...)
			for _, value := range w.put {
				siblings[w.field] = append(siblings[w.field], []byte(value))
			}
		}
	}
	read := func(id cell.ID) []cell.Element {
		elements, err := r.store.Cell(id)
		require.NoError(t, err)
		return elements
	}
	slices.Sort(members)
	require.Equal(t, slices.Compact(members), cell.SetValue(read(theSet)))
	got := map[string][][]byte{}
	for _, id := range []cell.ID{theRegister, theMap} {
		for _, element := range read(id) {
			values, err := cell.Siblings(element.Entries)
			require.NoError(t, err)
			got[element.Name] = values
		}
	}
	require.Equal(t, siblings, got)
	sum, err := r.store.Total(theCounter)
	require.NoError(t, err)
	require.Equal(t, total, sum)
}
