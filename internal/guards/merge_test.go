package guards

import (
	"flag"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tidemark-project/tidemark/check"
	"github.com/tidemark-project/tidemark/impl/trace"
	"github.com/tidemark-project/tidemark/internal/catalogue"
	"github.com/tidemark-project/tidemark/internal/simcheck"
	"github.com/tidemark-project/tidemark/tla"
)

// These tests answer whether the merge alone suffices (rule B13). "make merge-alone" runs them in full.
var thorough = flag.Bool("thorough", false, "check the merge alone on the large models too")

const replaceInstall = "replace-install"

// mergeAlone returns the switch of the replacing install, and the guards that go with it.
func mergeAlone(t *testing.T) []string {
	entry, err := catalogue.ReadEntry(tla.Files, "merge-alone")
	require.NoError(t, err)
	require.Contains(t, entry.Off, replaceInstall)
	return entry.Off
}

func TestTheMergeAloneIsSafeAndConverges(t *testing.T) {
	models, steps, seeds := []string{"mutual-refusal", "damaged-source", "free-snapshots"}, int64(3000), uint64(15)
	if *thorough {
		steps, seeds = 100_000, 500
		models = append(models, "merge-alone", "crashed-install", "snapshot-chain", "lost-cells", "repair", "healing", "rebootstrap",
			"free-pair", "free-three", "free-calm-pair", "free-calm-three")
	}
	for _, name := range models {
		t.Run(name, func(t *testing.T) {
			entry, err := catalogue.ReadEntry(tla.Files, name)
			require.NoError(t, err)
			entry.Off = mergeAlone(t)
			model, err := entry.Load(tla.Files)
			require.NoError(t, err)
			opts := check.Options{Sometimes: []string{"MergeInstall"}}
			if entry.Tier == catalogue.Free {
				opts.Seed, opts.Depth, opts.Steps = 1, entry.Depth, steps
			}
			result, err := model.Check(t.Context(), opts)
			require.NoError(t, err)
			t.Logf("%d states, %d steps", result.States, result.Transitions)
		})
	}
	t.Run("simulator", func(t *testing.T) {
		runner := simcheck.Runner{Checker: check.NewTraceChecker(tla.Files), Off: mergeAlone(t)}
		merges := 0
		require.NoError(t, runner.Seeds(t.Context(), 1, seeds, func(outcome simcheck.Outcome) error {
			assert.Empty(t, outcome.Property, outcome.Detail)
			assert.Zero(t, outcome.Actions["Install"])
			merges += outcome.Actions["MergeInstall"]
			return nil
		}))
		assert.Positive(t, merges)
		t.Logf("%d runs, %d merges", seeds, merges)
	})
}

// requireOnlyItsGuardsGoWithTheReplacingInstall searches again for each counterexample that has such an
// install. Any other is still a run of the protocol, so its guard has to stay.
func requireOnlyItsGuardsGoWithTheReplacingInstall(t *testing.T, m *Matrix, rows []*Row) {
	gone := []string{replaceInstall}
	for _, row := range rows {
		if !slices.ContainsFunc(row.Trace.Segments[0].Steps, func(s trace.Step) bool { return s.Action == "Install" }) {
			continue
		}
		entry, err := catalogue.ReadEntry(tla.Files, row.Model)
		require.NoError(t, err)
		found, err := m.search(t.Context(), entry, append(entry.Off, replaceInstall))
		require.NoError(t, err)
		if found.Failure == nil {
			gone = append(gone, row.Guard)
		} else {
			assert.Equal(t, row.Property, found.Failure.Property, row.Guard)
		}
	}
	// The next test shows what else refold-tables is for.
	require.ElementsMatch(t, append(mergeAlone(t), "refold-tables"), gone)
}

// The specification lets a replica boot without a table that its log names. The Go replica never does, so
// no model of the manifest has this: the code must follow those.
func TestTheMergeAloneStillWaitsForATableAfterABoot(t *testing.T) {
	m := New(edited(t, "convergence/models/MCMoves.tla", "Recover(r, SetupOf(me),", "Recover(r, [SetupOf(me) EXCEPT !.tables = {}],"))
	entry, err := catalogue.ReadEntry(tla.Files, modelPrefix+"boot-mark")
	require.NoError(t, err)
	with, err := m.search(t.Context(), entry, mergeAlone(t))
	require.NoError(t, err)
	assert.Equal(t, catalogue.OK, with.Verdict)
	without, err := m.search(t.Context(), entry, append(mergeAlone(t), "refold-tables"))
	require.NoError(t, err)
	assert.Equal(t, "ReadsOwnWrites", without.Property)
}
