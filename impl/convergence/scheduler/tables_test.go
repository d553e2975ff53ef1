package scheduler_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tidemark-project/tidemark/impl/convergence/cell"
	"github.com/tidemark-project/tidemark/impl/convergence/scheduler"
)

func TestConflictRaisesAnAlarmAndMixesNoCells(t *testing.T) {
	c := newCluster(t)
	a, b := c.start("a", cell.Set, "b"), c.start("b", cell.Counter, "a")
	c.intervals(8)
	_, err := b.Write(b.Table("t"), new(cell.Increment(b.Table("t").Cell("k"), 1)))
	require.NoError(t, err)
	c.intervals(4)
	assert.Equal(t, []scheduler.Alarm{{
		Name:   scheduler.AlarmConflict,
		Detail: "member b: table t is a counter there and a set here, so neither reads the other's writes to it",
	}}, a.Status().Alarms)
	assert.Equal(t, b.Status().FrontierHash, a.Status().FrontierHash)
	elements, err := a.Read(a.Table("t"), "k")
	require.NoError(t, err)
	assert.Empty(t, elements)

	_, err = b.RegisterTable("t", cell.Set, false)
	require.ErrorIs(t, err, scheduler.ErrTableType, "a table keeps its type while the node runs")
	c.start("b", cell.Set, "a")
	c.intervals(2)
	assert.Empty(t, a.Status().Alarms)
}

func TestMembersSyncADatabaseThatTheyHaveNoTableIn(t *testing.T) {
	c := newCluster(t)
	a, canary := c.start("a", cell.Set, "canary"), c.start("canary", cell.Set, "a")
	c.intervals(8)
	table, err := canary.RegisterTable("sessions", cell.Set, true)
	require.NoError(t, err)
	_, err = canary.Write(table, new(cell.EditSet(table.Cell("k"), []string{"x"}, nil)))
	require.NoError(t, err)
	c.intervals(8)
	written := canary.Status().FrontierHash
	require.NoError(t, a.Leave("canary"))
	delete(c.nodes, "canary")

	joiner := c.start("b", cell.Set, "a")
	c.intervals(20)
	assert.Equal(t, written, joiner.Status().FrontierHash)
	assert.Nil(t, joiner.Table("sessions"), "it is carried, and not open")
}
