package replay

import (
	"maps"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tidemark-project/tidemark/internal/catalogue"
	"github.com/tidemark-project/tidemark/internal/tla/eval"
	"github.com/tidemark-project/tidemark/internal/tla/search"
	"github.com/tidemark-project/tidemark/internal/tla/value"
	"github.com/tidemark-project/tidemark/tla"
)

func compile(t *testing.T, name string) *eval.Model {
	m, err := catalogue.Open(tla.Files, name)
	require.NoError(t, err)
	compiled, err := m.Compile()
	require.NoError(t, err)
	return compiled
}

// passingModels returns the quick models of Convergence that violate nothing.
func passingModels(t *testing.T) []*catalogue.Model {
	models, err := catalogue.Models(tla.Files, catalogue.Quick)
	require.NoError(t, err)
	return slices.DeleteFunc(models, func(m *catalogue.Model) bool {
		return strings.Contains(m.Entry.Module, "Synchro") || m.Entry.Expect.Verdict != search.OK
	})
}

func TestCodeFollowsEveryTransitionOfTheQuickModels(t *testing.T) {
	var (
		mu          sync.Mutex
		reached     = map[string]int{}
		transitions int
	)
	t.Run("model", func(t *testing.T) {
		for _, m := range passingModels(t) {
			t.Run(m.Name, func(t *testing.T) {
				t.Parallel()
				coverage, err := Cover(t.Context(), compile(t, m.Name), m.Entry.Off)
				require.NoError(t, err)
				t.Logf("%d transitions in %d runs of %d steps in all", coverage.Transitions, coverage.Runs, coverage.Steps)
				mu.Lock()
				defer mu.Unlock()
				maps.Copy(reached, coverage.Actions)
				transitions += coverage.Transitions
			})
		}
	})
	t.Logf("%d transitions", transitions)
	next, err := compile(t, "gaps").Action("Next")
	require.NoError(t, err)
	assert.ElementsMatch(t, next.Leaves(), slices.Collect(maps.Keys(reached)), "the actions of Next, and those that were followed")
}

func TestTourTakesEachEdgeOnceAsNew(t *testing.T) {
	graph, err := search.Explore(t.Context(), compile(t, "slow-disk"), search.Options{})
	require.NoError(t, err)
	type transition struct {
		from, to uint64
		action   string
	}
	identify := func(s Step) transition {
		return transition{value.Fingerprint(s.From), value.Fingerprint(s.To), s.Action.String()}
	}
	want, got := map[transition]int{}, map[transition]int{}
	for from, edges := range graph.Edges {
		for _, e := range edges {
			want[identify(Step{e.Action, graph.States[from], graph.States[e.To]})]++
		}
	}
	tour := newTour(graph)
	for path, known := tour.next(); path != nil; path, known = tour.next() {
		at := value.Fingerprint(graph.States[0])
		for i, step := range path {
			taken := identify(step)
			require.Equal(t, at, taken.from, "a path is connected")
			if at = taken.to; i < known {
				require.Positive(t, got[taken], "an earlier path has taken it")
			} else {
				got[taken]++
			}
		}
	}
	assert.Equal(t, want, got)
}

func TestCoverCatchesCodeThatDiffersFromTheModel(t *testing.T) {
	for _, c := range []struct {
		model string
		off   []string
		want  string
	}{
		{"own-writes", []string{"refold-mark"}, "replica.b.mark"},
		{"queued-write", []string{"drain"}, "net"},
		{"without-hold", nil, "the code does not take this step"},
	} {
		t.Run(c.model, func(t *testing.T) {
			_, err := Cover(t.Context(), compile(t, c.model), c.off)
			var disagreement *Disagreement
			require.ErrorAs(t, err, &disagreement)
			assert.Contains(t, disagreement.Reason, c.want)
			assert.Contains(t, err.Error(), "1. Write(", "it says how to get there")
		})
	}
}

func TestFollowComparesTheDisk(t *testing.T) {
	compiled := compile(t, "missing-table")
	graph, err := search.Explore(t.Context(), compiled, search.Options{})
	require.NoError(t, err)
	spec, err := NewSpec(compiled)
	require.NoError(t, err)
	path, _ := newTour(graph).next()
	at := slices.IndexFunc(path, func(s Step) bool { return s.Action.Name == "CheckpointDone" })

	to := slices.Clone(path[at].To)
	to[spec.disk], err = to[spec.disk].SetAt([]value.Value{value.String("a"), value.String("saved"), value.String("cells")}, value.Set())
	require.NoError(t, err)
	path[at].To = to
	assert.ErrorContains(t, spec.run(path, 0, nil), "disk.a.saved.cells")
}

func TestOtherSpecificationsAreRefused(t *testing.T) {
	_, err := NewSpec(&eval.Model{Files: []string{"Clock.tla"}, Variables: []string{"hour"}})
	assert.EqualError(t, err, "Clock.tla is not a model of Convergence")
}
