package replica_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tidemark-project/tidemark/impl/convergence/cell"
	"github.com/tidemark-project/tidemark/impl/convergence/frontier"
	"github.com/tidemark-project/tidemark/impl/convergence/oplog"
	"github.com/tidemark-project/tidemark/impl/convergence/replica"
)

// writeTogether queues n writes before any is durable, and returns their operations.
func (r *testReplica) writeTogether(n int) (ops []oplog.Operation) {
	for range n {
		_, err := r.Write(new(cell.EditSet(testCell, []string{r.name}, nil)))
		require.NoError(r.t, err)
	}
	for _, batch := range r.TakeEffects().Batches {
		op, err := batch[0].Decode()
		require.NoError(r.t, err)
		ops = append(ops, op)
	}
	r.do(r.Persisted(n))
	return ops
}

func (r *testReplica) write() oplog.Operation { return r.writeTogether(1)[0] }

func dotsOf(ops ...oplog.Operation) (v frontier.Vector) {
	for _, op := range ops {
		v = v.Raise(op.Dot)
	}
	return v
}

func TestWriteNamesOnlyTheHeads(t *testing.T) {
	a, b := newTestReplica(t, "a", nil, "b"), newTestReplica(t, "b", nil, "a")
	last := a.write()
	for range 5 {
		a.restart()
		first := a.write()
		assert.Equal(t, dotsOf(last), first.After, "the first write of a start")
		last = a.write()
		assert.Empty(t, last.After)
	}

	concurrent := b.write()
	assert.False(t, b.Covers(a.Heads()))
	b.pull(a)
	assert.True(t, b.Covers(a.Heads()))
	assert.Equal(t, dotsOf(last, concurrent), b.Heads())

	queued := b.writeTogether(2)
	assert.Equal(t, dotsOf(last), queued[0].After)
	assert.Empty(t, queued[1].After, "the write before it has named the head")
	a.pull(b)
	assert.Equal(t, dotsOf(queued[1]), a.Heads())
}

func TestInstallsKeepTheHeads(t *testing.T) {
	install := func(into, from *testReplica) {
		into.pull(from)
		into.pull(from)
		require.True(t, into.fetch())
		into.talkTo(from)
	}
	forget := func(r *testReplica, member string) {
		r.do(r.Leave(member))
		r.do(r.Checkpoint())
		r.do(r.Maintain())
		require.Zero(t, r.Status().Retained)
		r.do(r.Join(member))
	}
	standalone := func(c *replica.Config) { c.Standalone = true }
	a, b := newTestReplica(t, "a", standalone, "b"), newTestReplica(t, "b", standalone, "a")
	a.write()
	a.restart()
	shared := a.write()
	forget(a, "b")
	install(b, a)
	assert.Equal(t, dotsOf(shared), b.Heads())

	a.restart()
	fromA, fromB := a.write(), b.write()
	forget(a, "b")
	forget(b, "a")
	install(b, a)
	require.EqualValues(t, 1, b.Status().Counters.Refusals[replica.RefusalBehind], "it was a merge")
	assert.Equal(t, dotsOf(fromA, fromB), b.Heads())

	b.write()
	forget(b, "a")
	a.write()
	forget(a, "b")
	install(a, b)
	assert.Len(t, a.Heads(), 2, "each side has gone beyond a head of the other")
}
