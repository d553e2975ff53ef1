package sim

import (
	"slices"
	"strconv"
	"time"

	"github.com/tidemark-project/tidemark/impl/convergence/cell"
	"github.com/tidemark-project/tidemark/impl/convergence/frontier"
	"github.com/tidemark-project/tidemark/impl/convergence/scheduler"
)

// write is what a client asked for, and what became of it.
type write struct {
	table, key string
	kind       cell.Type
	add        []string // a set's elements, or a register's value
	remove     []string
	delta      int64

	cell    cell.ID   // with the type that its writer gave the table
	at      time.Time // by its writer's clock
	receipt scheduler.Receipt
	applied frontier.Vector // at its writer
	ackedBy string          // the node that promised to keep it, while it has kept its storage
}

func (w *write) change(id cell.ID) cell.Change {
	switch {
	case w.kind == cell.Set:
		return cell.EditSet(id, w.add, w.remove)
	case w.kind == cell.Counter:
		return cell.Increment(id, w.delta)
	case len(w.add) > 0:
		return cell.PutRegister(id, []byte(w.add[0]))
	}
	return cell.ClearRegister(id)
}

// oracle says what every cell should hold. It knows what each writer saw, and
// nothing of contexts, entries or folding.
type oracle struct{ writes []*write }

func (o *oracle) issue(w *write, receipt scheduler.Receipt, applied frontier.Vector) {
	w.receipt, w.applied = receipt, applied
	o.writes = append(o.writes, w)
}

// saw reports whether w's writer had seen another write to the same cell.
func (w *write) saw(other *write) bool {
	own, dot := w.receipt.Dot, other.receipt.Dot
	return w.applied.Covers(dot) || dot.Origin == own.Origin && dot.Seq < own.Seq
}

func (o *oracle) acknowledge(receipt scheduler.Receipt, by string) {
	for _, w := range slices.Backward(o.writes) {
		if w.receipt == receipt {
			w.ackedBy = by
			return
		}
	}
}

// lose releases a node from its promises, because its memory or its disk is gone.
func (o *oracle) lose(name string, registry bool) {
	for _, w := range o.writes {
		if w.ackedBy == name && w.receipt.Shard.Registry == registry {
			w.ackedBy = ""
		}
	}
}

// surviving returns the writes to the cell of a write that survive.
func (o *oracle) surviving(of *write, survives func(*write) bool) []*write {
	return slices.DeleteFunc(slices.Clone(o.writes), func(w *write) bool { return w.cell != of.cell || !survives(w) })
}

// value returns a cell's value, sorted, if exactly the writes that survive have happened.
func (o *oracle) value(of *write, survives func(*write) bool) []string {
	writes := o.surviving(of, survives)
	var values []string
	var sum int64
	for _, w := range writes {
		sum += w.delta
		for _, added := range w.add {
			undone := slices.ContainsFunc(writes, func(later *write) bool {
				return (w.kind == cell.Register || slices.Contains(later.remove, added)) && later.saw(w)
			})
			if !undone {
				values = append(values, added)
			}
		}
	}
	slices.Sort(values)
	switch of.kind {
	case cell.Counter:
		return []string{strconv.FormatInt(sum, 10)}
	case cell.Set:
		return slices.Compact(values)
	default:
		return values
	}
}
