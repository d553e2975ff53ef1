package scheduler_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/tidemark-project/tidemark/impl/convergence/cell"
	"github.com/tidemark-project/tidemark/impl/convergence/scheduler"
)

func TestSilentMemberRaisesAnAlarmUntilItReturns(t *testing.T) {
	c := newCluster(t)
	a, b := c.start("a", cell.Set, "b"), c.start("b", cell.Set, "a")
	c.intervals(130)
	assert.Empty(t, a.Status().Alarms, "an idle member is not silent")
	delete(c.nodes, "b")
	c.intervals(50)
	assert.Empty(t, a.Status().Alarms, "nor is one that only restarts")
	c.intervals(19)
	assert.Equal(t, []scheduler.Alarm{{
		Name:   "member_silent",
		Detail: "member b has been silent for 35s, and history is kept for it: bring it back, or have it leave",
	}}, a.Status().Alarms)
	c.nodes["b"] = b
	c.intervals(1)
	assert.Empty(t, a.Status().Alarms)
}
