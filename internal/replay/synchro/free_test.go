package synchro

import (
	"flag"
	"strconv"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tidemark-project/tidemark/check"
	"github.com/tidemark-project/tidemark/impl/synchro/sim"
	"github.com/tidemark-project/tidemark/internal/catalogue"
	"github.com/tidemark-project/tidemark/tla"
)

var (
	steps = flag.Int("steps", 12_000, "how many steps of the free models to replay, in all")
	seed  = flag.Uint64("seed", 1, "the seed of the walks")
)

func walk(t *testing.T, entry *catalogue.Entry, steps int, change func(*sim.Design)) (check.Result, error) {
	model, err := entry.Load(tla.Files)
	require.NoError(t, err)
	design, err := DesignOf(model.Model)
	require.NoError(t, err)
	change(&design)
	start := func(check.Value) (check.Program, error) { return StartFree(design) }
	return model.Drive(t.Context(), start, check.Options{Seed: *seed, Steps: int64(steps), Depth: entry.Depth})
}

func entryOf(t *testing.T, name string) *catalogue.Entry {
	entry, err := catalogue.ReadEntry(tla.Files, name)
	require.NoError(t, err)
	return entry
}

func TestCodeFollowsTheWalks(t *testing.T) {
	total := 0
	follow := func(name string, entry *catalogue.Entry, steps int) {
		t.Run(name, func(t *testing.T) {
			result, err := walk(t, entry, steps, func(*sim.Design) {})
			require.NoError(t, err)
			assert.Zero(t, result.Avoided)
			total += int(result.Transitions)
		})
	}
	// Half of the steps go to our design as it runs.
	for _, name := range []string{"synchro-free-three", "synchro-free-five", "synchro-free-splits", "synchro-free-removals"} {
		follow(name, entryOf(t, name), *steps/8+1)
	}
	// The rest use the model that asks for no safety, which some designs and guards would break.
	share := *steps/2/(len(sim.Variants())+len(sim.Guards())) + 1
	for _, variant := range sim.Variants() {
		entry := entryOf(t, "synchro-free-amnesia")
		entry.Constants = map[string]string{"Variant": strconv.Quote(variant)}
		follow(variant, entry, share)
	}
	for _, guard := range sim.Guards() {
		entry := entryOf(t, "synchro-free-amnesia")
		entry.Off = []string{guard}
		follow("without "+guard, entry, share)
	}
	t.Logf("the code followed %d steps", total)
}

func TestWalksCatchCodeWithoutAGuard(t *testing.T) {
	_, err := walk(t, entryOf(t, "synchro-free-three"), 10_000, func(design *sim.Design) { design.Off = []string{"subscribe-acks"} })
	var failure *check.Failure
	require.ErrorAs(t, err, &failure)
	assert.Equal(t, check.Diverged, failure.Cause)
}
