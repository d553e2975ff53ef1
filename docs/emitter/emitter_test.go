package main

import (
	"go/build"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// The checker's verdict on each of these traces is in docs/traces.md, where internal/manual tests it.
func TestShippedTracesAreWhatItPrints(t *testing.T) {
	for path, removeWins := range map[string]bool{"accepted.ndjson": false, "rejected.ndjson": true} {
		shipped, err := os.ReadFile(path)
		require.NoError(t, err)
		var printed strings.Builder
		require.NoError(t, play(&printed, removeWins))
		assert.Equal(t, string(shipped), printed.String(), path)
	}
}

func TestItImportsOnlyTheStandardLibrary(t *testing.T) {
	self, err := build.ImportDir(".", 0)
	require.NoError(t, err)
	require.NotEmpty(t, self.Imports)
	for _, path := range self.Imports {
		assert.NotContains(t, path, ".")
	}
}
