//go:build tlc

package tracecheck

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tidemark-project/tidemark/check/internal/model"
	"github.com/tidemark-project/tidemark/check/trace"
)

func init() { engines = append(engines, model.TLC) }

func TestEnginesAgreeOnTracesThatLackAStep(t *testing.T) {
	var runs [][]trace.File
	for seed := range 40 {
		g := newGossip(uint64(seed), "a", "b", "c").run(80)
		g.Steps = slices.Delete(g.Steps, seed, seed+1)
		runs = append(runs, []trace.File{g.file()})
	}
	embedded, err := checker.CheckAll(t.Context(), Options{}, runs)
	require.NoError(t, err)
	byTLC, err := checker.CheckAll(t.Context(), Options{Engine: model.TLC}, runs)
	require.NoError(t, err)
	assert.Equal(t, embedded, byTLC)
	assert.True(t, slices.ContainsFunc(byTLC, (*Result).Accepted), "some steps have no consequence")
	assert.True(t, slices.ContainsFunc(byTLC, func(r *Result) bool { return !r.Accepted() }))
}
