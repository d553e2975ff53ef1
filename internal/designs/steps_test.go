package designs

import (
	"io/fs"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tidemark-project/tidemark/check"
	"github.com/tidemark-project/tidemark/internal/catalogue"
	"github.com/tidemark-project/tidemark/tla"
)

func TestEveryModelOfSynchroChecksItsTypesAndSteps(t *testing.T) {
	files, err := fs.Glob(tla.Files, "synchro/models/synchro-*.cfg")
	require.NoError(t, err)
	require.NotEmpty(t, files)
	for _, file := range files {
		config, err := fs.ReadFile(tla.Files, file)
		require.NoError(t, err)
		assert.Regexp(t, `INVARIANTS?\s+TypeOK\b`, string(config), file)
		assert.Regexp(t, `PROPERT(Y|IES)\s+StepsOfNext\b`, string(config), file)
	}
}

func TestTheChecksOfTheFreeModelsCanFail(t *testing.T) {
	for name, c := range map[string]struct{ model, file, old, replacement, property string }{
		"a message lacks a field": {
			"synchro-free-drain", "SynchroReplication.tla", ` @@ [index |-> last]`, "", "TypeOK"},
		"Next leaves an action out": {
			"synchro-free-three", "Synchro.tla", ` \/ Expel(n, p)`, "", "StepsOfNext"},
		"two changes wait at once": {
			"synchro-free-three", "SynchroNode.tla", `PendingChanges(node[n]) = {}`, "TRUE", "RefinesLearners"},
		"the short specification forbids a removal": {
			"synchro-free-three", "Learners.tla", ` \/ Expel(n, p)`, "", "RefinesLearners"},
		"the short specification enrols on an old request": {
			"learners-free", "Learners.tla", `i <= m.index`, "TRUE", "OnlyTheRemovedLeave"},
		"the short specification needs no quorum": {
			"learners-free", "Learners.tla", `IsQuorum(s, {n} \cup {p \in Node : reign[s.term].held[p] >= k})`, "TRUE", "NoCommitLost"},
	} {
		t.Run(name, func(t *testing.T) {
			model, err := catalogue.Load(edited(t, "synchro/"+c.file, c.old, c.replacement), c.model)
			require.NoError(t, err)
			result, err := model.Run(t.Context(), check.Options{Seed: 1, Steps: 100_000, Depth: model.Depth})
			require.NoError(t, err)
			assert.Equal(t, catalogue.Outcome{Verdict: catalogue.Violated, Property: c.property}, result.Outcome)
		})
	}
}
