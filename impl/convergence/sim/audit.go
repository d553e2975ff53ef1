package sim

import (
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/tidemark-project/tidemark/impl/convergence/cell"
	"github.com/tidemark-project/tidemark/impl/convergence/scheduler"
)

// audit compares one node of a converged cluster with the oracle.
func (c *cluster) audit(h *host) {
	audited := map[cell.ID]bool{}
	for _, w := range c.oracle.writes {
		if w.ackedBy != "" && !h.holds(w) {
			c.violate("KeepsAcknowledgedWrites", "%s lacks %s, which %s acknowledged", h.name, w.receipt.Dot, w.ackedBy)
		}
		if audited[w.cell] {
			continue
		}
		audited[w.cell] = true
		got, err := h.readWritten(w)
		writes := c.oracle.surviving(w, h.holds)
		ofType := rules[shapeOf(w.kind)]
		if want := ofType.value(writes); err != nil {
			c.violate("NoErrors", "%s: %v", h.name, err)
		} else if !slices.Equal(slices.Sorted(slices.Values(got)), want) {
			c.violate("MatchesOracle", "%s reads %v in %s/%s, and the oracle says %v", h.name, got, w.table, w.key, want)
		} else if ofType.registers != nil {
			c.auditLastWriters(h, ofType.registers(writes), got)
		}
	}
	// One last step lists the whole tree and store, for the checker to compare
	// with what all the earlier changes add up to.
	for _, s := range h.scheduler.Status().Shards {
		shard := h.scheduler.Shard(s.ID)
		shard.Restate()
		h.call(shard.Sweep)
	}
}

// readWritten reads the cell that a write went to, whether or not its table is open here.
func (h *host) readWritten(w *write) ([]string, error) {
	shard := h.scheduler.Shard(w.receipt.Shard)
	if !shard.Open() {
		return nil, scheduler.ErrBusy
	}
	if w.kind.Holds() == cell.Total {
		total, err := shard.Cells().Total(w.cell)
		return []string{strconv.FormatInt(total, 10)}, err
	}
	elements, err := shard.Cells().Cell(w.cell)
	if err != nil {
		return nil, err
	}
	return w.kind.Texts(elements)
}

func (c *cluster) auditLastWriters(h *host, registers map[string][]*write, got []string) {
	for _, prefix := range slices.Sorted(maps.Keys(registers)) {
		values := slices.DeleteFunc(slices.Clone(got), func(value string) bool { return !strings.HasPrefix(value, prefix) })
		if len(values) > 1 {
			c.auditLastWriter(h, siblings(registers[prefix]), values[len(values)-1])
		}
	}
}

// auditLastWriter checks that the winner among a register's concurrent puts is the
// latest by its writer's own clock, whatever other clocks that writer had heard of.
func (c *cluster) auditLastWriter(h *host, siblings []*write, winner string) {
	last := slices.MaxFunc(siblings, func(a, b *write) int { return a.at.Compare(b.at) })
	if last.at.Unix() <= 0 {
		return // stamps begin in 1970
	}
	// A stamp is no finer than this, and origins break ties.
	const tie = 20 * time.Nanosecond
	if !slices.ContainsFunc(siblings, func(w *write) bool { return w.add[0] == winner && last.at.Sub(w.at) < tie }) {
		c.violate("LastWriterWins", "%s prefers %s in %s/%s, and %s was written later", h.name, winner, last.table, last.key, last.add[0])
	}
}
