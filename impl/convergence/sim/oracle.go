package sim

import (
	"slices"
	"time"

	"github.com/tidemark-project/tidemark/impl/convergence/cell"
	"github.com/tidemark-project/tidemark/impl/convergence/frontier"
	"github.com/tidemark-project/tidemark/impl/convergence/scheduler"
)

// write is what a client asked for, and what became of it.
type write struct {
	table, key string
	kind       cell.Type
	add        []string // a set's elements, a register's value, or a map's FIELD:VALUE
	remove     []string
	delta      int64

	cell    cell.ID           // with the type that its writer gave the table
	at      time.Time         // when it was issued, by its writer's clock
	receipt scheduler.Receipt // its shard and dot
	applied frontier.Vector   // what its writer had applied then
	ackedBy string            // the node that acknowledged it; cleared if that node loses its storage

	onceStoredBy []string // the nodes that had it in a checkpoint when they stopped
}

func (w *write) change(id cell.ID) cell.Change { return rules[shapeOf(w.kind)].change(w, id) }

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
	ownEarlierWrite := dot.Origin == own.Origin && dot.Seq < own.Seq
	return w.applied.Covers(dot) || ownEarlierWrite
}

func (o *oracle) acknowledge(receipt scheduler.Receipt, by string) {
	for _, w := range slices.Backward(o.writes) {
		if w.receipt == receipt {
			w.ackedBy = by
			return
		}
	}
}

// releasePromises stops requiring the writes that a node acknowledged in the registry, or in the
// main database, because its memory or its disk is gone.
func (o *oracle) releasePromises(name string, registry bool) {
	for _, w := range o.writes {
		if w.ackedBy == name && w.receipt.Shard.Registry == registry {
			w.ackedBy = ""
		}
	}
}

// surviving returns the writes that survive, among those to the same cell as of.
func (o *oracle) surviving(of *write, survives func(*write) bool) []*write {
	return slices.DeleteFunc(slices.Clone(o.writes), func(w *write) bool { return w.cell != of.cell || !survives(w) })
}
