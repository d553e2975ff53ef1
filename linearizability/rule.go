package linearizability

import (
	"slices"
	"strconv"
)

// reading is the value of a cell: sorted texts for a set or a register, or a counter's sum.
type reading struct {
	texts     []string
	sum       int64
	isCounter bool
}

func (r reading) equal(other reading) bool {
	return r.sum == other.sum && slices.Equal(r.texts, other.texts)
}

func (r reading) String() string {
	if r.isCounter {
		return strconv.FormatInt(r.sum, 10)
	}
	return quoteAll(r.texts)
}

// result is what a read returned. An element that it lists twice stays twice, and fits no rule.
func (op *Op) result() reading {
	if op.Count != nil {
		return reading{sum: *op.Count, isCounter: true}
	}
	texts := slices.Concat(op.Elements, op.Siblings)
	slices.Sort(texts)
	return reading{texts: texts}
}

// view is all that a value depends on: which writes are visible, and which saw which.
type view interface {
	visible(w *write) bool
	saw(later, earlier *write) bool
}

// value is the specification of the three types:
//
//   - x is in a set iff some visible add of x was seen by no visible remove of x;
//   - a register holds the value of each visible put that no visible put or delete saw;
//   - a counter is the sum of the visible increments.
func (c *cell) value(v view) reading {
	var visible []*write
	for _, w := range c.writes {
		if v.visible(w) {
			visible = append(visible, w)
		}
	}
	result := reading{isCounter: c.first.cellType() == counterCell}
	removes := map[string][]*write{}
	for _, w := range visible {
		if w.Kind == Remove {
			for _, element := range w.Elements {
				removes[element] = append(removes[element], w)
			}
		}
	}
	for _, w := range visible {
		switch w.Kind {
		case Add:
			for _, element := range w.Elements {
				if !seenByAny(v, w, removes[element]) {
					result.texts = append(result.texts, element)
				}
			}
		case Put:
			if !seenByAny(v, w, visible) {
				result.texts = append(result.texts, *w.Value)
			}
		case Increment:
			result.sum += *w.Delta
		default:
		}
	}
	if slices.Sort(result.texts); c.first.cellType() == setCell {
		result.texts = slices.Compact(result.texts)
	}
	return result
}

// seenByAny looks from the end, where the writes that saw most are.
func seenByAny(v view, w *write, others []*write) bool {
	for _, other := range slices.Backward(others) {
		if v.saw(other, w) {
			return true
		}
	}
	return false
}

// couldUndo reports whether it matters to the rule if w saw other.
func (w *write) couldUndo(other *write) bool {
	if w.cell != other.cell {
		return false
	}
	if w.Kind == Remove && other.Kind == Add {
		added := make(map[string]bool, len(other.Elements))
		for _, element := range other.Elements {
			added[element] = true
		}
		return slices.ContainsFunc(w.Elements, func(element string) bool { return added[element] })
	}
	return other.Kind == Put
}
