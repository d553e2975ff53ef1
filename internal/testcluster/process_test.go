package testcluster

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"
)

// scripted is a cluster whose nodes run a shell script.
func scripted(t *testing.T, script string) *Synchro {
	t.Helper()
	dir := t.TempDir()
	binary := filepath.Join(dir, "node")
	require.NoError(t, os.WriteFile(binary, []byte("#!/bin/sh\n"+script), 0o700))
	c, err := NewSynchro(Options{Binary: binary, Dir: dir})
	require.NoError(t, err)
	return c
}

func TestAFailedStartQuotesTheLog(t *testing.T) {
	err := scripted(t, "echo no room >&2; exit 2").Start("a", "")
	require.ErrorContains(t, err, "a.log ends with:\nno room")
}

func TestOnlyKillMayEndANodeUncleanly(t *testing.T) {
	c := scripted(t, "echo {}; exec sleep 60")
	require.NoError(t, c.Start("a", ""))
	require.NoError(t, c.Kill("a"))
	require.NoError(t, c.Start("a", ""))
	require.ErrorContains(t, c.Stop("a"), "ended badly")
	require.NoError(t, c.Close())
}
