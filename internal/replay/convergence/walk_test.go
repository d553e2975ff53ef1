package convergence

import (
	"flag"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tidemark-project/tidemark/check"
	"github.com/tidemark-project/tidemark/internal/catalogue"
	"github.com/tidemark-project/tidemark/tla"
)

var (
	steps = flag.Int64("steps", 25_000, "how many steps of walks to replay, over all free models")
	seed  = flag.Uint64("seed", 1, "the seed of those walks")
)

func freeModels(t *testing.T) []*catalogue.Entry {
	entries, err := catalogue.Entries(tla.Files, catalogue.Free)
	require.NoError(t, err)
	return slices.DeleteFunc(entries, func(e *catalogue.Entry) bool { return e.Module != "MCFree" })
}

func TestCodeFollowsTheFreeWalks(t *testing.T) {
	entries := freeModels(t)
	reached := check.Coverage{}
	var replayed, standIns int64
	for _, entry := range entries {
		t.Run(entry.Name, func(t *testing.T) {
			opts := check.Options{Steps: *steps / int64(len(entries)), Depth: entry.Depth, Seed: *seed}
			walked, err := Walk(t.Context(), tla.Files, entry, opts)
			require.NoError(t, err)
			assert.Zero(t, walked.Avoided, "an action and its arguments decide the next state")
			for action, count := range walked.Actions {
				reached[action] += count
			}
			replayed, standIns = replayed+walked.Transitions, standIns+walked.StandIns
		})
	}
	t.Logf("%d steps replayed, of which %d served a swept page on the code's behalf: %v", replayed, standIns, reached)
	assert.Empty(t, reached.Never())
}

func TestWalkCatchesCodeThatDiffersFromTheModel(t *testing.T) {
	entry, err := catalogue.ReadEntry(tla.Files, "free-snapshots")
	require.NoError(t, err)
	_, err = Walk(t.Context(), tla.Files, entry, check.Options{Steps: 20_000, Depth: entry.Depth}, "install-predecessors")
	var failure *check.Failure
	require.ErrorAs(t, err, &failure)
	assert.Equal(t, check.Diverged, failure.Cause)
	assert.Contains(t, failure.Summary(), ".news")
}
