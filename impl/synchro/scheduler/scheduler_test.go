package scheduler

import (
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tidemark-project/tidemark/impl/platform/machine"
	"github.com/tidemark-project/tidemark/impl/synchro/internal/replicatest"
	"github.com/tidemark-project/tidemark/impl/synchro/replica"
)

// network runs schedulers with no loss or delay, in steps of 10 ms.
type network struct {
	t          *testing.T
	clock      machine.Clock
	schedulers []*Scheduler
	isolated   string // the node that neither sends nor receives
}

func newNetwork(t *testing.T, replicas ...*replica.Replica) *network {
	net := &network{t: t}
	for _, r := range replicas {
		net.schedulers = append(net.schedulers, New(r, DefaultConfig(), &net.clock))
	}
	return net
}

func (net *network) run(span time.Duration) {
	for end := net.clock.Elapsed + span; net.clock.Elapsed < end; net.clock.Elapsed += 10 * time.Millisecond {
		for _, s := range net.schedulers {
			require.NoError(net.t, s.Tick())
			for _, msg := range s.TakeEffects().Messages {
				to := slices.IndexFunc(net.schedulers, func(s *Scheduler) bool { return s.ID() == msg.To })
				if to >= 0 && msg.To != net.isolated && msg.From != net.isolated {
					require.NoError(net.t, net.schedulers[to].Deliver(msg.From, &msg))
				}
			}
		}
	}
}

func threeVoters(t *testing.T) (net *network, a, b, c *Scheduler) {
	t.Helper()
	leader := replicatest.Founder(t)
	second := replicatest.Voter(t, "b", leader)
	net = newNetwork(t, leader, second, replicatest.Voter(t, "c", leader, second))
	return net, net.schedulers[0], net.schedulers[1], net.schedulers[2]
}

func TestNobodyCampaignsUnasked(t *testing.T) {
	net, a, b, c := threeVoters(t)
	require.NoError(t, a.Crash())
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
			require.NoError(t, a.Write(nil))
		}
		net.run(10 * time.Millisecond)
	}
	assert.True(t, b.Writable())
	assert.EqualValues(t, 2, b.Term)
}

func TestANodeThatIsCutOffDeposesNobody(t *testing.T) {
	net, a, b, _ := threeVoters(t)
	net.isolated = "b"
	b.Failover(true)
	net.run(10 * time.Second)
	b.Failover(false)
	net.isolated = ""
	net.run(time.Second)
	assert.True(t, a.Writable())
	assert.Equal(t, "a", b.Leader())
}

func TestAVoterThatIsBehindLeadsAfterOneThatIsNot(t *testing.T) {
	net, a, b, _ := threeVoters(t)
	net.isolated = "b"
	require.NoError(t, a.Write(nil))
	net.run(time.Second)
	committed := a.Commit
	require.NoError(t, a.Crash())
	net.isolated = ""
	b.Failover(true)
	net.run(5 * time.Second)
	require.True(t, b.Writable())
	assert.Equal(t, replica.KindTxn, b.Row(committed).Kind)
}

func TestASilentLearnerIsNotPromoted(t *testing.T) {
	a := replicatest.Founder(t)
	net := newNetwork(t, a, replicatest.Learner(t, "b", a))
	net.isolated = "b"
	net.run(5 * time.Second)
	assert.Equal(t, 1, a.Quorum())
	net.isolated = ""
	net.run(time.Second)
	assert.Equal(t, 2, a.Quorum())
}

func TestALeaderOnItsWayOutLeavesTheLastVoter(t *testing.T) {
	a := replicatest.Founder(t)
	b := replicatest.Voter(t, "b", a)
	require.NoError(t, a.Expel("b"))
	replicatest.Replicate(t, a, b)
	require.NoError(t, b.Campaign())
	replicatest.Deliver(b, a)
	replicatest.Deliver(a, b)
	require.NoError(t, b.Promote())
	replicatest.Ask(t, a, b)
	replicatest.Commit(t, b, a)
	require.False(t, b.Configuration.Has("b"), "it has confirmed its own removal")

	net := newNetwork(t, a, b)
	require.ErrorIs(t, net.schedulers[1].Expel("a"), machine.ErrNotEnabled)
	net.run(time.Second)
	assert.True(t, a.Writable())
	assert.Equal(t, replica.StandingRemoved, b.Standing, "it leaves, once it has handed over")
}

func TestARemovedLeaderFindsOutThatItIsDeposed(t *testing.T) {
	net, a, b, _ := threeVoters(t)
	net.isolated = "a"
	b.Failover(true)
	net.run(3 * time.Second)
	require.NoError(t, b.Expel("a"))
	net.run(time.Second)
	net.isolated = ""
	net.run(time.Second)
	assert.Equal(t, replica.Follower, a.Role)
	assert.True(t, b.Writable())
}

func TestARemovalThatComesInASnapshotHolds(t *testing.T) {
	net, a, _, c := threeVoters(t)
	net.isolated = "c"
	require.NoError(t, a.Write(nil))
	net.run(3 * time.Second)
	require.NoError(t, a.Compact(a.Commit))
	net.isolated = ""
	for deadline := net.clock.Elapsed + 5*time.Second; !c.Stale; net.run(10 * time.Millisecond) {
		require.Less(t, net.clock.Elapsed, deadline)
	}
	net.isolated = "c"
	require.NoError(t, a.Expel("c"))
	net.run(time.Second)
	net.isolated = ""
	net.run(5 * time.Second)
	require.Equal(t, a.Commit, c.Base, "it has fetched")
	assert.Equal(t, replica.StandingRemoved, c.Standing)
	assert.False(t, a.Lists("c"))
}

func TestANoticeFromBeforeItsRegistrationRemovesNobody(t *testing.T) {
	_, _, b, _ := threeVoters(t)
	require.NoError(t, b.Deliver("a", &replica.Message{Type: replica.MsgUnlisted, From: "a", To: "b", Term: 1, Index: 1}))
	assert.Equal(t, replica.StandingMember, b.Standing)
}

func TestWorkFollowsUpOnAMessageAndFiresNoTimerByItself(t *testing.T) {
	net, a, b, _ := threeVoters(t)
	net.run(time.Second)
	work := func(s *Scheduler) []replica.Message {
		for more := true; more; {
			var err error
			more, err = s.Work()
			require.NoError(t, err)
		}
		return s.TakeEffects().Messages
	}
	work(a)
	net.clock.Elapsed += time.Second
	assert.Empty(t, work(a), "heartbeats are due, but only a Tick sends them")

	require.NoError(t, a.Write(nil))
	written := a.End()
	for _, msg := range work(a) {
		if msg.To == "b" {
			require.NoError(t, b.Deliver("a", &msg))
		}
	}
	acks := work(b)
	for _, ack := range acks {
		require.NoError(t, a.Deliver("c", &ack))
	}
	work(a)
	assert.Less(t, a.Commit, written, "they name another sender")
	for _, ack := range acks {
		require.NoError(t, a.Deliver("b", &ack))
	}
	work(a)
	assert.Equal(t, written, a.Commit)
}
