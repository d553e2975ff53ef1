package sim

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/tidemark-project/tidemark/impl/convergence/cell"
	"github.com/tidemark-project/tidemark/impl/convergence/replica"
	"github.com/tidemark-project/tidemark/impl/convergence/scheduler"
)

const everyone = "all"

// addCounts adds a shard's counters, under the names that scripts use.
func addCounts(counts map[string]int, s *replica.Status) {
	c := &s.Counters
	for name, count := range map[string]uint64{
		"doored": c.Doored, "held": c.Held, "truncated": c.Truncated, "compaction_holds": c.CompactionHolds,
		"complete_rounds": c.CompleteRounds, "capped_rounds": c.CappedRounds, "pages_pulled": c.PagesPulled,
		"installs": c.Installs, "rebuilds": c.Rebuilds, "repairs": c.Repairs, "gap_verdicts": 0, "reactions": 0,
	} {
		counts[name] += int(count)
	}
	for trigger, count := range c.Rebootstraps {
		counts["rebootstraps"] += int(count)
		counts[replica.Trigger(trigger).String()] += int(count)
	}
	for refusal, count := range c.Refusals {
		counts[replica.Refusal(refusal).String()] += int(count)
	}
	for layer, count := range c.SweepAborts {
		counts["sweep_aborts_"+replica.Layer(layer).String()] += int(count)
	}
	for _, p := range s.Peers {
		counts["gap_verdicts"] += int(p.GapVerdicts)
	}
}

func (c *cluster) counts(hosts []*host) map[string]int {
	counts := map[string]int{}
	for _, h := range hosts {
		for name, count := range h.counted {
			counts[name] += count
		}
		if h.scheduler != nil {
			for _, s := range h.scheduler.Status().Shards {
				addCounts(counts, &s.Status)
			}
		}
	}
	return counts
}

// expect checks one fact about one node, or about all that are up.
func (c *cluster) expect(args []string, given map[string]string) error {
	hosts := slices.DeleteFunc(slices.Clone(c.hosts), func(h *host) bool {
		meant := args[0] == everyone || args[0] == h.name
		return h.scheduler == nil || !meant
	})
	if len(hosts) == 0 {
		return fmt.Errorf("%q is no node that is up", args[0])
	}
	for _, h := range hosts {
		fact, want := args[1], args[2:]
		got, err := h.observe(fact, given)
		if err != nil {
			return err
		}
		if !matches(got, want) {
			c.violate("Expected", "%s: %s is %v, and not %v", h.name, fact, got, want)
		}
	}
	return nil
}

// matches compares words, except that ">N" stands for any larger number.
func matches(got, want []string) bool {
	return slices.EqualFunc(got, want, func(got, want string) bool {
		limit, above := strings.CutPrefix(want, ">")
		n, errGot := strconv.Atoi(got)
		bound, errWant := strconv.Atoi(limit)
		return got == want || (above && errGot == nil && errWant == nil && n > bound)
	})
}

// observe returns a fact about a node, in the words that a script expects it by.
func (h *host) observe(fact string, given map[string]string) ([]string, error) {
	h.readClocks()
	if kind, err := cell.ParseType(fact); err == nil {
		table, key, err := h.cellOptions(kind, given)
		if err != nil {
			return nil, err
		}
		values, err := h.read(table, key)
		if errors.Is(err, scheduler.ErrBusy) {
			return []string{"busy"}, nil // a script may expect a closed shard
		}
		if errors.Is(err, scheduler.ErrCellsLost) {
			return []string{"damaged"}, nil
		}
		return values, err
	}
	if err := setOptions(given, nil); err != nil {
		return nil, err
	}
	status := h.scheduler.Status()
	ready := map[bool]string{true: "yes", false: "no"}[h.scheduler.Ready() == nil]
	lists := map[string][]string{"members": status.Members, "alarms": nil, "ready": {ready}}
	for _, alarm := range status.Alarms {
		lists["alarms"] = append(lists["alarms"], alarm.Name)
	}
	numbers := h.c.counts([]*host{h})
	numbers["applied"], numbers["waiting"] = 0, len(h.waiters)
	for _, s := range status.Shards {
		numbers["retained"] += s.Retained
		numbers["archived"] += s.Archived
		for _, dot := range s.Frontier.Vector() {
			numbers["applied"] += int(dot.Seq)
		}
	}
	for name, number := range numbers {
		lists[name] = []string{strconv.Itoa(number)}
	}
	if list, known := lists[fact]; known {
		return list, nil
	}
	var facts []string
	for _, kind := range cell.Types() {
		facts = append(facts, kind.String())
	}
	return nil, fmt.Errorf("unknown fact %q; there are: %s, %s", fact, strings.Join(facts, ", "), listOf(lists))
}

// read returns a set's elements, a register's values with the last writer's last, or a counter's value.
func (h *host) read(table, key string) (values []string, err error) {
	t := h.scheduler.Table(table)
	elements, err := h.scheduler.Read(t, key)
	if err != nil {
		return nil, err
	}
	return t.Type.Texts(elements)
}
