// Package replicatest builds small Synchro clusters step by step, with no scheduler, for tests.
package replicatest

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/tidemark-project/tidemark/impl/synchro/replica"
)

// Deliver gives one replica the messages that another has sent it, and drops those sent to anyone else.
func Deliver(from, to *replica.Replica) {
	for _, msg := range from.TakeEffects().Messages {
		// Neither step is enabled for a message to a third node.
		_ = to.ObserveTerm(&msg)
		_ = to.Receive(&msg)
	}
}

// Ask has a node open a new link, read the leader's ballot and make its next request.
func Ask(t *testing.T, r, leader *replica.Replica) {
	t.Helper()
	_ = r.Disconnect() // it may have no link
	require.NoError(t, r.Connect(leader.ID()))
	Deliver(r, leader)
	Deliver(leader, r)
	require.NoError(t, r.Request())
	Deliver(r, leader)
}

// Replicate sends each follower the rows that it lacks, and brings back its acknowledgement.
func Replicate(t *testing.T, leader *replica.Replica, followers ...*replica.Replica) {
	t.Helper()
	for _, r := range followers {
		require.NoError(t, leader.Relay(r.ID(), leader.Session(r.ID()).At, leader.End()))
		Deliver(leader, r)
		Deliver(r, leader)
	}
}

// Commit replicates the leader's limbo, confirms it, and replicates the CONFIRM.
func Commit(t *testing.T, leader *replica.Replica, followers ...*replica.Replica) {
	t.Helper()
	Replicate(t, leader, followers...)
	require.NoError(t, leader.Confirm(leader.Confirmable()))
	Replicate(t, leader, followers...)
}

// Founder returns a, the leader and only member of a new cluster.
func Founder(t *testing.T) *replica.Replica {
	t.Helper()
	r := replica.Start(replica.Config{ID: "a"}, nil)
	require.NoError(t, r.Found())
	return r
}

// Fetcher returns a node that has its initial checkpoint, and is no member yet.
func Fetcher(t *testing.T, id string, leader *replica.Replica) *replica.Replica {
	t.Helper()
	r := replica.Start(replica.Config{ID: id}, nil)
	Ask(t, r, leader)
	Deliver(leader, r)
	require.NoError(t, r.Checkpoint())
	return r
}

// Learner returns a new learner. The others are the followers that get its row too.
func Learner(t *testing.T, id string, leader *replica.Replica, others ...*replica.Replica) *replica.Replica {
	t.Helper()
	r := Fetcher(t, id, leader)
	Ask(t, r, leader)
	require.NoError(t, leader.Enrol(id))
	Ask(t, r, leader)
	Commit(t, leader, append(others, r)...)
	require.Equal(t, replica.Learner, r.Configuration.Member(id).Suffrage)
	return r
}

// Voter is Learner, and then promotes the node.
func Voter(t *testing.T, id string, leader *replica.Replica, others ...*replica.Replica) *replica.Replica {
	t.Helper()
	r := Learner(t, id, leader, others...)
	require.NoError(t, leader.Admit(id, 0))
	Commit(t, leader, append(others, r)...)
	return r
}

// Restart returns a new process on a node's durable state.
func Restart(r *replica.Replica) *replica.Replica {
	return replica.Start(replica.Config{ID: r.ID()}, &r.Durable)
}
