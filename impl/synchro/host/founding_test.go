package host

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/tidemark-project/tidemark/impl/synchro/datadir"
	"github.com/tidemark-project/tidemark/impl/synchro/scheduler"
)

func TestAClusterIsFoundedOnce(t *testing.T) {
	c := newCluster(t)
	config := c.config("a", nil)
	_, err := Open(config)
	require.ErrorIs(t, err, datadir.ErrNoCluster)
	require.NoError(t, datadir.Init(config.Dir, "a"))
	require.ErrorContains(t, datadir.Init(config.Dir, "a"), "only once")
	_, err = Open(c.config("a", c.voter("x", nil)))
	require.ErrorContains(t, err, "cannot join")
	require.NoError(t, c.voter("a", nil).Close())
	require.ErrorContains(t, datadir.Init(config.Dir, "a"), "only once")
}

func TestRecoveryKeepsTheLimboAndShutsTheOldClusterOut(t *testing.T) {
	c := newCluster(t)
	c.untraced = true
	a := c.voter("a", nil)
	require.NoError(t, c.voter("b", a).Close())
	go func() { _ = a.Put(t.Context(), "k", "v") }() // its outcome is unknown
	c.until(a, "the write is in the limbo", func(s *scheduler.Scheduler) bool { return len(s.Limbo()) > 0 })
	dir := c.config("a", nil).Dir
	_, err := datadir.Recover(t.Context(), dir, "a", true)
	require.ErrorContains(t, err, "in use")
	require.NoError(t, a.Close())

	before := readFiles(t, dir)
	survivor, err := datadir.Recover(t.Context(), dir, "a", false)
	require.NoError(t, err)
	require.Equal(t, datadir.Survivor{
		Name: "a", LastTerm: 1, LastRow: a.scheduler.End(), Keys: 1,
		Members: []datadir.Member{{Name: "a", Role: "voter"}, {Name: "b", Role: "voter"}},
	}, survivor)
	require.Equal(t, before, readFiles(t, dir))

	require.NoError(t, os.WriteFile(filepath.Join(dir, datadir.IdentityFile), nil, 0o600)) // the log is enough
	for range 2 {
		_, err = datadir.Recover(t.Context(), dir, "a", true)
		require.NoError(t, err)
	}
	c.untraced = false
	a = c.voter("a", nil)
	c.requireContents(c.voter("c", a), map[string]string{"k": "v"})

	c.untraced = true
	old := c.start("b", nil)
	_, err = old.transport.Dial(t.Context(), a.Addr())
	require.ErrorContains(t, err, "cluster")
	require.NoError(t, old.Close())
	delete(c.nodes, "b")
	c.untraced = false
	c.checkTraces()
}

func TestAnAddressThatNobodyCanDialIsRefused(t *testing.T) {
	config := newCluster(t).config("a", nil)
	for _, config.Listen = range []string{":0", "0.0.0.0:0", "[::]:0"} {
		_, err := Open(config)
		require.ErrorContains(t, err, "--advertise")
	}
}

func TestAKeyThatHTTPCannotNameIsRefused(t *testing.T) {
	a := newCluster(t).voter("a", nil)
	require.ErrorIs(t, a.Put(t.Context(), "\xffdelete", "k"), ErrNotText)
}
