package linearizability

import (
	"maps"
	"slices"
	"strconv"
	"strings"
)

// reading is the value of a cell: sorted texts for a set or a register, or for each field of a map,
// or a counter's sum.
type reading struct {
	texts     []string
	fields    map[string][]string // nil unless it is a map
	sum       int64
	isCounter bool
}

func (r reading) equal(other reading) bool {
	return r.sum == other.sum && slices.Equal(r.texts, other.texts) && maps.EqualFunc(r.fields, other.fields, slices.Equal)
}

func (r reading) String() string {
	if r.isCounter {
		return strconv.FormatInt(r.sum, 10)
	}
	if r.fields == nil {
		return quoteAll(r.texts)
	}
	var fields []string
	for _, name := range slices.Sorted(maps.Keys(r.fields)) {
		fields = append(fields, quote(name)+": "+quoteAll(r.fields[name]))
	}
	return "{" + strings.Join(fields, ", ") + "}"
}

// result is what a read returned. An element that it lists twice is kept twice, so that it equals no set's value.
func (op *Op) result() reading {
	if op.Count != nil {
		return reading{sum: *op.Count, isCounter: true}
	}
	if op.Fields != nil {
		fields := map[string][]string{}
		for name, siblings := range op.Fields {
			fields[name] = slices.Sorted(slices.Values(siblings))
		}
		return reading{fields: fields}
	}
	texts := slices.Concat(op.Elements, op.Siblings)
	slices.Sort(texts)
	return reading{texts: texts}
}

// siblingsOf returns what a read shows of the register, or the map's field, that a put wrote.
func (op *Op) siblingsOf(put *write) []string {
	if put.Field != nil {
		return op.Fields[*put.Field]
	}
	return op.Siblings
}

// sameLastWriters reports whether two reads with equal results also end each list of siblings alike.
func (op *Op) sameLastWriters(other *Op) bool {
	endAlike := func(a, b []string) bool { return len(a) == 0 || a[len(a)-1] == b[len(b)-1] }
	return endAlike(op.Siblings, other.Siblings) && maps.EqualFunc(op.Fields, other.Fields, endAlike)
}

// view is all that a value depends on: which writes are visible, and which saw which.
type view interface {
	visible(w *write) bool
	saw(later, earlier *write) bool
}

// cellType is the specification of one type of cell.
type cellType struct {
	name string
	// fits reports whether a client's operation is one on a cell of this type.
	fits func(op *Op) bool
	// value returns a cell's value, given those of its writes that are visible.
	value func(v view, visible []*write) reading
	// undoable returns a test of whether it can matter to value if w saw another write to its cell.
	undoable func(w *write) func(other *write) bool
}

// cellTypes has all the types. An operation is of the first that it fits.
var cellTypes = []*cellType{{
	name:     "set",
	fits:     func(op *Op) bool { return op.Elements != nil },
	value:    setValue,
	undoable: addsOfRemovedElements,
}, {
	name:  "map",
	fits:  func(op *Op) bool { return op.Field != nil || op.Fields != nil },
	value: mapValue,
	undoable: func(w *write) func(*write) bool {
		return func(other *write) bool { return other.Kind == Put && *other.Field == *w.Field }
	},
}, {
	name:     "register",
	fits:     func(op *Op) bool { return op.Kind == Put || op.Kind == Delete || op.Siblings != nil },
	value:    registerValue,
	undoable: func(*write) func(*write) bool { return func(other *write) bool { return other.Kind == Put } },
}, {
	name:     "counter",
	fits:     func(op *Op) bool { return op.Delta != nil || op.Count != nil },
	value:    counterValue,
	undoable: func(*write) func(*write) bool { return func(*write) bool { return false } },
}}

// cellType returns the type of a client's valid operation.
func (op *Op) cellType() *cellType {
	return cellTypes[slices.IndexFunc(cellTypes, func(t *cellType) bool { return t.fits(op) })]
}

// value returns what a read of the cell must return.
func (c *cell) value(v view) reading {
	var visible []*write
	for _, w := range c.writes {
		if v.visible(w) {
			visible = append(visible, w)
		}
	}
	return c.kind.value(v, visible)
}

// couldUndo returns a test of whether it can matter to any value if w saw another write.
func (w *write) couldUndo() func(other *write) bool {
	undoable := w.cell.kind.undoable(w)
	return func(other *write) bool { return other.cell == w.cell && undoable(other) }
}

// setValue has x iff some visible add of x was seen by no visible remove of x.
func setValue(v view, visible []*write) reading {
	removes := map[string][]*write{}
	for _, w := range visible {
		if w.Kind == Remove {
			for _, element := range w.Elements {
				removes[element] = append(removes[element], w)
			}
		}
	}
	var elements []string
	for _, w := range visible {
		if w.Kind != Add {
			continue
		}
		for _, element := range w.Elements {
			if !seenByAny(v, w, removes[element]) {
				elements = append(elements, element)
			}
		}
	}
	slices.Sort(elements)
	return reading{texts: slices.Compact(elements)}
}

// addsOfRemovedElements returns a test for the adds of any element that w removes.
func addsOfRemovedElements(w *write) func(other *write) bool {
	removed := map[string]bool{}
	if w.Kind == Remove {
		for _, element := range w.Elements {
			removed[element] = true
		}
	}
	return func(other *write) bool {
		return len(removed) > 0 && other.Kind == Add && slices.ContainsFunc(other.Elements, func(element string) bool { return removed[element] })
	}
}

// registerValue has the value of each visible put that no visible put or delete saw.
func registerValue(v view, visible []*write) reading {
	var siblings []string
	for _, w := range visible {
		if w.Kind == Put && !seenByAny(v, w, visible) {
			siblings = append(siblings, *w.Value)
		}
	}
	slices.Sort(siblings)
	return reading{texts: siblings}
}

// mapValue treats the writes to each field as those of a register, and has the fields that are not empty.
func mapValue(v view, visible []*write) reading {
	byField := map[string][]*write{}
	for _, w := range visible {
		byField[*w.Field] = append(byField[*w.Field], w)
	}
	fields := map[string][]string{}
	for name, writes := range byField {
		if siblings := registerValue(v, writes).texts; len(siblings) > 0 {
			fields[name] = siblings
		}
	}
	return reading{fields: fields}
}

// counterValue is the sum of the visible increments.
func counterValue(_ view, visible []*write) reading {
	result := reading{isCounter: true}
	for _, w := range visible {
		result.sum += *w.Delta
	}
	return result
}

// seenByAny reports whether any of the others saw w. It looks from the end, where the writes that saw most are.
func seenByAny(v view, w *write, others []*write) bool {
	for _, other := range slices.Backward(others) {
		if v.saw(other, w) {
			return true
		}
	}
	return false
}
