package catalogue

import (
	"io/fs"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tidemark-project/tidemark/check"
	"github.com/tidemark-project/tidemark/internal/catalogue/cataloguetest"
	"github.com/tidemark-project/tidemark/tla"
)

func TestEveryModelOfConvergenceChecksItsTypesStepsAndRefinement(t *testing.T) {
	entries, err := Entries(tla.Files, "")
	require.NoError(t, err)
	for _, entry := range entries {
		if !entry.OfConvergence() {
			continue
		}
		_, file := entry.Files(tla.Files)
		config, err := fs.ReadFile(tla.Files, file)
		require.NoError(t, err)
		assert.Contains(t, string(config), "\nINVARIANT TypeOK\nPROPERTY StepsOfNext\n", file)
		assert.Contains(t, string(config), " RefinesAbstract\n", file)
		if entry.Tier == Free {
			assert.Contains(t, string(config), "\nPROPERTIES OriginsAreNew DisksAreOwn ", file)
		}
	}
}

func TestTypesAndStepsCanFail(t *testing.T) {
	for name, c := range map[string]struct{ file, old, replacement, property string }{
		"a counter leaves its range": {
			"Rebootstrap.tla", "[me EXCEPT !.peer[p].strikes = 1]", "[me EXCEPT !.peer[p].strikes = 2]", "TypeOK"},
		"a message lacks a field": {
			"Rebootstrap.tla", `[type |-> "fetch", from |-> r, to |-> p]`, `[type |-> "fetch", from |-> r]`, "TypeOK"},
		"the model takes a step of its own": {
			"models/MCFree.tla", `\/ Resume(r) /\ Gratis`,
			`\/ Become(r, [replica[r] EXCEPT !.clock = @ + 1]) /\ UNCHANGED <<disk, net, ghost>> /\ Gratis`, "StepsOfNext"},
		"Next leaves an action out": {"Convergence.tla", ` \/ Settle(r, p)`, "", "StepsOfNext"},
	} {
		t.Run(name, func(t *testing.T) {
			m, err := Load(cataloguetest.Edited(t, "convergence/"+c.file, c.old, c.replacement), "free-snapshots")
			require.NoError(t, err)
			result, err := m.Run(t.Context(), check.Options{Steps: 10_000, Depth: m.Depth})
			require.NoError(t, err)
			assert.Equal(t, Outcome{Violated, c.property}, result.Outcome)
		})
	}
}

func TestEachUnscheduledModelFailsWithItsGuardOff(t *testing.T) {
	for name, guard := range map[string]string{
		"unscheduled-hold": "hold", "unscheduled-witnesses": "all-witnesses", "unscheduled-door": "door",
	} {
		t.Run(name, func(t *testing.T) {
			entry, err := ReadEntry(tla.Files, name)
			require.NoError(t, err)
			entry.Off = []string{guard}
			m, err := entry.Load(tla.Files)
			require.NoError(t, err)
			// What a walk finds, the whole search finds too, and far later.
			result, err := m.Run(t.Context(), check.Options{Steps: 1_000_000, Depth: 100})
			require.NoError(t, err)
			assert.Equal(t, Violated, result.Verdict)
			assert.NotContains(t, []string{"TypeOK", "StepsOfNext"}, result.Property)
		})
	}
}
