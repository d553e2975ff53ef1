package fuzz_test

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/tidemark-project/tidemark/check"
	"github.com/tidemark-project/tidemark/fuzz/internal/reach"
	"github.com/tidemark-project/tidemark/impl/platform/machine"
	"github.com/tidemark-project/tidemark/impl/synchro/replica"
	"github.com/tidemark-project/tidemark/impl/synchro/scheduler"
	"github.com/tidemark-project/tidemark/impl/synchro/sim"
	"github.com/tidemark-project/tidemark/internal/bounded"
	"github.com/tidemark-project/tidemark/tla"
)

// notOurs are the actions of tla/synchro/Synchro.tla that never appear in a trace of the learner design.
var notOurs = []string{
	"Lose", "Wipe", "Rollback", "OnJoin", "Drain", "LimboTimeout", "CheckpointTimeout", "CatchUp", "CatchUpTimeout",
	"OnFork",
}

// FuzzSynchro lets the bytes choose the faults and the schedule of up to five
// nodes that join one leader, and checks every step against tla/synchro/Synchro.tla.
func FuzzSynchro(f *testing.F) {
	addChoices(f, 8)
	checker := check.NewTraceChecker(tla.Files)
	actions, err := checker.Actions("Synchro")
	require.NoError(f, err)
	reached := reach.Expect(slices.DeleteFunc(slices.Clone(actions), func(a string) bool { return slices.Contains(notOurs, a) }))

	f.Fuzz(func(t *testing.T, data []byte) {
		outcome, err := sim.RunWith("input", choicesOf(data), sim.Options{Events: 40})
		require.NoError(t, err)
		require.Empty(t, outcome.Property, outcome.Detail)
		result, err := checker.Check(t.Context(), check.TraceOptions{}, outcome.Trace)
		require.NoError(t, err)
		require.NoError(t, reached.Note(result.Actions))
	})
}

func TestShortSynchroInputsFindAMissingGuard(t *testing.T) {
	options := sim.Options{Design: sim.Design{Off: []string{"voter-votes"}}, Events: 40, NoTrace: true}
	for input := range 256 {
		outcome, err := sim.RunWith("input", choicesOf([]byte{byte(input)}), options)
		require.NoError(t, err)
		if outcome.Property == "NoCommitLost" {
			return
		}
	}
	t.Fatal("no input of one byte loses a commit")
}

// FuzzSynchroCodec decodes messages and updates. What decodes must survive a
// round trip, and must not make a leader, a follower or a recovery panic.
func FuzzSynchroCodec(f *testing.F) {
	rows := []replica.Row{
		{Kind: replica.KindTxn, Term: 1, Data: []byte("x")},
		{Kind: replica.KindMember, Term: 1, Member: replica.Member{ID: "b", Suffrage: replica.Voter}},
		{Kind: replica.KindConfirm, Term: 1, Index: 4},
	}
	members := replica.Configuration{{ID: "a", Suffrage: replica.Voter}, {ID: "b", Suffrage: replica.Learner}}
	for _, kind := range []replica.MessageType{replica.MsgRows, replica.MsgNamed, replica.MsgCanvass, replica.HintLeader} {
		msg := replica.Message{Type: kind, From: "a", To: "b", Term: 1, Index: 2, IndexTerm: 1, Rows: rows, End: 5, Configuration: members}
		f.Add(msg.Append(nil))
	}
	update := replica.Update{Durable: replica.Durable{Term: 1, Log: replica.Log{Rows: rows, Commit: 4, Configuration: members}}, After: 2}
	f.Add(update.Append(nil))

	f.Fuzz(func(t *testing.T, data []byte) {
		leader := replica.Start(replica.Config{ID: "a"}, nil)
		require.NoError(t, leader.Found())
		follower := replica.Start(replica.Config{ID: "b"}, &leader.Durable)
		require.NoError(t, follower.Connect("a"))
		require.NoError(t, follower.Receive(&replica.Message{Type: replica.MsgBallot, From: "a", To: "b", Term: 1, Listed: true}))
		require.NoError(t, follower.Request())

		var msg *replica.Message
		var err error
		bounded.Memory(t, len(data), func() { msg, err = replica.DecodeMessage(data) })
		if err == nil {
			again, err := replica.DecodeMessage(msg.Append(nil))
			require.NoError(t, err)
			require.Equal(t, msg, again)
			for _, m := range []*replica.Replica{leader, follower} {
				s := scheduler.New(m, scheduler.DefaultConfig(), &machine.Clock{})
				require.NoError(t, s.Deliver(msg.From, msg))
				require.NoError(t, s.Tick())
				require.LessOrEqual(t, m.Commit, m.End())
			}
		}
		var u replica.Update
		bounded.Memory(t, len(data), func() { u, err = replica.DecodeUpdate(data) })
		if err == nil {
			again, err := replica.DecodeUpdate(u.Append(nil))
			require.NoError(t, err)
			require.Equal(t, u, again)
			if leader.Apply(u) == nil {
				require.LessOrEqual(t, leader.Commit, leader.End())
			}
		}
	})
}
