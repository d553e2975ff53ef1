package convergence

import (
	"cmp"
	"errors"
	"path/filepath"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tidemark-project/tidemark/internal/testcluster"
	"github.com/tidemark-project/tidemark/linearizability"
)

// campaign fails at the first history that does not pass.
func campaign(t *testing.T, options Options) (tally Tally) {
	require.NoError(t, Run(t.Context(), options, func(outcome Outcome) error {
		tally.Add(outcome)
		if outcome.Verdict == linearizability.OK {
			return nil
		}
		text, err := outcome.Explain(t.Context(), "")
		return errors.Join(errors.New(text), err)
	}))
	t.Logf("%+v", tally)
	assert.GreaterOrEqual(t, tally.Overlapping, tally.Histories)
	for name, count := range map[string]int{
		"partition": tally.Partitions, "restart": tally.Restarts, "wipe": tally.Wipes, "install": tally.Installs, "black box": tally.BlackBoxes,
	} {
		assert.Positive(t, count, "there was no %s", name)
	}
	return tally
}

func TestPorcupineOnTheLibrary(t *testing.T) {
	assert.Equal(t, 24, campaign(t, Options{Seed: 1, Runs: 24}).Histories)
}

func TestHistoriesOfProcesses(t *testing.T) {
	binary, err := testcluster.Build(t.Context(), t.TempDir())
	require.NoError(t, err)
	assert.Equal(t, 12, campaign(t, Options{Seed: 1, Runs: 12, Binary: binary}).BlackBoxes)

	t.Run("sessions", func(t *testing.T) {
		tally := campaign(t, Options{Seed: 1, Runs: 12, Binary: binary, Sessions: true})
		assert.Greater(t, tally.Hops, 100)
		assert.Positive(t, tally.Behind)
	})
	t.Run("sessions without their tokens", func(t *testing.T) {
		noticed := errors.New("noticed")
		err := Run(t.Context(), Options{Seed: 1, Runs: 12, Binary: binary, Sessions: true, DropTokens: true}, func(o Outcome) error {
			if o.Verdict != linearizability.Violated {
				return nil
			}
			assert.Empty(t, o.Failure)
			for i := range o.History {
				o.History[i].Session = ""
			}
			report, err := linearizability.Check(t.Context(), o.History)
			assert.Equal(t, linearizability.OK, report.Verdict, "only the sessions' promise is broken")
			return cmp.Or(err, noticed)
		})
		require.ErrorIs(t, err, noticed)
	})
}

// A check of real histories is worth something only if a small change to one fails it.
func TestDamagedRealHistoryIsRejected(t *testing.T) {
	var recorded Outcome
	require.NoError(t, Run(t.Context(), Options{Seed: 3, Runs: 1}, func(o Outcome) error { recorded = o; return nil }))
	require.Equal(t, linearizability.OK, recorded.Verdict)

	for _, damage := range []struct {
		check string
		apply func(op linearizability.Op) []linearizability.Op // nil leaves the line alone
	}{
		{linearizability.CheckReplicas, func(op linearizability.Op) []linearizability.Op {
			if op.Count == nil {
				return nil
			}
			op.Count = new(*op.Count + 1)
			return []linearizability.Op{op}
		}},
		{linearizability.CheckOrder, func(op linearizability.Op) []linearizability.Op {
			if op.Kind != linearizability.Apply {
				return nil
			}
			return []linearizability.Op{op, op}
		}},
		{linearizability.CheckConvergence, func(op linearizability.Op) []linearizability.Op {
			if !op.Final || op.Elements == nil {
				return nil
			}
			op.Elements = append(slices.Clone(op.Elements), "ghost")
			return []linearizability.Op{op}
		}},
	} {
		at := slices.IndexFunc(recorded.History, func(op linearizability.Op) bool { return damage.apply(op) != nil })
		damaged := Outcome{History: slices.Replace(slices.Clone(recorded.History), at, at+1, damage.apply(recorded.History[at])...)}
		damaged.judge(t.Context(), false, nil)
		require.Equal(t, linearizability.Violated, damaged.Verdict, damage.check)

		dir := t.TempDir()
		text, err := damaged.Explain(t.Context(), dir)
		require.NoError(t, err)
		assert.Contains(t, text, ": "+damage.check+": ")
		kept, err := filepath.Glob(filepath.Join(dir, "*", "history.*"))
		require.NoError(t, err)
		assert.Len(t, kept, 2)
	}
}
