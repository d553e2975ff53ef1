package main

import (
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tidemark-project/tidemark/check/cli"
	"github.com/tidemark-project/tidemark/internal/designs"
)

func TestSynchroMatrixOfOneVariant(t *testing.T) {
	got := invoke(t, "synchro", "matrix", "fetch-register", "--json")
	require.Equal(t, cli.ExitHeld, got.status, got.stderr)
	verdicts := map[string]string{}
	for _, cell := range jsonLines[designs.Cell](t, got) {
		verdicts[cell.Property] = string(cell.Verdict)
		assert.Equal(t, "fetch-register", cell.Variant)
		assert.Equal(t, cell.Verdict == "violated", cell.Reproduced)
		assert.Equal(t, cell.Verdict == "violated", cell.Steps > 0)
	}
	assert.Equal(t, map[string]string{
		"NoDeadlock": "ok", "WritesAvailable": "violated", "NoCommitLost": "ok", "StartsWithId": "ok", "RestartFinishes": "violated",
	}, verdicts)
}

func TestSynchroReplayTellsTheMovesAndWritesATrace(t *testing.T) {
	path := filepath.Join(t.TempDir(), "deadlock.ndjson")
	got := invoke(t, "synchro", "replay", "synchro-deadlock-grow", "--variant", "join", "--trace", path)
	require.Equal(t, cli.ExitHeld, got.status, got.stderr)
	assert.Contains(t, got.stdout, "a: Capture b")
	assert.Contains(t, got.stdout, "NoDeadlock is violated. In Go: the start-up of b is pending")
	assert.Equal(t, cli.ExitHeld, invoke(t, "trace", "check", path).status, "a deadlock breaks no rule of a single step")
}

func TestSynchroInitIsGivenOnce(t *testing.T) {
	args := []string{"synchro", "init", "--name", "a", "--data", filepath.Join(t.TempDir(), "a.data")}
	require.Equal(t, cli.ExitHeld, invoke(t, args...).status)
	again := invoke(t, args...)
	assert.Equal(t, cli.ExitBadInput, again.status)
	assert.Contains(t, again.stderr, "only once")
}

func TestSynchroBadInput(t *testing.T) {
	dir := t.TempDir()
	key := filepath.Join(dir, "key")
	require.Equal(t, cli.ExitHeld, invoke(t, "keygen", key).status)
	node := func(more ...string) []string {
		return append([]string{"node", "--name", "a", "--data", dir, "--cluster-key", key, "--listen", "127.0.0.1:0", "--http", "127.0.0.1:0"}, more...)
	}
	for want, args := range map[string][]string{
		`unknown variant "raft"`:     {"matrix", "raft"},
		"synchro-nothing":            {"replay", "synchro-nothing"},
		`"cluster-key"`:              {"node", "--name", "a", "--data", dir},
		`unknown setting "variant"`:  node("--set", "variant=join"),
		"replication.link_timeout":   node("--set", "replication.link_timeout=1ms"),
		"synchro init":               node(),
		"no such file":               {"recover", "--name", "a", "--data", filepath.Join(dir, "absent")},
		"must be HOST:PORT":          node("--join", "nowhere"),
		"without control characters": node("--name", "a\nb"),
	} {
		got := invoke(t, append([]string{"synchro"}, args...)...)
		assert.Equal(t, cli.ExitBadInput, got.status, want)
		assert.Contains(t, got.stderr, want)
	}
}
