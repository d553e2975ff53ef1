package guards

import (
	"context"
	"io/fs"
	"os"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tidemark-project/tidemark/check"
	"github.com/tidemark-project/tidemark/impl/trace"
	"github.com/tidemark-project/tidemark/internal/catalogue"
	"github.com/tidemark-project/tidemark/tla"
)

func TestEveryGuardDoesTheSameInModelAndCode(t *testing.T) {
	m := New(tla.Files)
	rows, err := m.Rows(t.Context(), Names(), nil)
	require.NoError(t, err)
	require.Len(t, rows, len(Names()))
	t.Run("the merge alone", func(t *testing.T) { requireOnlyItsGuardsGoWithTheReplacingInstall(t, m, rows) })
	report, err := os.ReadFile("../../papers/report.md")
	require.NoError(t, err)
	published := ReadHarms(string(report))
	allOn := check.NewTraceChecker(tla.Files)
	for _, row := range rows {
		t.Run(row.Guard, func(t *testing.T) {
			require.True(t, row.Holds(), row.Problems)
			entry, err := catalogue.ReadEntry(tla.Files, row.Model)
			require.NoError(t, err)
			assert.Equal(t, entry.Expect.Property, row.Property)
			assert.Equal(t, published[row.Guard], row.Harm, `the report is out of date: run "make docs"`)
			assert.NotZero(t, row.Defence.Step, "the guard makes a difference to some step")
			assert.Equal(t, len(row.AlsoOff) > 0, row.Overlap != nil)

			checked, err := allOn.Check(t.Context(), check.TraceOptions{Off: row.AlsoOff, KeepGoing: true}, row.Trace)
			require.ErrorAs(t, err, new(*check.Failure))
			assert.NotNil(t, checked.Refusal, "with the guard on, the specification forbids a step of the counterexample")
		})
	}
}

func TestSpecificationCodeAndManifestListTheSameGuards(t *testing.T) {
	m, err := catalogue.Load(tla.Files, modelPrefix+"hold")
	require.NoError(t, err)
	set, err := m.Eval("Guards")
	require.NoError(t, err)
	var specified []string
	require.NoError(t, set.Decode(&specified))
	assert.ElementsMatch(t, append(Names(), replaceInstall), specified)

	models, err := catalogue.Names(tla.Files)
	require.NoError(t, err)
	var modelled []string
	for _, name := range models {
		if guard, found := strings.CutPrefix(name, modelPrefix); found {
			modelled = append(modelled, guard)
		}
	}
	assert.ElementsMatch(t, Names(), modelled)
}

func TestWithoutTheHoldARemoveTakesAnElementThatItNeverSaw(t *testing.T) {
	rows, err := New(tla.Files).Rows(t.Context(), []string{"hold"}, nil)
	require.NoError(t, err)
	assert.Contains(t, rows[0].Symptom, "reads [], and the writes that it has applied make [1]")
	assert.Equal(t, "Fold", rows[0].Defence.Action)
	assert.True(t, rows[0].Defence.Refused)
}

func TestPinSavesPagesEvenWithWholeTreeOn(t *testing.T) {
	rows, err := New(tla.Files).Rows(t.Context(), []string{"pin"}, nil)
	require.NoError(t, err)
	assert.Greater(t, rows[0].Overlap.Without.PagesPulled, rows[0].Overlap.With.PagesPulled)
}

func edited(t *testing.T, file, old, replacement string) fs.FS {
	text, err := fs.ReadFile(tla.Files, file)
	require.NoError(t, err)
	require.Contains(t, string(text), old)
	return overlay{under: tla.Files, over: fstest.MapFS{file: {Data: []byte(strings.Replace(string(text), old, replacement, 1))}}}
}

func TestTheMatrixCanFail(t *testing.T) {
	for name, c := range map[string]struct{ guard, file, old, replacement, problem string }{
		"bounds too small": {
			"hold", "models/wrong-removal.cfg", "MaxWrites = 3", "MaxWrites = 1", "nothing is violated with the guard off",
		},
		"a guard that guards nothing": {
			"cap", "WitnessCompaction.tla", `~On("cap")`, "TRUE", "the model fails with the guard on too",
		},
		"a model that the code does not implement": {
			"no-adoption", "Rebootstrap.tla", "ELSE Highest(@, theirs)]", `ELSE Highest(@, theirs), !.seq = IF On("no-adoption") THEN @ ELSE 7]`,
			"replica.b.seq\n    model    7\n    program  0",
		},
		"a violation with no harm in the code": {
			"drain", "Rebootstrap.tla", "replica[r].owed = {}", `On("drain") \/ replica[r].queue = <<>>`, "shows no sign",
		},
		"a needless partner": {
			"table-hold", "manifest/without-table-hold.json", `"table-hold"`, `"door", "table-hold"`, "[door] need not be off",
		},
	} {
		t.Run(name, func(t *testing.T) {
			rows, err := New(edited(t, "convergence/"+c.file, c.old, c.replacement)).Rows(t.Context(), []string{c.guard}, nil)
			require.NoError(t, err)
			assert.False(t, rows[0].Holds())
			assert.Contains(t, strings.Join(rows[0].Problems, "\n"), c.problem)
		})
	}
}

func TestHarmIsMeasuredAndNotDeclared(t *testing.T) {
	harmIn := func(specs fs.FS) Harm {
		entry, err := catalogue.ReadEntry(specs, modelPrefix+"durable-write")
		require.NoError(t, err)
		harm, _, err := New(specs).worstHarm(t.Context(), entry, None, check.Options{Workers: 1})
		require.NoError(t, err)
		return harm
	}
	assert.Equal(t, LostWrite, harmIn(tla.Files))
	withoutACrash := edited(t, "convergence/models/crashed-write.cfg", "MaxFaults = 1", "MaxFaults = 0")
	assert.Equal(t, None, harmIn(withoutACrash))
}

func TestWalksNoticeAModelThatUnderstatesTheHarm(t *testing.T) {
	m := New(tla.Files)
	m.WalkSteps = 2000
	row := &Row{Guard: "durable-write", Harm: WrongRead}
	require.NoError(t, (&counterexample{Matrix: m}).challengeHarm(t.Context(), row))
	assert.Equal(t, LostWrite, row.Harm)
	assert.Contains(t, strings.Join(row.Problems, "\n"), "understates the harm")
}

func TestAScheduleIsNotHarmlessWhileTheGuardStaysOff(t *testing.T) {
	m := New(tla.Files)
	entry, err := catalogue.ReadEntry(tla.Files, modelPrefix+"refold")
	require.NoError(t, err)
	found, err := m.search(t.Context(), entry, entry.Off)
	require.NoError(t, err)
	s, err := m.newCounterexample(entry, found)
	require.NoError(t, err)

	row := &Row{Guard: "refold", AlsoOff: entry.Off}
	require.NoError(t, s.defend(t.Context(), row))
	assert.False(t, row.Harmless)
	assert.Contains(t, row.Problems[0], "ReadsOwnWrites is violated")
}

func TestCounterexampleIsTheSameEveryTime(t *testing.T) {
	replayed := func() trace.File {
		rows, err := New(tla.Files).Rows(t.Context(), []string{"source-check"}, nil)
		require.NoError(t, err)
		require.True(t, rows[0].Reproduced, rows[0].Problems)
		return rows[0].Trace
	}
	first := replayed()
	assert.Equal(t, first, replayed())
	assert.Equal(t, []string{"source-check"}, first.Segments[0].Header.Off)
	assert.True(t, slices.ContainsFunc(first.Segments[0].Steps, func(s trace.Step) bool { return s.Action == "Install" }))
}

func TestAnEndedContextGivesNoRows(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	_, err := New(tla.Files).Rows(ctx, []string{"door"}, nil)
	assert.ErrorIs(t, err, context.Canceled)
}
