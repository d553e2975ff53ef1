package search

import (
	"cmp"
	"slices"
)

// cycles finds the strongly connected components in which a behaviour can stay
// for ever and meet a goal's demands, and keeps the one it can reach soonest.
type cycles struct {
	*behaviours
	often   []edgeSet
	strong  [][2]edgeSet // enabled, taken
	arrived []int32      // when each node was reached

	// group tells which part of the graph a node is in. Each split of a part
	// into components gives them new numbers.
	group      []uint32
	groups     uint32
	index, low []uint32

	best    []node
	allowed edgeSet // within best
	entry   node
}

func newCycles(b *behaviours, g goal, arrived []int32) *cycles {
	n := len(arrived)
	c := &cycles{behaviours: b, arrived: arrived, group: make([]uint32, n), index: make([]uint32, n), low: make([]uint32, n)}
	for _, holds := range g.often {
		c.often = append(c.often, b.where(holds))
	}
	for _, pair := range g.strong {
		c.strong = append(c.strong, [2]edgeSet{b.where(pair[0]), b.where(pair[1])})
	}
	return c
}

func (c *cycles) regroup(nodes []node) uint32 {
	c.groups++
	for _, n := range nodes {
		c.group[n], c.index[n] = c.groups, 0
	}
	return c.groups
}

// search examines each component of the nodes under the allowed edges. It is
// Tarjan's algorithm, with its own stack because paths are long.
func (c *cycles) search(nodes []node, allowed edgeSet) {
	type call struct {
		node node
		rest []edge
	}
	var calls []call
	var open []node
	var count uint32
	enter := func(n node) {
		count++
		c.index[n], c.low[n] = count, count
		calls, open = append(calls, call{n, c.from(n)}), append(open, n)
	}
	group := c.regroup(nodes)
	for _, root := range nodes {
		if c.group[root] == group {
			enter(root)
		}
		for len(calls) > 0 {
			top := &calls[len(calls)-1]
			n := top.node
			if len(top.rest) > 0 {
				e := top.rest[0]
				top.rest = top.rest[1:]
				switch {
				case !allowed[e.class] || c.group[e.to] != group:
				case c.index[e.to] == 0:
					enter(e.to)
				default:
					c.low[n] = min(c.low[n], c.index[e.to])
				}
				continue
			}
			calls = calls[:len(calls)-1]
			if c.low[n] < c.index[n] {
				parent := calls[len(calls)-1].node
				c.low[parent] = min(c.low[parent], c.low[n])
				continue
			}
			start := len(open) - 1
			for open[start] != n {
				start--
			}
			c.examine(open[start:], allowed)
			open = open[:start]
		}
	}
}

// has reports whether an allowed edge within the component is in the set.
func (c *cycles) has(component []node, allowed, set edgeSet) bool {
	for _, n := range component {
		for _, e := range c.from(n) {
			if allowed[e.class] && set[e.class] && c.group[e.to] == c.group[n] {
				return true
			}
		}
	}
	return false
}

// examine keeps the component if a fair behaviour can stay in it and meet the goal.
func (c *cycles) examine(component []node, allowed edgeSet) {
	c.regroup(component)
	lacks := func(set edgeSet) bool { return !c.has(component, allowed, set) }
	if lacks(allowed) || slices.ContainsFunc(c.often, lacks) {
		return
	}
	for _, pair := range c.strong {
		if enabled, taken := pair[0], pair[1]; lacks(taken) && !lacks(enabled) {
			// A behaviour that stays here is fair only if it avoids enabling the action.
			if len(component) > 1 {
				narrower := make(edgeSet, len(allowed))
				for class := range narrower {
					narrower[class] = allowed[class] && !enabled[class]
				}
				c.search(component, narrower)
			}
			return
		}
	}
	entry := slices.MinFunc(component, func(a, b node) int { return cmp.Compare(c.arrived[a], c.arrived[b]) })
	if c.best == nil || c.arrived[entry] < c.arrived[c.entry] {
		c.best, c.allowed, c.entry = slices.Clone(component), allowed, entry
	}
}

// tour returns a cycle that starts at c.entry and meets all of the goal's demands, as the
// successor chosen at each step.
func (c *cycles) tour() (choices []uint32) {
	demands := slices.Clone(c.often)
	for _, pair := range c.strong {
		if c.has(c.best, c.allowed, pair[1]) {
			demands = append(demands, pair[1])
		}
	}
	at := c.entry
	for len(demands) > 0 || at != c.entry {
		for _, e := range c.pathFrom(at, func(e edge) bool {
			return (len(demands) == 0 && e.to == c.entry) || slices.ContainsFunc(demands, e.in)
		}) {
			demands = slices.DeleteFunc(demands, e.in)
			choices, at = append(choices, e.choice), e.to
		}
	}
	if choices == nil && !c.allowed[c.from(at)[0].class] { // it may not stutter
		for _, e := range c.pathFrom(at, func(e edge) bool { return e.to == c.entry }) {
			choices = append(choices, e.choice)
		}
	}
	return choices
}

func (e edge) in(set edgeSet) bool { return set[e.class] }

// pathFrom returns a shortest path that stays within the best component and ends
// with a wanted edge. There must be such a path.
func (c *cycles) pathFrom(start node, wanted func(edge) bool) (path []edge) {
	type step struct {
		edge
		previous int
	}
	steps, seen := []step{{edge: edge{to: start}}}, map[node]bool{start: true}
	for i := 0; ; i++ {
		for _, e := range c.from(steps[i].to) {
			switch {
			case !e.in(c.allowed) || c.group[e.to] != c.group[start]:
			case wanted(e):
				for path = append(path, e); i > 0; i = steps[i].previous {
					path = append(path, steps[i].edge)
				}
				slices.Reverse(path)
				return path
			case !seen[e.to]:
				seen[e.to], steps = true, append(steps, step{e, i})
			}
		}
	}
}
