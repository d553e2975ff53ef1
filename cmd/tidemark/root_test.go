package main

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tidemark-project/tidemark/check/cli"
)

// invocation is what a user sees of one command line.
type invocation struct {
	status         int
	stdout, stderr string
}

func invoke(t *testing.T, args ...string) invocation {
	var stdout, stderr strings.Builder
	status := run(t.Context(), args, &stdout, &stderr)
	return invocation{status, stdout.String(), stderr.String()}
}

// jsonLines decodes what a command printed under --json.
func jsonLines[T any](t *testing.T, got invocation) []T {
	var results []T
	for line := range strings.Lines(got.stdout) {
		var result T
		require.NoError(t, json.Unmarshal([]byte(line), &result), line)
		results = append(results, result)
	}
	return results
}

func TestUnknownFlagIsBadInput(t *testing.T) {
	got := invoke(t, "--no-such-flag")
	assert.Equal(t, cli.ExitBadInput, got.status)
	assert.Contains(t, got.stderr, "--no-such-flag")
	assert.Empty(t, got.stdout)
}
