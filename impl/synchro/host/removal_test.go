package host

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func (c *cluster) requireRemoved(dir string, leader *Node, members int) {
	c.Helper()
	require.ErrorIs(c, c.failure(c.nodes[dir]), ErrRemoved)
	_, err := Open(c.config(dir, leader))
	require.ErrorIs(c, err, ErrRemoved)
	require.NoError(c, leader.Put(c.Context(), "k", dir))
	status, err := leader.Status(c.Context())
	require.NoError(c, err)
	require.Len(c, status.Members, members)
}

func TestARunningMemberStaysRemoved(t *testing.T) {
	c := newCluster(t)
	a := c.voter("a", nil)
	c.voter("b", a)
	c.voter("c", a)
	require.NoError(t, a.Remove(t.Context(), "c"))
	c.requireRemoved("c", a, 2)
	require.NoError(t, a.Remove(t.Context(), "b"))
	c.requireRemoved("b", a, 1)

	again := c.voter("b2", a)
	require.NoError(t, again.Failover(t.Context()))
	c.requireValue(again, "k", "b")
	assert.Equal(t, 3, c.checkTraces()["Enrol"], "b, c and the new b")
}

func TestAMemberThatMissedItsRemovalIsTold(t *testing.T) {
	c := newCluster(t)
	a := c.voter("a", nil)
	c.voter("b", a)
	require.NoError(t, c.voter("c", a).Close())
	require.NoError(t, a.Remove(t.Context(), "c"))
	c.start("c", a)
	c.requireRemoved("c", a, 2)
	assert.Equal(t, 2, c.checkTraces()["Enrol"])
}

func TestARemovalHoldsThroughARestartBeforeTheNodeHasLeft(t *testing.T) {
	c := newCluster(t)
	a := c.voter("a", nil)
	b := c.voter("b", a)
	watching := make(chan error)
	b.post(func() {
		b.watchers = append(b.watchers, &watcher{t.Context(), func() (bool, error) {
			if !b.scheduler.Configuration.Has(b.scheduler.ID()) {
				b.stop(ErrStopped)
			}
			return false, nil
		}, nil})
		close(watching)
	})
	<-watching
	require.NoError(t, a.Remove(t.Context(), "b"))
	require.NoError(t, c.failure(b), "it has stored the CONFIRM, and no more")
	c.start("b", a)
	c.requireRemoved("b", a, 1)
	assert.Equal(t, 1, c.checkTraces()["Enrol"])
}
