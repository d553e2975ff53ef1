package designs

import (
	"io/fs"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tidemark-project/tidemark/check"
	"github.com/tidemark-project/tidemark/impl/synchro/sim"
	"github.com/tidemark-project/tidemark/internal/catalogue"
	"github.com/tidemark-project/tidemark/tla"
)

func TestEveryQuickCounterexampleReplaysOnTheCode(t *testing.T) {
	models, err := catalogue.Models(tla.Files, catalogue.Quick)
	require.NoError(t, err)
	x, replayed := New(tla.Files, check.Embedded), 0
	for _, m := range models {
		if m.Module == "MCSynchro" && m.Expect.Verdict == catalogue.Violated {
			c, err := x.Case(t.Context(), m.Name, "")
			require.NoError(t, err)
			assert.Equal(t, m.Expect.Property, c.Violated, m.Name)
			assert.True(t, c.Reproduced, "%s: %s", m.Name, c.Detail)
			replayed++
		}
	}
	assert.Greater(t, replayed, 10)
}

func TestTheFaultsThatTheProposalDescribes(t *testing.T) {
	x := New(tla.Files, check.Embedded)
	details := func(variant string, column int) (all []string) {
		cell, err := x.Cell(t.Context(), variant, Properties[column])
		require.NoError(t, err)
		require.Equal(t, catalogue.Violated, cell.Verdict)
		require.True(t, cell.Held(), "%+v", cell)
		for _, c := range cell.Cases {
			all = append(all, c.Detail)
		}
		return all
	}
	assert.Contains(t, details("join", 0)[2], "the start-up of c is pending", "the deadlock, in a rebootstrap")
	assert.Equal(t, []string{
		"row 5 needs a quorum of 2, and only [a] can acknowledge it",
		"row 9 needs a quorum of 3, and only [a b] can acknowledge it",
	}, details("join", 1), "the two stalls")
	for variant, want := range map[string]string{
		"join":               "ER_SYNC_QUORUM_TIMEOUT",
		"memory-checkpoint":  "ER_SYNC_QUORUM_TIMEOUT",
		"drain":              "ER_SYNC_LIMBO_DRAIN_TIMEOUT",
		"catchup-forever":    "never returns",
		"catchup-error":      "ER_TIMEOUT",
		"catchup-background": "without an id",
	} {
		assert.Contains(t, details(variant, 3)[0], want, variant)
	}
}

func edited(t *testing.T, name string, oldAndNew ...string) fs.FS {
	t.Helper()
	specs := fstest.MapFS{}
	require.NoError(t, fs.WalkDir(tla.Files, ".", func(path string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			specs[path] = &fstest.MapFile{}
			specs[path].Data, err = fs.ReadFile(tla.Files, path)
		}
		return err
	}))
	specs[name].Data = []byte(strings.NewReplacer(oldAndNew...).Replace(string(specs[name].Data)))
	return specs
}

func TestAFaultOfTheModelAloneDoesNotReproduce(t *testing.T) {
	for want, specs := range map[string]fs.FS{
		"does not follow Request": edited(t, "synchro/SynchroPolicy.tla", `HasLearners   == Variant = "learner"`, `HasLearners   == FALSE`, `Variant = "join" \/ Drains`, `TRUE \/ Drains`),
		"shows no sign":           edited(t, "synchro/models/MCSynchro.tla", `x.do \in {"Relay", "Confirm"}`, `x.do \in {"Confirm"}`),
	} {
		c, err := New(specs, check.Embedded).Case(t.Context(), "synchro-writes-grow", sim.Ours)
		require.NoError(t, err)
		assert.Equal(t, catalogue.Violated, c.Verdict)
		assert.False(t, c.Reproduced)
		assert.Contains(t, c.Detail, want)
	}
}

func TestOurDesignMayViolateNothing(t *testing.T) {
	assert.False(t, (&Cell{Variant: sim.Ours, Verdict: catalogue.Violated, Reproduced: true}).Held())
	assert.False(t, (&Cell{Variant: "join", Verdict: catalogue.Violated}).Held())
}

func TestTheModelAndTheCodeHaveTheSameVariantsAndGuards(t *testing.T) {
	m, err := catalogue.Load(tla.Files, "synchro-writes-grow")
	require.NoError(t, err)
	for definition, names := range map[string][]string{"Variants": sim.Variants(), "Guards": sim.Guards()} {
		set, err := m.Eval(definition)
		require.NoError(t, err)
		var inModel []string
		require.NoError(t, set.Decode(&inModel))
		assert.ElementsMatch(t, inModel, names)
	}
}
