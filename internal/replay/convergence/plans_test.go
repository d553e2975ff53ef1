package convergence

import (
	"context"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tidemark-project/tidemark/check"
	"github.com/tidemark-project/tidemark/internal/catalogue"
	"github.com/tidemark-project/tidemark/tla"
)

// A model that never gets to the moves it is about passes without checking them.
func TestEveryFreeMoveOfAQuickModelHappens(t *testing.T) {
	for _, m := range passingModels(t) {
		t.Run(m.Name, func(t *testing.T) { assert.Empty(t, movesNeverMade(t, load(t, m.Name))) })
	}
}

func TestAModelWithoutWritesIsSeenToBeVacuous(t *testing.T) {
	entry, err := catalogue.ReadEntry(tla.Files, "not-joined-yet")
	require.NoError(t, err)
	entry.Constants = map[string]string{"MaxWrites": "0"}
	m, err := entry.Load(tla.Files)
	require.NoError(t, err)
	never := movesNeverMade(t, m.Model)
	assert.Contains(t, never, `<<"Compact", "a", {"b"}>>`)
}

// movesNeverMade searches until it has seen every move of Plan.free after the script.
func movesNeverMade(t *testing.T, m *check.Model) (never []string) {
	plan, err := m.Eval("Plan")
	require.NoError(t, err)
	missing := plan.Get("free").Elems()
	require.NotEmpty(t, missing)

	ctx, stop := context.WithCancel(t.Context())
	defer stop()
	crossOff := watcher(func(step check.Step) error {
		if step.To.Get("line").Int() != 0 {
			return nil
		}
		missing = slices.DeleteFunc(missing, func(move check.Value) bool {
			made, err := step.Eval("Step", move)
			require.NoError(t, err)
			return made.Bool()
		})
		if len(missing) == 0 {
			stop()
		}
		return nil
	})
	if _, err := m.Drive(ctx, func(check.Value) (check.Program, error) { return crossOff, nil }, check.Options{}); len(missing) > 0 {
		require.NoError(t, err)
	}
	for _, move := range missing {
		never = append(never, move.String())
	}
	return never
}
