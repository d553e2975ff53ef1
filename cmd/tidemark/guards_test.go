package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tidemark-project/tidemark/check/cli"
	"github.com/tidemark-project/tidemark/tla"
)

func TestGuardsPrintsOneObjectPerGuard(t *testing.T) {
	type row struct {
		Guard      string   `json:"guard"`
		AlsoOff    []string `json:"also_off"`
		Property   string   `json:"property"`
		Steps      int      `json:"steps"`
		Reproduced bool     `json:"reproduced"`
		Harm       string   `json:"harm"`
	}
	got := invoke(t, "guards", "--json", "two-strikes", "no-members")
	require.Equal(t, cli.ExitHeld, got.status, got.stderr)
	assert.Equal(t, []row{
		{"two-strikes", []string{"drain"}, "HealthyNeedsNoSnapshot", 6, true, "none"},
		{"no-members", []string{}, "NoSnapshot", 16, true, "needless snapshot"},
	}, jsonLines[row](t, got))
}

func TestGuardsWritesTracesThatTheCheckerRejects(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "traces")
	got := invoke(t, "guards", "refold-mark", "--traces", dir)
	require.Equal(t, cli.ExitHeld, got.status, got.stderr)
	assert.Contains(t, got.stdout, "scripted")

	got = invoke(t, "trace", "check", filepath.Join(dir, "without-refold-mark.ndjson"))
	assert.Equal(t, cli.ExitFault, got.status, got.stderr)
	assert.Contains(t, got.stdout, "ReadsOwnWrites")
}

func TestGuardsFailsWhenAGuardIsNotShownNecessary(t *testing.T) {
	dir := t.TempDir()
	require.NoError(t, os.CopyFS(dir, tla.Files))
	config := filepath.Join(dir, "convergence", "models", "wrong-removal.cfg")
	text, err := os.ReadFile(config)
	require.NoError(t, err)
	require.NoError(t, os.WriteFile(config, []byte(strings.Replace(string(text), "MaxWrites = 3", "MaxWrites = 2", 1)), 0o644))

	got := invoke(t, "guards", "hold", "--spec", dir)
	assert.Equal(t, cli.ExitFault, got.status)
	assert.Contains(t, got.stdout, "nothing is violated with the guard off")
}

func TestAnUnknownGuardIsBadInput(t *testing.T) {
	got := invoke(t, "guards", "hodl")
	assert.Equal(t, cli.ExitBadInput, got.status)
	assert.Contains(t, got.stderr, `unknown guard "hodl"`)
	assert.Empty(t, got.stdout)
}
