package replica_test

import (
	"bytes"
	"slices"
	"strconv"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tidemark-project/tidemark/impl/convergence/cell"
	"github.com/tidemark-project/tidemark/impl/convergence/oplog"
	"github.com/tidemark-project/tidemark/impl/convergence/replica"
	"github.com/tidemark-project/tidemark/impl/convergence/wire"
)

// startStream brings a late joiner to the point where the first of several chunks is in flight.
func startStream(t *testing.T) (a, b *testReplica) {
	a, b = lateJoiner(t, func(c *replica.Config) { c.MessageBytes = 40 })
	b.pull(a)
	b.pull(a)
	require.True(t, b.fetch())
	b.sendTo(a)
	return a, b
}

func TestSpoolHoldsTheStreamAndIsRemoved(t *testing.T) {
	a, b := startStream(t)
	a.sendTo(b)
	assert.Contains(t, b.spools, "catalogue_install.spool")
	assert.Empty(t, b.read(), "nothing changes until the stream ends")

	a.add("later")
	a.do(a.Checkpoint())
	b.talkTo(a)
	assert.Equal(t, []string{"x", "y", "z"}, b.read(), "a snapshot is one moment")
	assert.Empty(t, a.spools)
	assert.Empty(t, b.spools)
}

func TestStoppedStreamAdoptsNothingAndIsTriedAgain(t *testing.T) {
	a, b := startStream(t)
	a.sendTo(b)
	for _, timeout := range []time.Duration{5, 10, 20} {
		require.NotEmpty(t, b.spools)
		b.wait(timeout * time.Second)
	}
	b.outbox = nil
	assert.Empty(t, b.spools)
	assert.Empty(t, b.Status().Frontier)
	a.wait(window)
	assert.Empty(t, a.spools)

	require.True(t, b.fetch())
	b.talkTo(a)
	assert.Equal(t, a.read(), b.read())
}

func TestDamagedSnapshotIsNotInstalled(t *testing.T) {
	a, b := startStream(t)
	a.sendTo(b)
	b.sendTo(a)
	a.outbox[0].(wire.Chunk).Data[0] ^= 1
	a.sendTo(b)
	b.talkTo(a)
	assert.Empty(t, b.Status().Frontier)
	assert.Empty(t, b.spools)
	assert.True(t, b.Owes())
}

func TestSpoolThatTheDiskChangesIsNotInstalled(t *testing.T) {
	a, b := startStream(t)
	for changed := false; a.sendTo(b); b.sendTo(a) {
		if blocks := b.spools[replica.InstallSpool]; !changed && len(blocks) > 0 && bytes.Contains(blocks[0], []byte("\x01k\x01x")) {
			spool := blocks[0]
			spool[bytes.Index(spool, []byte("\x01k\x01x"))+3], changed = 'w', true
		}
	}
	assert.Empty(t, b.read())
	assert.True(t, b.Owes())
}

// startPagePull brings a round to the point where b's request for a's one page is in flight.
func startPagePull(t *testing.T) (a, b *testReplica) {
	pagesOnly := func(c *replica.Config) { c.GuidedPull = false }
	a, b = newTestReplica(t, "a", pagesOnly, "b"), newTestReplica(t, "b", pagesOnly, "a")
	a.add("x")
	b.do(b.Sync("a"))
	b.sendTo(a)
	a.sendTo(b)
	return a, b
}

func TestDamagedPageAndMalformedOperationAreDropped(t *testing.T) {
	a, b := startPagePull(t)
	b.sendTo(a)
	page := slices.Clone(a.outbox[0].(wire.Pages).Pages[0])
	page[len(page)-2] ^= 1
	key := oplog.Key{Time: 1, Dot: a.Status().Frontier.Vector()[0]}
	a.outbox = []wire.Message{wire.Pages{Pages: [][]byte{page}}, wire.Push{Ops: []oplog.Record{{Key: key, Body: []byte("?")}}}}
	a.sendTo(b)
	assert.Zero(t, b.Status().Retained)
	assert.Zero(t, b.Status().Counters.CompleteRounds)
}

func TestGuidedPullCatchesUpInOneRoundTrip(t *testing.T) {
	a, b := newTestReplica(t, "a", nil, "b"), newTestReplica(t, "b", nil, "a")
	for i := range 500 {
		a.add(strconv.Itoa(i))
	}
	b.do(b.Sync("a"))
	b.sendTo(a)
	a.sendTo(b)
	assert.Empty(t, b.outbox)
	assert.Equal(t, a.Root(), b.Root())
	assert.EqualValues(t, 1, b.Status().Counters.CompleteRounds)
}

func TestPeerThatOnlyMovedOnIsAskedAgain(t *testing.T) {
	a, b := startPagePull(t)
	request := b.outbox

	a.add("y")
	a.do(a.Sweep())
	b.sendTo(a)
	assert.IsType(t, wire.Pages{}, a.outbox[0], "the sweep spares a root that is being pulled")

	a.outbox, b.outbox = nil, request
	a.wait(window)
	a.do(a.Sweep())
	b.sendTo(a)
	again, err := b.Deliver("a", a.outbox[0].(wire.Miss))
	require.NoError(t, err)
	assert.True(t, again)
	assert.False(t, b.Owes())
}

func TestLeaveImpactMatchesTheLeave(t *testing.T) {
	a, b, c := newTestReplica(t, "a", nil, "b", "c"), newTestReplica(t, "b", nil, "a"), newTestReplica(t, "c", nil, "a")
	a.add("1", "2", "3")
	a.do(a.Checkpoint())
	b.pull(a)
	b.do(b.Checkpoint())
	b.pull(a)
	c.add("only here")
	c.do(c.Checkpoint())
	c.do(c.Sync("a"))
	c.sendTo(a)
	a.do(a.Maintain())
	require.Equal(t, 3, a.Status().Retained)

	assert.Equal(t, replica.LeaveImpact{Truncatable: 3, OnlyThere: 1}, a.ImpactOfLeave("c"))
	assert.Zero(t, a.ImpactOfLeave("b"))
	assert.Equal(t, replica.LeaveImpact{OnlyThere: 1}, c.ImpactOfLeave("c"), "asked at the leaver itself")
	a.do(a.Leave("c"))
	a.do(a.Maintain())
	assert.Zero(t, a.Status().Retained)
}

func TestCongestedSourceStillServesASnapshot(t *testing.T) {
	a, b := lateJoiner(t, func(c *replica.Config) { c.UnsavedBytes = 1 })
	b.pull(a)
	b.pull(a)
	require.True(t, b.fetch())
	_, err := a.Write(new(cell.EditSet(testCell, []string{"load"}, nil)))
	require.NoError(t, err)
	require.NoError(t, a.Persisted(len(a.TakeEffects().Batches)))
	_, err = a.Work()
	require.NoError(t, err)
	require.True(t, a.Congested())

	_, err = a.Deliver("b", wire.Fetch{})
	require.NoError(t, err)
	_, err = a.Work()
	require.NoError(t, err)
	assert.Len(t, a.TakeEffects().Messages, 1)
}

func TestHeldOperationsAreNotPushedInEveryRound(t *testing.T) {
	a := newTestReplica(t, "a", func(c *replica.Config) { c.Retention.MaxEvents = 1 }, "b", "c")
	b, c := newTestReplica(t, "b", nil, "a"), newTestReplica(t, "c", nil, "a")
	c.add("x")
	a.pull(c)
	a.add("y")
	a.do(a.Checkpoint())
	a.do(a.Maintain()) // b can get y, but not x, which it follows
	pushes := 0
	for range 50 {
		b.do(b.Sync("a"))
		b.sendTo(a)
		if _, pushed := a.outbox[0].(wire.Push); pushed {
			pushes++
		}
		a.sendTo(b)
	}
	assert.Equal(t, 2, pushes)
}
