package replica_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tidemark-project/tidemark/impl/convergence/replica"
	"github.com/tidemark-project/tidemark/impl/convergence/wire"
)

// The specification lets a timer fire at any time, so only these tests check the durations.

const window = 2 * time.Minute

func TestSecondStrikeCountsOnlyWithinTwoMinutes(t *testing.T) {
	a, b := lateJoiner(t, nil)
	b.pull(a)
	b.wait(window + time.Millisecond)
	b.pull(a)
	assert.False(t, b.Owes())
	b.wait(window)
	b.pull(a)
	assert.True(t, b.Owes())
	assert.EqualValues(t, 3, b.Status().Peers[0].GapVerdicts)
}

func TestGoodRoundClearsAStrike(t *testing.T) {
	a, b := lateJoiner(t, nil)
	b.pull(a)
	require.Equal(t, 1, b.Status().Peers[0].Strikes)
	b.pull(newTestReplica(t, "a", nil, "b")) // wiped, so it is no longer ahead
	assert.Zero(t, b.Status().Peers[0].Strikes)
}

func TestThreeRefusalsEachWithinTwoMinutesOfTheLast(t *testing.T) {
	a, b := lateJoiner(t, nil)
	refuseAfter := func(span time.Duration, report wire.Report) {
		b.wait(span)
		b.do(b.Sync("a"))
		b.do(b.ReceiveRefusal("a", report))
	}
	ahead := wire.Report{Frontier: a.Status().Durable}
	for _, span := range []time.Duration{0, window, window + time.Millisecond, window} {
		refuseAfter(span, ahead)
	}
	refuseAfter(0, wire.Report{})
	assert.False(t, b.Owes(), "a peer that is not ahead has nothing to give")
	refuseAfter(window, ahead)
	assert.True(t, b.Owes())
}

func TestPinLastsTwoMinutes(t *testing.T) {
	for span, pulledAgain := range map[time.Duration]bool{window - time.Millisecond: false, window: true} {
		onePage := func(c *replica.Config) { c.GuidedPull, c.PageBudget, c.Tree.Fanout = false, 1, 2 }
		a, b := newTestReplica(t, "a", onePage, "b"), newTestReplica(t, "b", onePage, "a")
		a.add("1", "2", "3", "4", "5", "6", "7", "8")
		b.pull(a)
		require.EqualValues(t, 1, b.Status().Counters.CappedRounds)
		b.wait(span)
		b.do(b.Sweep())
		for b.Status().Counters.CappedRounds > 0 && b.Status().Counters.CompleteRounds == 0 {
			b.pull(a)
		}
		assert.Equal(t, a.read(), b.read())
		assert.False(t, b.Owes())

		fresh := newTestReplica(t, "b", func(c *replica.Config) { onePage(c); c.PageBudget = 100 }, "a")
		fresh.pull(a)
		assert.Equal(t, pulledAgain, b.Status().Counters.PagesPulled > fresh.Status().Counters.PagesPulled)
	}
}

func TestSnapshotRetriesDoubleFromHalfASecondToThirty(t *testing.T) {
	a, b := lateJoiner(t, nil)
	b.pull(a)
	b.pull(a)
	require.True(t, b.fetch())
	const step = 10 * time.Millisecond
	for _, seconds := range []float64{0.5, 1, 2, 4, 8, 16, 30, 30} {
		start := b.now.Elapsed
		for !b.fetch() {
			b.wait(step)
		}
		waited := (b.now.Elapsed - start).Seconds()
		assert.LessOrEqual(t, waited, seconds+step.Seconds())
		assert.GreaterOrEqual(t, waited, 0.75*seconds)
	}
}

func TestUnansweredRoundEnds(t *testing.T) {
	b := newTestReplica(t, "b", nil, "a")
	b.do(b.Sync("a"))
	b.wait(5*time.Second - time.Millisecond)
	assert.True(t, b.Syncing("a"))
	b.wait(time.Millisecond)
	assert.False(t, b.Syncing("a"))
}
