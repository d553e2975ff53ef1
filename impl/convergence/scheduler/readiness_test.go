package scheduler_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tidemark-project/tidemark/impl/convergence/cell"
	"github.com/tidemark-project/tidemark/impl/convergence/scheduler"
)

func TestNodeThatNobodyCanHelpServesWithinFiveSeconds(t *testing.T) {
	for alarm, cases := range map[string][]map[string][]string{
		scheduler.AlarmNotCaughtUp:  {{"a": {"dead"}}, {"a": {"b", "dead"}, "b": {"a"}}},
		scheduler.AlarmStartedEmpty: {{"a": nil}, {"a": {"b"}, "b": nil}},
	} {
		for _, lists := range cases {
			c := newCluster(t)
			for name, members := range lists {
				c.start(name, cell.Set, members...)
			}
			a, table := c.nodes["a"], c.nodes["a"].Table("t")
			c.intervals(1)
			_, err := a.Read(table, "k")
			require.ErrorIs(t, err, scheduler.ErrBusy, lists)
			_, err = a.Write(table, new(cell.EditSet(table.Cell("k"), nil, []string{"x"})))
			require.ErrorIs(t, err, scheduler.ErrBusy, lists)
			require.ErrorIs(t, a.Ready(), scheduler.ErrNotReady, lists)

			c.intervals(8)
			_, err = a.Read(table, "k")
			require.NoError(t, err, lists)
			require.NoError(t, a.Ready(), lists)
			require.Len(t, a.Status().Alarms, 1, lists)
			assert.Equal(t, alarm, a.Status().Alarms[0].Name, lists)
		}
	}
}
