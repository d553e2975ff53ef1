//go:build tlc

package simcheck_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tidemark-project/tidemark/check"
	"github.com/tidemark-project/tidemark/impl/convergence/sim"
	"github.com/tidemark-project/tidemark/impl/trace"
	"github.com/tidemark-project/tidemark/internal/simcheck"
)

func TestTLCAcceptsSimulatedTraces(t *testing.T) {
	scripts, err := sim.Scenarios()
	require.NoError(t, err)
	for seed := range uint64(20) {
		scripts = append(scripts, sim.FromSeed(seed))
	}
	var runs [][]trace.File
	for _, script := range scripts {
		result, err := sim.Run(script)
		require.NoError(t, err)
		runs = append(runs, []trace.File{result.Trace})
	}
	results, err := checker.CheckAll(t.Context(), check.TraceOptions{Engine: check.TLC}, runs)
	require.NoError(t, err)
	var tally simcheck.Tally
	for _, result := range results {
		tally.Add(simcheck.Outcome{Events: result.Events, Actions: result.Actions})
	}
	t.Logf("TLC accepted %d events in %d traces, with %d distinct actions", tally.Events, tally.Runs, len(tally.Actions))
}

func TestTLCRefusesDamagedTracesAtTheSameLine(t *testing.T) {
	for _, d := range damagedTraces(t) {
		t.Run(d.name, func(t *testing.T) {
			embedded, err := checker.Check(t.Context(), guarded, d.file)
			require.ErrorAs(t, err, new(*check.Failure))
			onTLC := guarded
			onTLC.Engine = check.TLC
			tlc, err := checker.Check(t.Context(), onTLC, d.file)
			require.ErrorAs(t, err, new(*check.Failure))
			require.NotNil(t, tlc.Refusal)
			assert.Equal(t, embedded.Refusal.Line, tlc.Refusal.Line)
		})
	}
}
