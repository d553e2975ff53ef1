package convergence

import (
	"errors"
	"slices"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tidemark-project/tidemark/check"
	"github.com/tidemark-project/tidemark/internal/catalogue"
	"github.com/tidemark-project/tidemark/tla"
)

func load(t *testing.T, name string) *check.Model {
	m, err := catalogue.Load(tla.Files, name)
	require.NoError(t, err)
	return m.Model
}

// passingModels returns the quick models of Convergence that violate nothing.
func passingModels(t *testing.T) []*catalogue.Model {
	models, err := catalogue.Models(tla.Files, catalogue.Quick)
	require.NoError(t, err)
	return slices.DeleteFunc(models, func(m *catalogue.Model) bool {
		return !m.OfConvergence() || m.Expect.Verdict != catalogue.OK
	})
}

func TestCodeFollowsEveryTransitionOfTheQuickModels(t *testing.T) {
	var (
		mu          sync.Mutex
		reached     = check.Coverage{}
		transitions int64
	)
	t.Run("model", func(t *testing.T) {
		for _, m := range passingModels(t) {
			t.Run(m.Name, func(t *testing.T) {
				t.Parallel()
				result, err := Drive(t.Context(), load(t, m.Name), m.Off)
				require.NoError(t, err)
				assert.Zero(t, result.Avoided, "an action and its arguments decide the next state")
				t.Logf("%d transitions in %d runs", result.Transitions, result.Runs)
				mu.Lock()
				defer mu.Unlock()
				for action, count := range result.Actions {
					reached[action] += count
				}
				transitions += result.Transitions
			})
		}
	})
	t.Logf("%d transitions", transitions)
	actions, err := check.NewTraceChecker(tla.Files).Actions("Convergence")
	require.NoError(t, err)
	for _, action := range actions {
		assert.Positive(t, reached[action], "no model takes %s", action)
	}
}

func TestDriveCatchesCodeThatDiffersFromTheModel(t *testing.T) {
	for _, c := range []struct {
		model string
		off   []string
		want  string
	}{
		{"own-writes", []string{"refold"}, "replica.b.frontier"},
		{"queued-write", []string{"drain"}, "net"},
		{"without-hold", nil, "the code does not take this step"},
	} {
		t.Run(c.model, func(t *testing.T) {
			_, err := Drive(t.Context(), load(t, c.model), c.off)
			var failure *check.Failure
			require.ErrorAs(t, err, &failure)
			assert.Contains(t, failure.Summary(), c.want)
			assert.Equal(t, "Write", failure.Steps[0].Action, "it says how to get there")
		})
	}
}

// watcher is a program with no state, which passes each step to a function.
type watcher func(check.Step) error

func (w watcher) Step(step check.Step) error { return w(step) }

func (watcher) State() any { return nil }

func stopAt(action string) watcher {
	return func(step check.Step) error {
		if step.Action == action {
			return errors.New("stopped")
		}
		return nil
	}
}

func TestTheDiskIsCompared(t *testing.T) {
	m := load(t, "missing-table")
	_, err := m.Drive(t.Context(), func(check.Value) (check.Program, error) { return stopAt("CheckpointDone"), nil }, check.Options{})
	var found *check.Failure
	require.ErrorAs(t, err, &found)
	run := found.Run
	last := &run.Steps[len(run.Steps)-1]
	last.To = last.To.With(check.Set[int]{7}, "disk", last.Args[0], "saved", "cells")

	spec, err := NewSpec(m)
	require.NoError(t, err)
	err = m.Replay(run, func(initial check.Value) (check.Program, error) { return spec.Start(initial, nil) })
	assert.ErrorContains(t, err, "disk."+last.Args[0].Text()+".saved.cells")
}

func TestOtherSpecificationsAreRefused(t *testing.T) {
	_, err := NewSpec(load(t, "synchro-writes-grow"))
	assert.ErrorContains(t, err, "not a model of Convergence")
}
