package main

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tidemark-project/tidemark/check/cli"
	"github.com/tidemark-project/tidemark/tla"
)

type mutantLine struct {
	Module   string `json:"module"`
	Line     int    `json:"line"`
	Change   string `json:"change"`
	KilledBy string `json:"killed_by"`
	Cause    string `json:"cause"`
	Reason   string `json:"reason"`
}

// withMutationFile returns a copy of Convergence's specification, with other text in one file of its folder "mutation".
func withMutationFile(t *testing.T, name, text string) (dir, file string) {
	dir = t.TempDir()
	require.NoError(t, os.CopyFS(dir, tla.Files))
	require.NoError(t, os.RemoveAll(filepath.Join(dir, "synchro")))
	file = filepath.Join(dir, "convergence", "mutation", name)
	require.NoError(t, os.WriteFile(file, []byte(text), 0o644))
	return dir, file
}

func TestWalksKillACheckpointDuringASpoolAndAWriteWithoutPredecessors(t *testing.T) {
	got := invoke(t, "mutate", "Convergence", "--json", "--match", "^Checkpoint: drop .*serving|^Swap: leave out `!.news`")
	require.Equal(t, cli.ExitHeld, got.status, got.stderr)
	lines := jsonLines[mutantLine](t, got)
	require.Len(t, lines, 2)
	for _, line := range lines {
		assert.Contains(t, line.KilledBy, "free-")
		assert.Equal(t, "violation", line.Cause)
		assert.Positive(t, line.Line)
	}
	assert.Equal(t, "WitnessCompaction", lines[0].Module)
}

func TestASurvivorNeedsAReasonAndAReasonAMutant(t *testing.T) {
	const reason = "equivalent: Only a member can leave.\n    Leave: drop `p \\in Members(me)`\n"
	for text, want := range map[string]invocation{
		reason:                            {cli.ExitHeld, "1 equivalent", ""},
		"":                                {cli.ExitFault, "has no reason", ""},
		reason + "    Leave: drop `gone`": {cli.ExitFault, "1 equivalent", "does not exist: Leave: drop `gone`"},
	} {
		dir, _ := withMutationFile(t, "survivors.txt", text)
		got := invoke(t, "mutate", "--spec", dir, "--list", "--match", "^Leave: drop")
		assert.Equal(t, want.status, got.status, text)
		assert.Contains(t, got.stdout, want.stdout)
		assert.Contains(t, got.stderr, want.stderr)
	}
}

func TestRecordWritesWhatKilledAMutant(t *testing.T) {
	dir, file := withMutationFile(t, "kills.tsv", "")
	got := invoke(t, "mutate", "--spec", dir, "--record", "--match", "^Admit: leave out `!.tree`")
	require.Equal(t, cli.ExitHeld, got.status, got.stderr)
	text, err := os.ReadFile(file)
	require.NoError(t, err)
	assert.Contains(t, string(text), "Admit: leave out `!.tree`\tfree-pair\t1\tviolation\t")
}

func TestMutateRefusesBadUsage(t *testing.T) {
	dir, _ := withMutationFile(t, "kills.tsv", "")
	for says, args := range map[string][]string{
		`no mutants of a module "Nope"`: {"Nope", "--spec", dir},
		"no mutant matches":             {"--match", "^Nope", "--spec", dir},
		"--match: error parsing":        {"--match", "("},
		"name their folder with --spec": {"--record"},
		"have no mutation/plan.json":    {"--spec", t.TempDir()},
	} {
		got := invoke(t, append([]string{"mutate"}, args...)...)
		assert.Equal(t, cli.ExitBadInput, got.status, says)
		assert.Contains(t, got.stderr, says)
	}
}
