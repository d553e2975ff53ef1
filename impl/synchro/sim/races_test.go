package sim

import (
	"encoding/json"
	"io/fs"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tidemark-project/tidemark/impl/synchro/replica"
	"github.com/tidemark-project/tidemark/tla"
)

// situations says which predicates of tla/synchro/models/MCSynchroSometimes.tla hold of a replica
// that has just taken a step, and whose log was `before` until then.
func situations(c *cluster, r *replica.Replica, step replica.Step, before *replica.Log) map[string]bool {
	leads := r.Role == replica.Leader
	rival := func(h *host) bool { return h.Role == replica.Leader && !slices.Equal(h.Voters(), r.Voters()) }
	isChange := func(i uint64) bool { return r.Row(i).Kind == replica.KindMember }
	became := func(suffrage replica.Suffrage, ids []string) bool {
		return slices.ContainsFunc(ids, func(id string) bool { return r.Configuration.Member(id).Suffrage == suffrage })
	}
	writes := func() int {
		return len(slices.DeleteFunc(slices.Clone(c.history.committed), func(c commit) bool { return c.row.Kind != replica.KindTxn }))
	}
	confirms := step.Action == "Confirm"
	shared := min(before.End(), r.End())
	return map[string]bool{
		step.Action:                   true,
		"SomeWriteCommits":            confirms && writes() > 0,
		"AllWritesCommit":             confirms && writes() >= 8,
		"AllAreVoters":                len(r.Voters()) == 5,
		"VoterIsDemoted":              leads && became(replica.Learner, before.Configuration.IDs(replica.Voter)),
		"MemberIsRemoved":             leads && became(replica.NotMember, before.Configuration.IDs(replica.Voter, replica.Learner)),
		"LogIsCompacted":              leads && r.Base > before.Base,
		"LeadersCountDifferentVoters": leads && slices.ContainsFunc(c.hosts, rival),
		"LeaderIsNoVoter":             leads && !r.Configuration.IsVoter(r.ID()),
		"ElectedWithChangePending":    step.Action == "Promote" && slices.ContainsFunc(r.Limbo(), isChange),
		"RegistrationIsInTheBallot":   r.Link == replica.LinkNamed && r.Standing == replica.StandingJoiner,
		"RowIsReplaced":               shared > max(before.Base, r.Base) && before.TermAt(shared) != r.TermAt(shared),
		"MemberFetchesAgain":          before.Configuration.Has(r.ID()) && r.Base > before.Commit,
		"RegisterComesAfterRemoval": step.Action == "OnRegister" && !r.Lists(step.Recv.From) &&
			c.host(step.Recv.From).Standing != replica.StandingJoiner,
	}
}

func TestTheSimulatorReachesWhatTheWalksDo(t *testing.T) {
	missing := []string{"RegisterComesAfterRemoval"} // from the model synchro-late-message
	for _, model := range []string{"three", "five", "splits", "removals", "pair"} {
		text, err := fs.ReadFile(tla.Files, "synchro/manifest/synchro-free-"+model+".json")
		require.NoError(t, err)
		var entry struct{ Sometimes []string }
		require.NoError(t, json.Unmarshal(text, &entry))
		require.NotEmpty(t, entry.Sometimes)
		missing = append(missing, entry.Sometimes...)
	}
	seed := uint64(0)
	for ; seed < 1000 && len(missing) > 0; seed++ {
		logs := map[string]replica.Log{}
		watch := func(c *cluster, r *replica.Replica, step replica.Step) {
			reached := situations(c, r, step, new(logs[r.ID()]))
			missing = slices.DeleteFunc(missing, func(name string) bool { return reached[name] })
			logs[r.ID()] = r.Log
		}
		mustRun(t, seed, Options{NoTrace: true, watch: watch})
	}
	assert.Empty(t, missing)
	t.Logf("it took %d seeds", seed)
}
