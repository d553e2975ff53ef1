package db_test

import (
	"context"
	"strconv"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tidemark-project/tidemark/impl/db"
)

// untimed returns the options of a member that starts no round and no checkpoint by its timers, after the first.
func untimed(name string, others ...*db.DB) db.Options {
	options := member(name, others...)
	options.Config.SyncInterval, options.Config.CompactionInterval = time.Hour, time.Hour
	return options
}

func patiently(t *testing.T) context.Context {
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	t.Cleanup(cancel)
	return ctx
}

func TestWaitingNeedsNoTimer(t *testing.T) {
	t.Parallel()
	for _, livePush := range []bool{true, false} {
		options := untimed("a")
		options.Config.LivePush = livePush
		a := open(t, t.TempDir(), options)
		b := open(t, t.TempDir(), untimed("b", a))
		open(t, t.TempDir(), untimed("c", a))
		awaitMembers(t, a, "b", "c")
		sessions := must(a.Set("sessions", db.InRegistry))
		for i := range 20 { // more than the burst of checkpoints
			write := add(t, a, strconv.Itoa(i), "x")
			require.NoError(t, a.WaitReplicated(patiently(t), write))
			assert.True(t, b.Status().Shards[write.Shard.Index].Durable.Covers(write.Dot))
		}
		require.NoError(t, a.WaitCopies(patiently(t), 3, add(t, a, "k", "x"), must(sessions.Add(t.Context(), "k", "x"))))
		add(t, a, "k", "y")
		require.NoError(t, a.WaitAllReplicated(patiently(t)))
	}
}

func TestWaitCopiesCountsThisMemberAndThoseWithADisk(t *testing.T) {
	t.Parallel()
	a, dirC := open(t, t.TempDir(), member("a")), t.TempDir()
	require.NoError(t, a.WaitCopies(patiently(t), 1, add(t, a, "k", "alone")))
	open(t, t.TempDir(), member("b", a))
	c := open(t, dirC, member("c", a))
	awaitMembers(t, a, "b", "c")
	require.NoError(t, c.Close())

	write := add(t, a, "k", "x")
	require.NoError(t, a.WaitCopies(patiently(t), 2, write))
	err := a.WaitCopies(briefly(t), 3, write)
	require.ErrorIs(t, err, context.DeadlineExceeded)
	require.ErrorIs(t, err, db.ErrNotReplicated)
	require.ErrorIs(t, a.WaitCopies(t.Context(), 4, write), db.ErrTooFewMembers)
	require.ErrorIs(t, a.CheckCopies(4), db.ErrTooFewMembers)
	require.ErrorIs(t, a.CheckCopies(0), db.ErrBadCopies)
	require.ErrorIs(t, a.WaitCopies(t.Context(), -1, write), db.ErrBadCopies)

	c = open(t, dirC, member("c", a))
	require.NoError(t, a.WaitCopies(patiently(t), 3, write))
	require.NoError(t, c.Close())

	ended, write := make(chan error), add(t, a, "k", "y")
	go func() { ended <- a.WaitCopies(patiently(t), 3, write) }()
	eventually(t, func() bool { return db.Waits(a) == 1 })
	must(a.Leave(t.Context(), "c"))
	require.ErrorIs(t, <-ended, db.ErrTooFewMembers)
}

func TestCopyInMemoryCountsOnlyForTheRegistry(t *testing.T) {
	t.Parallel()
	a := open(t, t.TempDir(), member("a"))
	openInMemory(t, member("b", a))
	awaitMembers(t, a, "b")
	write := add(t, a, "k", "x")
	require.NoError(t, a.WaitReplicated(patiently(t), write))
	require.ErrorIs(t, a.WaitCopies(patiently(t), 2, write), db.ErrTooFewMembers)
	write = must(must(a.Set("sessions", db.InRegistry)).Add(t.Context(), "k", "x"))
	require.NoError(t, a.WaitCopies(patiently(t), 2, write))
}

func TestWaitsEndWithTheirContextAndWithClose(t *testing.T) {
	t.Parallel()
	options := member("a")
	options.Members["absent"] = ""
	a := open(t, t.TempDir(), options)
	write := add(t, a, "k", "x")
	require.ErrorIs(t, a.WaitReplicated(briefly(t), write), context.DeadlineExceeded)
	assert.Zero(t, db.Waits(a))

	var callers sync.WaitGroup
	callers.Go(func() { assert.ErrorIs(t, a.WaitReplicated(patiently(t), write), db.ErrClosed) })
	eventually(t, func() bool { return db.Waits(a) == 1 })
	require.NoError(t, a.Close())
	callers.Wait()
	require.ErrorIs(t, a.WaitReplicated(t.Context(), write), db.ErrClosed)
}

func TestWaitAppliedFetchesWhatIsLacking(t *testing.T) {
	t.Parallel()
	options := untimed("a")
	options.Config.LivePush = false
	a := open(t, t.TempDir(), options)
	b := open(t, t.TempDir(), untimed("b", a))
	require.NoError(t, a.WaitReplicated(patiently(t), add(t, a, "k", "x")))

	write := add(t, a, "k", "y")
	require.NoError(t, db.WaitApplied(patiently(t), b, write))
	assert.True(t, b.Status().Shards[write.Shard.Index].Frontier.Covers(write.Dot))
	write.Dot.Seq++
	require.ErrorIs(t, db.WaitApplied(briefly(t), b, write), context.DeadlineExceeded)
}
