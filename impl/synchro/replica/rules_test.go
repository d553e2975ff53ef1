package replica

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tidemark-project/tidemark/internal/seeded"
)

func TestMain(m *testing.M) { seeded.Main(m) }

// deliver hands one machine's messages for another over, and drops its others.
func deliver(from, to *Machine) {
	for _, msg := range from.Outbox() {
		to.ObserveTerm(&msg)
		to.Receive(&msg)
	}
}

// ask has a replica read the leader's ballot and make its next request.
func ask(t *testing.T, replica, leader *Machine) {
	t.Helper()
	replica.Disconnect()
	require.True(t, replica.Connect(leader.ID()))
	deliver(replica, leader)
	deliver(leader, replica)
	require.True(t, replica.Request())
	deliver(replica, leader)
}

func replicate(leader *Machine, replicas ...*Machine) {
	for _, r := range replicas {
		leader.Relay(r.ID(), leader.Session(r.ID()).At, leader.End())
		deliver(leader, r)
		deliver(r, leader)
	}
}

func settle(leader *Machine, replicas ...*Machine) {
	replicate(leader, replicas...)
	leader.Confirm(leader.Confirmable())
	replicate(leader, replicas...)
}

func founder() *Machine {
	m := Start(Config{ID: "a"}, nil)
	m.Found()
	return m
}

// fetcher returns a node that has its initial checkpoint and no id.
func fetcher(t *testing.T, id string, leader *Machine) *Machine {
	t.Helper()
	m := Start(Config{ID: id}, nil)
	ask(t, m, leader)
	deliver(leader, m)
	require.True(t, m.Checkpoint())
	return m
}

func learner(t *testing.T, id string, leader *Machine, voters ...*Machine) *Machine {
	t.Helper()
	m := fetcher(t, id, leader)
	ask(t, m, leader)
	require.True(t, leader.Enrol(id))
	ask(t, m, leader)
	settle(leader, append(voters, m)...)
	require.Equal(t, RoleLearner, m.Table.Member(id).Role)
	return m
}

func voter(t *testing.T, id string, leader *Machine, voters ...*Machine) *Machine {
	t.Helper()
	m := learner(t, id, leader, voters...)
	require.True(t, leader.Admit(id, 0))
	settle(leader, append(voters, m)...)
	return m
}

func restart(m *Machine) *Machine { return Start(Config{ID: m.ID()}, &m.Durable) }

func TestOnlyVotersAcknowledgementsCommit(t *testing.T) {
	a := founder()
	b := voter(t, "b", a)
	c := learner(t, "c", a, b)
	require.True(t, a.Write([]byte("x")))
	replicate(a, c)
	assert.False(t, a.Confirm(a.End()))
	replicate(a, b)
	assert.True(t, a.Confirm(a.End()))
}

func TestConfirmIsALaterRow(t *testing.T) {
	a := founder()
	a.Write(nil)
	first := a.End()
	a.Write(nil)
	require.True(t, a.Confirm(first))
	assert.Equal(t, Row{Kind: KindConfirm, Term: 1, Index: first}, *a.Row(first + 2))
	assert.Equal(t, []uint64{first + 1}, a.Limbo())
	assert.False(t, a.Rollback(), "a timeout decides nothing")
}

func TestANewQuorumAppliesToWhatIsQueued(t *testing.T) {
	a := founder()
	learner(t, "b", a)
	require.True(t, a.Admit("b", 0))
	promotion := a.End()
	a.Write(nil)
	assert.Equal(t, 1, a.Quorum(), "the row has yet to commit")
	require.True(t, a.Confirm(promotion))
	assert.Equal(t, 2, a.Quorum())
	assert.False(t, a.Confirm(promotion+1))
}

func TestOneMembershipChangeAtATime(t *testing.T) {
	a := founder()
	b := learner(t, "b", a)
	learner(t, "c", a, b)
	require.True(t, a.Admit("b", 0))
	assert.False(t, a.Admit("c", 10))
	assert.False(t, a.Expel("c"))
	a.Confirm(a.End())
	assert.True(t, a.Admit("c", 10))
}

func TestALearnerIsPromotedOnlyWithinTheLag(t *testing.T) {
	a := founder()
	b := learner(t, "b", a)
	a.Write(nil)
	a.Confirm(a.End())
	assert.False(t, a.Admit("b", 1))
	replicate(a, b)
	assert.True(t, a.Admit("b", 1))
}

func TestPromoteCommitsWhatItHoldsAndDropsTheRest(t *testing.T) {
	a := founder()
	b := voter(t, "b", a)
	c := voter(t, "c", a, b)
	a.Write([]byte("kept"))
	kept := a.End()
	replicate(a, b)
	a.Write([]byte("dropped"))

	require.True(t, b.Campaign())
	deliver(b, c)
	deliver(c, b)
	require.True(t, b.Promote())
	assert.False(t, b.Write(nil), "its PROMOTE has yet to commit")
	ask(t, c, b)
	replicate(b, c)
	assert.False(t, b.Confirm(kept), "that row is of an older term")

	ask(t, a, b)
	settle(b, a, c)
	assert.Equal(t, "kept", string(a.Row(kept).Data))
	assert.Equal(t, KindPromote, a.Row(kept+1).Kind)
	assert.Equal(t, kept+1, a.Commit)
}

func TestAVoteNeedsALogAsNewAndIsGivenOnce(t *testing.T) {
	a := founder()
	b := voter(t, "b", a)
	canvass := func(from string, index uint64) bool {
		msg := &Message{Type: MsgCanvass, From: from, To: "b", Term: 2, Index: index, IndexTerm: 1}
		b.ObserveTerm(msg)
		return b.Receive(msg)
	}
	assert.False(t, canvass("x", b.End()-1))
	assert.True(t, canvass("y", b.End()))
	b = restart(b)
	assert.False(t, canvass("z", b.End()))
}

func TestTheCandidateDecidesWhoseVoteCounts(t *testing.T) {
	a := founder()
	b := learner(t, "b", a)
	c := learner(t, "c", a, b)
	require.True(t, c.Campaign())
	require.True(t, c.Receive(&Message{Type: MsgVote, From: "b", To: "c", Term: c.Term}))
	assert.False(t, c.Promote(), "two learners are no majority")
}

func TestANodeThatMissedItsPromotionStillVotes(t *testing.T) {
	a := founder()
	b := learner(t, "b", a)
	a.Admit("b", 0)
	a.Confirm(a.End())
	a = restart(a)
	a.Campaign()
	require.False(t, a.Promote())
	deliver(a, b)
	deliver(b, a)
	assert.True(t, a.Promote())
}

func TestASnapshotHoldsConfirmedDataOnly(t *testing.T) {
	a := founder()
	a.Write(nil)
	b := fetcher(t, "b", a)
	assert.Equal(t, a.Commit, b.End())
	assert.False(t, b.Return(), "it has no id yet")
}

func TestASnapshotKeepsRowsThatContinueIt(t *testing.T) {
	rows := []Row{{Kind: KindTxn, Term: 1}, {Kind: KindTxn, Term: 1}, {Kind: KindTxn, Term: 1}}
	for term, end := range map[uint64]uint64{1: 3, 2: 2} {
		log := Log{Rows: rows}
		log.install(&Message{Index: 2, IndexTerm: term})
		assert.Equal(t, end, log.End())
	}
}

func TestARestartBeforeRegistrationGoesOnToRegister(t *testing.T) {
	a := founder()
	b := restart(fetcher(t, "b", a))
	ask(t, b, a)
	assert.Equal(t, LinkRegister, b.Link)
}

func TestTheBallotListsARegistrationInTheLimbo(t *testing.T) {
	a := founder()
	b := fetcher(t, "b", a)
	ask(t, b, a)
	a.Enrol("b")
	b = restart(b)
	ask(t, b, a)
	assert.Equal(t, LinkNamed, b.Link)
	settle(a, b)
	assert.True(t, b.Return())
}

func TestBothDoorsAreShutToARegisteredNode(t *testing.T) {
	a := founder()
	learner(t, "b", a)
	for request, code := range map[Type]Code{MsgRegister: ErrNotAnonymous, MsgAnonymous: ErrProtocol} {
		require.True(t, a.Receive(&Message{Type: request, From: "b", To: "a", Term: 1}))
		assert.Equal(t, code, a.Outbox()[0].Code)
	}
}

func TestASubscriberWithoutARowGoesBackToRegister(t *testing.T) {
	a := founder()
	b := fetcher(t, "b", a)
	ask(t, b, a)
	a.Enrol("b")
	b.Disconnect()
	b.Connect("a")
	deliver(b, a)
	deliver(a, b)
	a.Rows = a.Rows[:len(a.Rows)-1] // as a change of leader would
	b.Request()
	deliver(b, a)
	require.True(t, a.Evict("b"))
	deliver(a, b)
	ask(t, b, a)
	assert.Equal(t, LinkRegister, b.Link)
}

func TestAReplicaBehindTheLogFetchesAgain(t *testing.T) {
	a := founder()
	b := learner(t, "b", a)
	a.Write(nil)
	a.Confirm(a.End())
	require.True(t, a.Compact(a.Commit))
	require.True(t, a.Evict("b"))
	deliver(a, b)
	ask(t, b, a)
	deliver(a, b)
	assert.Equal(t, a.Commit, b.Commit)
	assert.Equal(t, DataDisk, b.Data)
}

func TestUpdatesThatDoNotFitAreRefused(t *testing.T) {
	d := founder().Durable
	require.ErrorContains(t, d.Apply(Update{After: 7}), "keeps rows")
	require.ErrorContains(t, d.Apply(Update{Durable: Durable{Log: Log{Commit: 9}}}), "commits row 9")
}
