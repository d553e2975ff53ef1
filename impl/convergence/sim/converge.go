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

// convergenceTimeout is over ten times what a healed cluster needs.
const convergenceTimeout = 5 * time.Minute

// healAndConverge ends every fault, waits for the cluster to converge, and holds each
// replica to the oracle.
func (c *cluster) healAndConverge() {
	c.network.Heal()
	c.network.Faults = world.Faults{Latency: min(c.network.Faults.Latency, 10*time.Millisecond)}
	for _, h := range c.hosts {
		h.resume()
	}
	c.run(convergenceTimeout, func() bool {
		for _, h := range c.hosts {
			c.repair(h)
			c.replaceIfBeyondRepair(h)
		}
		return c.violation != nil || c.whyNotConverged() == ""
	})
	if c.violation != nil {
		return
	}
	if reason := c.whyNotConverged(); reason != "" {
		c.violate("Converges", "%s after %s without a fault", reason, convergenceTimeout)
		return
	}
	for _, h := range c.hosts {
		c.audit(h)
	}
	c.converged = true
}

// repair does what an operator would: it starts every node as a member. It opens no table.
func (c *cluster) repair(h *host) {
	if h.scheduler == nil || h.role == standalone || h.launch.mistyped {
		h.restart(nil)
		return
	}
	// One that started from its stored members must find them by itself.
	needsMembers := !h.launch.bare || h.scheduler.Removed() != nil
	if needsMembers && len(h.scheduler.Status().Members) == 0 && len(c.hosts) > 1 {
		h.restart(nil)
	}
}

// whyNotConverged says why the cluster is not at rest yet.
func (c *cluster) whyNotConverged() string {
	var first scheduler.Status
	for i, h := range c.hosts {
		h.readClocks()
		status := h.scheduler.Status()
		if i == 0 {
			first = status
		}
		if issued, persisted := h.scheduler.Logged(); issued > persisted || len(h.waiting) > 0 {
			return h.name + " is still writing"
		}
		if name := h.misplaces(); name != "" {
			return h.name + " does not list " + name + " at its address"
		}
		if err := h.scheduler.Ready(); err != nil && len(c.hosts) > 1 {
			return h.name + ": " + err.Error()
		}
		if !slices.EqualFunc(status.Shards, first.Shards, sameFrontier) {
			return "the frontiers of " + first.Name + " and " + h.name + " differ"
		}
		for _, s := range status.Shards {
			if !s.Serves || s.Damaged || s.Installing || h.scheduler.Shard(s.ID).Owes() {
				return h.name + " is still repairing " + s.ID.String()
			}
			onlyOrphans := s.Retained == s.Unfolded && (s.Retained == 0 || len(s.Holes) > 0) &&
				!slices.ContainsFunc(s.Holes, func(h replica.Hole) bool { return !h.Orphan })
			if !s.Stalled && !onlyOrphans || h.scheduler.Shard(s.ID).Backlogged() {
				return h.name + " still has history in " + s.ID.String()
			}
		}
	}
	return ""
}

// sameFrontier leaves the contents to the audit, which can say whose are wrong.
func sameFrontier(a, b scheduler.ShardStatus) bool { return a.FrontierHash == b.FrontierHash }

func (c *cluster) audit(h *host) {
	survives := func(w *write) bool { return h.scheduler.Shard(w.receipt.Shard).Applied(w.receipt.Dot) }
	audited := map[cell.ID]bool{}
	for _, w := range c.oracle.writes {
		if w.ackedBy != "" && !survives(w) {
			c.violate("KeepsAcknowledgedWrites", "%s lacks %s, which %s acknowledged", h.name, w.receipt.Dot, w.ackedBy)
		}
		if audited[w.cell] {
			continue
		}
		audited[w.cell] = true
		got, err := h.carried(w)
		if want := c.oracle.value(w, survives); err != nil {
			c.violate("NoErrors", "%s: %v", h.name, err)
		} else if !slices.Equal(slices.Sorted(slices.Values(got)), want) {
			c.violate("MatchesOracle", "%s reads %v in %s/%s, and the oracle says %v", h.name, got, w.table, w.key, want)
		} else {
			c.auditLastWriter(h, w, got, survives)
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

// read returns a set's elements, a register's values with the last writer's last, or a counter's value.
func (h *host) read(table, key string) (values []string, err error) {
	t := h.scheduler.Table(table)
	elements, err := h.scheduler.Read(t, key)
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
