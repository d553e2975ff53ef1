package db_test

import (
	"context"
	"strconv"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tidemark-project/tidemark/impl/convergence/scheduler"
	"github.com/tidemark-project/tidemark/impl/db"
	"github.com/tidemark-project/tidemark/internal/proxy"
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
	assert.True(t, alarmed(a.DB, db.AlarmNotCaughtUp))
	err := a.WaitReady(briefly(t))
	require.ErrorIs(t, err, context.DeadlineExceeded)
	require.ErrorIs(t, err, db.ErrNotReady)

	b.start()
	require.NoError(t, a.WaitReady(ctx))
	assert.False(t, alarmed(a.DB, db.AlarmNotCaughtUp))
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

// One message takes longer to arrive than a member may otherwise be silent.
func TestCatchUpOverASlowLinkIsWaitedFor(t *testing.T) {
	t.Parallel()
	const values, bytesPerSecond = 10, 150_000
	ctx, options := t.Context(), member("a")
	options.Config.Shards = 1
	a, value := openInMemory(t, options), make([]byte, 60_000)
	for i := range values {
		must(must(a.Register("config")).Put(ctx, strconv.Itoa(i), value))
	}
	link := must(proxy.Listen("127.0.0.1:0", a.Addr()))
	t.Cleanup(func() { assert.NoError(t, link.Close()) })
	link.Throttle(bytesPerSecond)
	options.Name, options.Members, options.Advertise = "b", map[string]string{"a": link.Addr()}, "127.0.0.1:0"
	b, began := openInMemory(t, options), time.Now()
	_, err := must(b.Register("config")).Get(ctx, strconv.Itoa(values-1))
	require.NoError(t, err)
	assert.Greater(t, time.Since(began), scheduler.DefaultConfig("").CatchUpTimeout)
}
