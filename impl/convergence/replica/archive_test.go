package replica_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/tidemark-project/tidemark/impl/convergence/cell"
	"github.com/tidemark-project/tidemark/impl/convergence/frontier"
	"github.com/tidemark-project/tidemark/impl/convergence/oplog"
	"github.com/tidemark-project/tidemark/impl/convergence/replica"
	"github.com/tidemark-project/tidemark/impl/convergence/wire"
	"github.com/tidemark-project/tidemark/impl/platform/kv"
)

func smallArchive(c *replica.Config) { c.Archive = frontier.SmallestTuning() }

// afterShortRuns returns two members with no history, after a has added x, and removed it in a later run.
// It also returns the operation that added x, whose origin is archived.
func afterShortRuns(t *testing.T) (a, b *testReplica, addX oplog.Record) {
	a, b = newTestReplica(t, "a", smallArchive, "b"), newTestReplica(t, "b", smallArchive, "a")
	_, err := a.Write(new(cell.EditSet(testCell, []string{"x"}, nil)))
	require.NoError(t, err)
	addX = a.TakeEffects().Batches[0][0]
	a.do(a.Persisted(1))
	for i := range 4 {
		a.restart()
		_, err := a.Write(new(cell.EditSet(testCell, []string{fmt.Sprint(i)}, []string{"x"})))
		a.do(err)
	}
	b.pull(a)
	a.do(a.Checkpoint())
	b.do(b.Checkpoint())
	a.pull(b)
	for _, r := range []*testReplica{a, b} {
		r.do(r.Maintain())
		r.restart()
	}
	require.Equal(t, 4, b.Status().Archived, "all but the head")
	return a, b, addX
}

func (r *testReplica) loseArchivedOrigin(origin frontier.Origin) {
	var loss kv.Changes
	loss.Put(replica.ArchiveSpace, "o"+string(origin[:]), nil)
	r.store.Apply(&loss)
}

func (r *testReplica) bootSuspect() {
	var err error
	r.Replica, err = replica.Boot(r.config, r.env, replica.RecoveredState{Members: r.Members(), Tables: []string{"t"}, Store: &r.store, Suspect: true})
	r.do(err)
}

func TestAnArchivedOperationDoesNotFoldAgain(t *testing.T) {
	_, b, addX := afterShortRuns(t)
	b.do(b.ReceivePush("a", wire.Push{Ops: []oplog.Record{addX}}))
	require.Equal(t, []string{"0", "1", "2", "3"}, b.read())
}

func TestALostOriginStopsTheReplicaAndIsRepaired(t *testing.T) {
	a, b, addX := afterShortRuns(t)
	b.loseArchivedOrigin(addX.Key.Origin)
	require.ErrorIs(t, replica.CheckStore(&b.store), kv.ErrDamaged)
	require.NoError(t, b.Err(), "the boot has not read it")

	_ = b.ReceivePush("a", wire.Push{Ops: []oplog.Record{addX}})
	require.ErrorIs(t, b.Err(), kv.ErrDamaged)
	require.ErrorIs(t, b.Fold(addX.Key), kv.ErrDamaged)
	require.ErrorIs(t, b.Checkpoint(), kv.ErrDamaged)
	require.Zero(t, b.TakeEffects())
	require.Equal(t, []string{"0", "1", "2", "3"}, b.read())

	b.bootSuspect()
	require.False(t, b.Serves())
	for range 2 {
		b.pull(a)
	}
	b.wait(time.Minute)
	require.True(t, b.fetch())
	b.talkTo(a)
	require.True(t, b.Serves())
	require.Equal(t, a.read(), b.read())
	b.restart()
	require.Equal(t, a.Frontier().Vector(), b.Frontier().Vector())
	require.NoError(t, replica.CheckStore(&b.store))
}

func TestRunsThatEndBeforeTheTimerLeaveNoHistoryBehind(t *testing.T) {
	a := newTestReplica(t, "a", func(c *replica.Config) { c.Standalone = true })
	for range 20 {
		a.add("x")
		a.restart()
	}
	require.LessOrEqual(t, a.Status().Retained, 1)
	require.GreaterOrEqual(t, a.Status().Archived, 10)
}

// Only the later write that waits for it shows that the lost origin ever was.
func TestALostOriginThatNobodyHasCountsAsUnrecoverable(t *testing.T) {
	a := newTestReplica(t, "a", func(c *replica.Config) { c.Standalone, c.Archive = true, frontier.SmallestTuning() })
	a.add("x")
	first := a.Status().Origin
	a.restart()
	a.do(a.Maintain())
	a.add("y")
	a.do(a.Checkpoint())
	a.loseArchivedOrigin(first)
	a.bootSuspect()
	require.False(t, a.Serves())
	require.EqualValues(t, 1, a.Unrecoverable())
}
