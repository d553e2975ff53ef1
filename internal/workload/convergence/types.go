package convergence

import (
	"context"
	"math/rand/v2"
	"net/http"

	"github.com/tidemark-project/tidemark/impl/client"
	"github.com/tidemark-project/tidemark/impl/platform/httpapi"
	"github.com/tidemark-project/tidemark/internal/testcluster"
	"github.com/tidemark-project/tidemark/linearizability"
)

// tableType is how the workload uses one type of table. The reads fill in their op.
type tableType struct {
	// randomWrite may use unique, a text that no other write has.
	randomWrite func(random *rand.Rand, unique string) linearizability.Op
	readLibrary func(ctx context.Context, m *member, c cell, op *linearizability.Op) error
	readHTTP    func(ctx context.Context, node *client.Client, c cell, op *linearizability.Op) error
}

// tableTypes has the type of each of the workload's tables.
var tableTypes = map[string]tableType{
	testcluster.Sets: setType, registrySets: setType, testcluster.Registers: registerType, testcluster.Counters: counterType,
}

var setType = tableType{
	randomWrite: func(random *rand.Rand, _ string) linearizability.Op {
		return linearizability.Op{
			Kind:     pick(random, []linearizability.Kind{linearizability.Add, linearizability.Add, linearizability.Remove}),
			Elements: pick(random, [][]string{{"x"}, {"y"}, {"z"}, {"x", "y"}, {"y", "z"}}),
		}
	},
	readLibrary: func(ctx context.Context, m *member, c cell, op *linearizability.Op) error {
		elements, err := m.sets[c.table].Get(ctx, c.key)
		op.Shard, op.Elements = m.sets[c.table].Shard(c.key).String(), append([]string{}, elements...)
		return err
	},
	readHTTP: func(ctx context.Context, node *client.Client, c cell, op *linearizability.Op) error {
		set, err := node.Set(ctx, c.table, c.key)
		op.Elements = append([]string{}, set.Elements...)
		return err
	},
}

var registerType = tableType{
	randomWrite: func(random *rand.Rand, unique string) linearizability.Op {
		if random.IntN(5) == 0 {
			return linearizability.Op{Kind: linearizability.Delete}
		}
		return linearizability.Op{Kind: linearizability.Put, Value: &unique}
	},
	readLibrary: func(ctx context.Context, m *member, c cell, op *linearizability.Op) error {
		siblings, err := m.registers.Siblings(ctx, c.key)
		op.Shard, op.Siblings = m.registers.Shard(c.key).String(), []string{}
		for _, value := range siblings {
			op.Siblings = append(op.Siblings, string(value))
		}
		return err
	},
	readHTTP: func(ctx context.Context, node *client.Client, c cell, op *linearizability.Op) error {
		register, err := node.Register(ctx, c.table, c.key)
		op.Siblings = append([]string{}, register.Siblings...)
		if httpapi.StatusOf(err) == http.StatusNotFound {
			return nil
		}
		return err
	},
}

var counterType = tableType{
	randomWrite: func(random *rand.Rand, _ string) linearizability.Op {
		// The deltas are large, so that a sum tells which increments it holds.
		return linearizability.Op{Kind: linearizability.Increment, Delta: new(random.Int64N(1e6) - 2e5)}
	},
	readLibrary: func(ctx context.Context, m *member, c cell, op *linearizability.Op) error {
		count, err := m.counters.Get(ctx, c.key)
		op.Shard, op.Count = m.counters.Shard(c.key).String(), &count
		return err
	},
	readHTTP: func(ctx context.Context, node *client.Client, c cell, op *linearizability.Op) error {
		counter, err := node.Counter(ctx, c.table, c.key)
		op.Count = &counter.Value
		return err
	},
}
