package replica

import (
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// bench runs drivers on a perfect network, in steps of 10 ms.
type bench struct {
	now     time.Duration
	drivers []*Driver
	deaf    string
}

func newBench(machines ...*Machine) *bench {
	b := &bench{}
	for _, m := range machines {
		b.drivers = append(b.drivers, NewDriver(m, DefaultSettings(), 0))
	}
	return b
}

func (b *bench) run(span time.Duration) {
	for end := b.now + span; b.now < end; b.now += 10 * time.Millisecond {
		for _, d := range b.drivers {
			d.Advance(b.now)
			for _, msg := range d.Outbox() {
				to := slices.IndexFunc(b.drivers, func(d *Driver) bool { return d.ID() == msg.To })
				if to >= 0 && msg.To != b.deaf && msg.From != b.deaf {
					b.drivers[to].Deliver(b.now, &msg)
				}
			}
		}
	}
}

func threeVoters(t *testing.T) (b *bench, first, second, third *Driver) {
	t.Helper()
	a := founder()
	m := voter(t, "b", a)
	b = newBench(a, m, voter(t, "c", a, m))
	return b, b.drivers[0], b.drivers[1], b.drivers[2]
}

func TestNobodyCampaignsUnasked(t *testing.T) {
	net, a, b, c := threeVoters(t)
	a.Crash()
	net.run(10 * time.Second)
	assert.EqualValues(t, 1, max(b.Term, c.Term))
	c.Failover(true)
	net.run(time.Second)
	assert.True(t, c.Writable())
}

func TestALeaderHandsOverInOneTerm(t *testing.T) {
	net, a, b, _ := threeVoters(t)
	b.Failover(true)
	for range 20 {
		if a.Accepting() {
			a.Write(nil)
		}
		net.run(10 * time.Millisecond)
	}
	assert.True(t, b.Writable())
	assert.EqualValues(t, 2, b.Term)
}

func TestANodeThatIsCutOffDeposesNobody(t *testing.T) {
	net, a, b, _ := threeVoters(t)
	net.deaf = "b"
	b.Failover(true)
	net.run(10 * time.Second)
	b.Failover(false)
	net.deaf = ""
	net.run(time.Second)
	assert.True(t, a.Writable())
	assert.Equal(t, "a", b.Leader())
}

func TestAVoterThatIsBehindLeadsAfterOneThatIsNot(t *testing.T) {
	net, a, b, _ := threeVoters(t)
	net.deaf = "b"
	a.Write(nil)
	net.run(time.Second)
	committed := a.Commit
	a.Crash()
	net.deaf = ""
	b.Failover(true)
	net.run(5 * time.Second)
	require.True(t, b.Writable())
	assert.Equal(t, KindTxn, b.Row(committed).Kind)
}

func TestASilentLearnerIsNotPromoted(t *testing.T) {
	a := founder()
	net := newBench(a, learner(t, "b", a))
	net.deaf = "b"
	net.run(5 * time.Second)
	assert.Equal(t, 1, a.Quorum())
	net.deaf = ""
	net.run(time.Second)
	assert.Equal(t, 2, a.Quorum())
}

func TestALeaderOnItsWayOutLeavesTheLastVoter(t *testing.T) {
	a := founder()
	b := voter(t, "b", a)
	a.Expel("b")
	replicate(a, b)
	b.Campaign()
	deliver(b, a)
	deliver(a, b)
	require.True(t, b.Promote())
	ask(t, a, b)
	settle(b, a)
	require.False(t, b.Table.Has("b"), "it has confirmed its own removal")

	net := newBench(a, b)
	net.drivers[1].RecallMembership()
	assert.False(t, net.drivers[1].Expel("a"))
	net.run(time.Second)
	assert.True(t, a.Writable())
	assert.True(t, net.drivers[1].Removed(), "it leaves, once it has handed over")
}

func TestARemovedLeaderFindsOutThatItIsDeposed(t *testing.T) {
	net, a, b, _ := threeVoters(t)
	net.deaf = "a"
	b.Failover(true)
	net.run(3 * time.Second)
	require.True(t, b.Expel("a"))
	net.run(time.Second)
	net.deaf = ""
	net.run(time.Second)
	assert.Equal(t, Follower, a.Office)
	assert.True(t, b.Writable())
}

func TestARemovalThatComesInASnapshotHolds(t *testing.T) {
	net, a, _, c := threeVoters(t)
	net.deaf = "c"
	a.Write(nil)
	net.run(3 * time.Second)
	require.True(t, a.Compact(a.Commit))
	net.deaf = ""
	for deadline := net.now + 5*time.Second; !c.Stale; net.run(10 * time.Millisecond) {
		require.Less(t, net.now, deadline)
	}
	net.deaf = "c"
	require.True(t, a.Expel("c"))
	net.run(time.Second)
	net.deaf = ""
	net.run(5 * time.Second)
	require.Equal(t, a.Commit, c.Base, "it has fetched")
	assert.True(t, c.Removed())
	assert.False(t, a.Log.Listed().Has("c"))
}

func TestAHintFromBeforeItsRegistrationRemovesNobody(t *testing.T) {
	net, _, b, _ := threeVoters(t)
	b.Deliver(net.now, &Message{Type: HintUnlisted, From: "a", To: "b", Term: 1, Index: 1})
	assert.False(t, b.Removed())
}
