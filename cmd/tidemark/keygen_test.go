package main

import (
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/tidemark-project/tidemark/check/cli"
	"github.com/tidemark-project/tidemark/impl/platform/transport"
)

func TestKeygenNeverReplacesAKey(t *testing.T) {
	path := filepath.Join(t.TempDir(), "cluster.key")
	require.Equal(t, cli.ExitHeld, invoke(t, "keygen", path).status)
	first, err := transport.LoadKey(path)
	require.NoError(t, err)

	again := invoke(t, "keygen", path)
	require.Equal(t, cli.ExitBadInput, again.status)
	require.Contains(t, again.stderr, path+": file exists")
	second, err := transport.LoadKey(path)
	require.NoError(t, err)
	require.Equal(t, first, second)
}
