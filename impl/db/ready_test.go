package db_test

import (
	"context"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tidemark-project/tidemark/impl/db"
	"github.com/tidemark-project/tidemark/impl/node"
)

func TestWaitReadyFetchesTablesThatAreNotOpenYet(t *testing.T) {
	t.Parallel()
	ctx, a := t.Context(), openInMemory(t, member("a"))
	must(must(a.Set("sessions", db.InRegistry)).Add(ctx, "k", "x"))
	b := openInMemory(t, member("b", a))
	require.NoError(t, b.WaitReady(ctx))
	assert.Equal(t, a.Status().FrontierHash, b.Status().FrontierHash)
	require.NoError(t, b.Close())
	require.ErrorIs(t, b.WaitReady(ctx), db.ErrClosed)
}

func TestMemberWithARegistryServesAloneButIsNotReady(t *testing.T) {
	t.Parallel()
	ctx, a := t.Context(), newSite(t, member("a"))
	b := newSite(t, member("b", a.DB))
	must(must(a.Set("sessions", db.InRegistry)).Add(ctx, "k", "x"))
	require.NoError(t, a.WaitAllReplicated(ctx))
	a.stop()
	b.stop()

	a.start()
	assert.Empty(t, must(must(a.Set("sessions", db.InRegistry)).Get(ctx, "k")))
	assert.True(t, alarmed(a.DB, node.AlarmNotCaughtUp))
	err := a.WaitReady(briefly(t))
	require.ErrorIs(t, err, context.DeadlineExceeded)
	require.ErrorIs(t, err, db.ErrNotReady)

	b.start()
	require.NoError(t, a.WaitReady(ctx))
	assert.False(t, alarmed(a.DB, node.AlarmNotCaughtUp))
}

func TestRestartWithItsDataIsReadyAtOnce(t *testing.T) {
	t.Parallel()
	a := newSite(t, member("a"))
	b := newSite(t, member("b", a.DB))
	add(t, b.DB, "k", "x")
	require.NoError(t, b.WaitReady(t.Context()))
	a.stop()
	b.stop()
	b.start()
	require.NoError(t, b.Ready())
	assert.Empty(t, b.Status().Alarms)
}

func TestTwinThatNobodyCouldTellStopsLater(t *testing.T) {
	t.Parallel()
	ctx, a := t.Context(), newSite(t, member("a"))
	first := openInMemory(t, member("b", a.DB))
	awaitMembers(t, a.DB, "b")
	options := member("b", a.DB)
	a.stop()
	time.Sleep(time.Second) // far more than the delay of a hello
	second := openInMemory(t, options)
	set := groups(t, second)

	a.start()
	eventually(t, func() bool { return second.Err() != nil })
	<-second.Stopped()
	_, err := set.Add(ctx, "k", "refused")
	require.ErrorIs(t, err, db.ErrTwin)
	_, err = set.Get(ctx, "k")
	require.ErrorIs(t, err, db.ErrTwin)
	require.NoError(t, first.WaitReplicated(ctx, add(t, first, "k", "x")))
}
