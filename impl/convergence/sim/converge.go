package sim

import (
	"slices"
	"strconv"
	"time"

	"github.com/tidemark-project/tidemark/impl/convergence/cell"
	"github.com/tidemark-project/tidemark/impl/convergence/replica"
	"github.com/tidemark-project/tidemark/impl/convergence/scheduler"
	"github.com/tidemark-project/tidemark/impl/platform/world"
)

// settleLimit is over ten times what a healed cluster needs.
const settleLimit = 5 * time.Minute

// settle ends every fault, waits for the cluster to converge, and holds each
// replica to the oracle.
func (c *cluster) settle() {
	c.network.Heal()
	c.network.Weather = world.Weather{Latency: min(c.network.Weather.Latency, 10*time.Millisecond)}
	for _, m := range c.machines {
		m.resume()
	}
	c.run(settleLimit, func() bool {
		for _, m := range c.machines {
			c.repair(m)
			c.replaceIfBeyondRepair(m)
		}
		return c.violation != nil || c.unsettled() == ""
	})
	if c.violation != nil {
		return
	}
	if reason := c.unsettled(); reason != "" {
		c.violate("Converges", "%s after %s without a fault", reason, settleLimit)
		return
	}
	for _, m := range c.machines {
		c.audit(m)
	}
	c.settled = true
}

// repair does what an operator would: it starts every node as a member. It opens no table.
func (c *cluster) repair(m *machine) {
	if m.node == nil || m.role == standalone || m.launch.mistyped {
		m.restart(nil)
		return
	}
	// One that started from its stored members must find them by itself.
	needsMembers := !m.launch.bare || m.node.Removed() != nil
	if needsMembers && len(m.node.Status().Members) == 0 && len(c.machines) > 1 {
		m.restart(nil)
	}
}

// unsettled says why the cluster is not at rest yet.
func (c *cluster) unsettled() string {
	var first scheduler.Status
	for i, m := range c.machines {
		m.readClocks()
		status := m.node.Status()
		if i == 0 {
			first = status
		}
		if issued, persisted := m.node.Logged(); issued > persisted || len(m.waiting) > 0 {
			return m.name + " is still writing"
		}
		if name := m.misplaces(); name != "" {
			return m.name + " does not list " + name + " at its address"
		}
		if err := m.node.Ready(); err != nil && len(c.machines) > 1 {
			return m.name + ": " + err.Error()
		}
		if !slices.EqualFunc(status.Shards, first.Shards, sameFrontier) {
			return "the frontiers of " + first.Name + " and " + m.name + " differ"
		}
		for _, s := range status.Shards {
			if !s.Serves || s.Damaged || s.Installing || m.node.Shard(s.ID).Owes() {
				return m.name + " is still repairing " + s.ID.String()
			}
			onlyOrphans := s.Retained == s.Unfolded && (s.Retained == 0 || len(s.Holes) > 0) &&
				!slices.ContainsFunc(s.Holes, func(h replica.Hole) bool { return !h.Orphan })
			if !s.Stalled && !onlyOrphans || m.node.Shard(s.ID).Backlogged() {
				return m.name + " still has history in " + s.ID.String()
			}
		}
	}
	return ""
}

// sameFrontier leaves the contents to the audit, which can say whose are wrong.
func sameFrontier(a, b scheduler.ShardStatus) bool { return a.FrontierHash == b.FrontierHash }

func (c *cluster) audit(m *machine) {
	survives := func(w *write) bool { return m.node.Shard(w.receipt.Shard).Applied(w.receipt.Dot) }
	audited := map[cell.ID]bool{}
	for _, w := range c.oracle.writes {
		if w.ackedBy != "" && !survives(w) {
			c.violate("KeepsAcknowledgedWrites", "%s lacks %s, which %s acknowledged", m.name, w.receipt.Dot, w.ackedBy)
		}
		if audited[w.cell] {
			continue
		}
		audited[w.cell] = true
		got, err := m.carried(w)
		if want := c.oracle.value(w, survives); err != nil {
			c.violate("NoErrors", "%s: %v", m.name, err)
		} else if !slices.Equal(slices.Sorted(slices.Values(got)), want) {
			c.violate("MatchesOracle", "%s reads %v in %s/%s, and the oracle says %v", m.name, got, w.table, w.key, want)
		} else {
			c.auditLastWriter(m, w, got, survives)
		}
	}
	// One last step lists the whole tree and store, for the checker to compare
	// with what all the earlier changes add up to.
	for _, s := range m.node.Status().Shards {
		shard := m.node.Shard(s.ID)
		shard.Restate()
		m.call(shard.Sweep)
	}
}

// read returns a set's elements, a register's values with the last writer's last, or a counter's value.
func (m *machine) read(table, key string) (values []string, err error) {
	t := m.node.Table(table)
	elements, err := m.node.Read(t, key)
	if err != nil {
		return nil, err
	}
	return valuesOf(t.Type, elements)
}

func valuesOf(kind cell.Type, elements []cell.Element) (values []string, err error) {
	switch kind {
	case cell.Counter:
		sum, err := cell.CounterValue(elements)
		return []string{strconv.FormatInt(sum, 10)}, err
	case cell.Register:
		siblings, err := cell.RegisterValue(elements)
		for _, sibling := range siblings {
			values = append(values, string(sibling))
		}
		return values, err
	default:
		return cell.SetValue(elements), nil
	}
}
