package sim

import (
	"slices"
	"time"

	"github.com/tidemark-project/tidemark/impl/convergence/cell"
	"github.com/tidemark-project/tidemark/impl/convergence/scheduler"
	"github.com/tidemark-project/tidemark/impl/platform/settings"
)

// This file has the mistakes that applications and clocks make, as commands,
// as moves of the generator, and as a check.

// openTable is "open NAME", with type=TYPE unless it is a set.
func (h *host) openTable(args []string, given map[string]string) error {
	typeName := cell.Set.String()
	if err := setOptions(given, settings.Fields{"type": settings.Text(&typeName)}); err != nil {
		return err
	}
	kind, err := cell.ParseType(typeName)
	if err != nil {
		return err
	}
	table := tableSpec{args[0], kind, h.c.settings.memory}
	h.readClocks()
	if _, err := h.scheduler.RegisterTable(table.name, table.kind, table.registry); err != nil {
		return err
	}
	h.tables = append(h.tables, table)
	h.open(table)
	return nil
}

// rollBack replaces a node by an empty one that opens only the default tables,
// as when a canary is withdrawn. Nobody may then have the canary's tables open.
func (h *host) rollBack() {
	h.tables = slices.DeleteFunc(h.tables, func(table tableSpec) bool { return table.name != table.kind.String() })
	h.restart(func() { h.disk, h.backup = newDisk(len(h.disk.shards)), nil })
}

// carried reads the cell that a write went to, whether or not its table is open here.
func (h *host) carried(w *write) ([]string, error) {
	shard := h.scheduler.Shard(w.receipt.Shard)
	if !shard.Open() {
		return nil, scheduler.ErrBusy
	}
	elements, err := shard.Cells().Cell(w.cell)
	if err != nil {
		return nil, err
	}
	return valuesOf(w.kind, elements)
}

// auditLastWriter holds a register's order to the clocks that its writers had
// when they wrote, whatever clocks they had heard of before.
func (c *cluster) auditLastWriter(h *host, of *write, values []string, survives func(*write) bool) {
	if of.kind != cell.Register || len(values) < 2 {
		return
	}
	siblings := c.oracle.siblings(of, survives)
	last := slices.MaxFunc(siblings, func(a, b *write) int { return a.at.Compare(b.at) })
	if last.at.Unix() <= 0 {
		return // stamps begin in 1970
	}
	winner := values[len(values)-1]
	// A stamp is no finer than this, and origins break ties.
	const tie = 20 * time.Nanosecond
	if !slices.ContainsFunc(siblings, func(w *write) bool { return w.add[0] == winner && last.at.Sub(w.at) < tie }) {
		c.violate("LastWriterWins", "%s prefers %s in %s/%s, and %s was written later", h.name, winner, of.table, of.key, last.add[0])
	}
}

// siblings returns the surviving puts to a register that no surviving write saw.
func (o *oracle) siblings(of *write, survives func(*write) bool) []*write {
	writes := o.surviving(of, survives)
	return slices.DeleteFunc(slices.Clone(writes), func(w *write) bool {
		return len(w.add) == 0 || slices.ContainsFunc(writes, func(later *write) bool { return later.saw(w) })
	})
}

// wrongTable has a node open the table "disputed" with a type of its own
// choosing, and write to it ahead of a write to a table that all share.
func (g *generator) wrongTable() {
	name := g.upNode()
	if g.disputed[name] == "" {
		g.disputed[name] = g.pick("add x", "put x", "increment 1")
		kind := map[string]cell.Type{"add x": cell.Set, "put x": cell.Register, "increment 1": cell.Counter}[g.disputed[name]]
		g.say("%s open disputed type=%s", name, kind)
	}
	g.say("%s %s table=disputed", name, g.disputed[name])
	g.say("%s add %s", name, g.pick("x", "y", "z"))
	if !g.healthy && g.chance(30) {
		g.pass()
		g.say("%s roll-back", name)
		delete(g.disputed, name)
		delete(g.opened, name)
		delete(g.backedUp, name)
	}
}

// badClock makes one write under an absurd clock, and then two puts that may be concurrent.
func (g *generator) badClock() {
	name := g.upNode()
	g.say("%s clock %s", name, g.pick("87600h", "87600h", "-87600h", "-600000h", "2000000h"))
	g.say("%s %s", name, g.pick("add x", "put x"))
	g.say("%s clock 0s", name)
	for _, value := range []string{"x", "y"} {
		g.pass()
		g.say("%s put %s", g.upNode(), value)
	}
}
