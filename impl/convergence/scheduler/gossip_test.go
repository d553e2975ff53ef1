package scheduler_test

import (
	"fmt"
	"maps"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tidemark-project/tidemark/impl/convergence/cell"
	"github.com/tidemark-project/tidemark/impl/convergence/scheduler"
	"github.com/tidemark-project/tidemark/impl/convergence/wire"
)

func TestChangesWhoseMessagesWereLostArriveByTheirHashes(t *testing.T) {
	c := newCluster(t)
	a, b := c.start("a", cell.Set, "b"), c.start("b", cell.Set, "a")
	c.start("c", cell.Set, "a")
	c.intervals(8)
	delete(c.nodes, "c")
	require.NoError(t, a.Leave("c"))
	for node, kind := range map[*scheduler.Scheduler]cell.Type{a: cell.Set, b: cell.Counter} {
		_, err := node.RegisterTable("disputed", kind, false)
		require.NoError(t, err)
		node.TakeEffects()
	}
	c.intervals(2)
	assert.Equal(t, []string{"a"}, b.Status().Members)
	for _, node := range c.nodes {
		assert.Contains(t, fmt.Sprint(node.Status().Alarms), "table disputed is a")
	}
}

func TestEveryNodeThatHasLeftIsDialledInTurn(t *testing.T) {
	const departed = 30
	c := newCluster(t)
	a := c.start("a", cell.Set)
	for i := range departed {
		name := fmt.Sprint("gone", i)
		records := wire.Records{Members: []wire.Member{{Name: name, Address: name + ":1", Version: 2, Left: true}}}
		require.NoError(t, a.Deliver(name, new(wire.Link).Encode(wire.ShardID{}, wire.Roster{Records: records})))
	}
	dialled := map[string]string{}
	for range departed {
		c.intervals(10)
		now := a.FormerAddresses()
		require.Len(t, now, 9)
		require.Contains(t, now, fmt.Sprint("gone", departed-1))
		maps.Copy(dialled, now)
	}
	assert.Len(t, dialled, departed)
}
