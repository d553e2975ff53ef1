package main

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tidemark-project/tidemark/check/cli"
	"github.com/tidemark-project/tidemark/linearizability"
)

const sampleHistories = "../../linearizability/testdata/"

func TestHistoryCheckAccepts(t *testing.T) {
	got := invoke(t, "history", "check", sampleHistories+"add-wins.ndjson")
	assert.Equal(t, invocation{cli.ExitHeld, "ok: 7 operations on 2 replicas, 1 overlapping (checks: cluster, convergence)\n", ""}, got)
}

func TestHistoryCheckDrawsAFault(t *testing.T) {
	picture := filepath.Join(t.TempDir(), "fault.html")
	got := invoke(t, "history", "check", "--json", "-o", picture, sampleHistories+"lost-write.ndjson")
	assert.Equal(t, cli.ExitFault, got.status)
	report := jsonLines[historyReport](t, got)[0]
	assert.Equal(t, linearizability.Violated, report.Verdict)
	assert.Equal(t, 5, report.Faults[0].Line)
	assert.FileExists(t, picture)
}

func TestHistoryCheckThatRunsOutOfTimeIsIncomplete(t *testing.T) {
	got := invoke(t, "history", "check", "--timeout", "1ns", sampleHistories+"add-wins.ndjson")
	assert.Equal(t, cli.ExitIncomplete, got.status)
	assert.Contains(t, got.stdout, "incomplete")
}

func TestHistoryCheckRefusesBadInput(t *testing.T) {
	path := filepath.Join(t.TempDir(), "h.ndjson")
	require.NoError(t, os.WriteFile(path, []byte("\n{\"op\":\"add\"}\n"), 0o600))
	got := invoke(t, "history", "check", path)
	assert.Equal(t, cli.ExitBadInput, got.status)
	assert.Contains(t, got.stderr, path+`: line 2: add needs "replica"`)

	got = invoke(t, "history", "check", path, "-o", path)
	assert.Equal(t, cli.ExitBadInput, got.status)
	assert.Contains(t, got.stderr, "would overwrite")
}

func TestHistoryRunReportsEachSeed(t *testing.T) {
	got := invoke(t, "history", "run", "--json", "--seed", "5", "--runs", "1")
	require.Equal(t, cli.ExitHeld, got.status, got)
	outcomes := jsonLines[historyOutcome](t, got)
	require.Len(t, outcomes, 1)
	assert.EqualValues(t, 5, outcomes[0].Seed)
	assert.Positive(t, outcomes[0].Overlapping)
	assert.Contains(t, outcomes[0].Checks, linearizability.CheckCluster)
}
