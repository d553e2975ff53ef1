package search_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tidemark-project/tidemark/check/internal/search"
)

func TestARunFailsUnlessItReachesEverySometimes(t *testing.T) {
	model := buffer(t, "CONSTRAINT Small")
	for name, run := range map[string]func(search.Options) (*search.Result, error){
		"search": func(opts search.Options) (*search.Result, error) { return search.Check(t.Context(), model, opts) },
		"walks": func(opts search.Options) (*search.Result, error) {
			return search.Simulate(t.Context(), model, opts, search.Walks{Count: 20})
		},
	} {
		result, err := run(search.Options{Sometimes: []string{"Init", "Spilt", "Take", "Spilt"}})
		require.NoError(t, err)
		assert.Equal(t, search.OK, result.Verdict, name)

		result, err = run(search.Options{Sometimes: []string{"Spilt", "Brimming", "Jam"}})
		require.NoError(t, err)
		assert.Equal(t, "unreached Brimming [Brimming Jam]", fmt.Sprintf("%s %s %s", result.Verdict, result.Property, result.Unreached), name)

		_, err = run(search.Options{Sometimes: []string{"Split"}})
		require.ErrorContains(t, err, `"Split": the module has no such definition`, name)
		_, err = run(search.Options{Sometimes: []string{"Above"}})
		require.ErrorContains(t, err, "it has parameters", name)
	}
}

func TestCoverageCountsEachSometimes(t *testing.T) {
	opts := search.Options{Coverage: true, Sometimes: []string{"Init", "Spilt", "Take", "Brimming"}}
	result, err := search.Check(t.Context(), buffer(t, "CONSTRAINT Small"), opts)
	require.NoError(t, err)
	assert.Equal(t, "[{Init 4} {Spilt 1} {Take 2} {Brimming 0}]", fmt.Sprint(result.Sometimes))
}

func TestAViolationComesBeforeWhatWasNotReached(t *testing.T) {
	result, err := search.Simulate(t.Context(), buffer(t, "INVARIANT Fits"), search.Options{Sometimes: []string{"Jam"}}, search.Walks{})
	require.NoError(t, err)
	assert.Equal(t, search.Violated, result.Verdict)
	assert.Empty(t, result.Unreached)
}
