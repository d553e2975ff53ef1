package linearizability

import (
	"fmt"

	"github.com/anishathalye/porcupine"
)

// replicaStep is an operation of one replica on one cell.
type replicaStep struct {
	op    *Op
	write *write   // becomes visible, by a client's call or by a delivery
	reset *holding // replaces the state
}

func (s replicaStep) source() *Op { return s.op }

// replicaSearches returns one search for each replica and cell. Linearizability
// is local, so a replica is linearizable if it is so on every cell.
func (o *order) replicaSearches() []search {
	type slot struct {
		replica string
		cell    *cell
	}
	steps := map[slot][]porcupine.Operation{}
	record := func(c *cell, step replicaStep) {
		at := slot{step.op.Replica, c}
		steps[at] = append(steps[at], during(step.op, step))
	}
	for _, op := range o.events {
		// Porcupine must find for itself when an acknowledged write took effect, so the replica's own
		// account of that is left out.
		if w := o.write[op.ID]; op.Kind == Apply && (op != o.own[w] || !o.appliedInTime(w)) {
			record(w.cell, replicaStep{op: op, write: w})
		}
	}
	var searches []search
	for _, c := range o.cells {
		for _, w := range c.writes {
			if w.acknowledged() {
				record(c, replicaStep{op: w.Op, write: w})
			}
		}
		for _, op := range c.reads {
			record(c, replicaStep{op: op})
		}
		for _, replica := range o.replicas {
			for _, r := range o.life(replica, c.shard).resets {
				record(c, replicaStep{op: r.op, reset: &r.holding})
			}
			searches = append(searches, search{CheckReplicas, c.shard, steps[slot{replica, c}], o.replicaModel(c)})
		}
	}
	return searches
}

// replicaModel returns porcupine's model of one replica and cell. Its state is the set of visible writes.
func (o *order) replicaModel(c *cell) func(*budget) porcupine.Model {
	value := func(h holding) reading { return c.value(observedView{h.visible, o.past}) }
	lost := func(h holding) *write {
		for _, w := range c.writes {
			if h.owed.has(w) && !h.visible.has(w) {
				return w
			}
		}
		return nil
	}
	next := func(h holding, step replicaStep) (bool, holding) {
		switch {
		case step.reset != nil:
			return true, *step.reset
		case step.write != nil:
			return true, holding{h.visible.with(step.write), h.owed}
		}
		return lost(h) == nil && value(h).equal(step.op.result()), h
	}
	return func(b *budget) porcupine.Model {
		return porcupine.Model{
			Init: func() any { return holding{} },
			Step: func(state, input, _ any) (bool, any) {
				allowed, after := next(state.(holding), input.(replicaStep))
				return allowed && b.spend(len(c.shard.writes)/8), after
			},
			Equal: func(a, b any) bool {
				return a.(holding).visible.equal(b.(holding).visible) && a.(holding).owed.equal(b.(holding).owed)
			},
			DescribeOperation: func(input, _ any) string { return input.(replicaStep).op.String() },
			DescribeState: func(state any) string {
				if w := lost(state.(holding)); w != nil {
					return fmt.Sprintf("no value, since it has lost %s", w.cited())
				}
				return value(state.(holding)).String()
			},
		}
	}
}
