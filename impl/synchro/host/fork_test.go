package host

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/tidemark-project/tidemark/impl/synchro/datadir"
	"github.com/tidemark-project/tidemark/impl/synchro/scheduler"
)

// forked returns a leader a that has been rolled back to before writes that b, which
// is stopped, has committed. If sameTerm, a leads their term for a second time.
func forked(t *testing.T, sameTerm bool) (c *cluster, a *Node) {
	t.Helper()
	c = newCluster(t)
	c.untraced = true
	a = c.voter("a", nil)
	c.voter("b", a)
	c.requireContents(c.voter("c", a), map[string]string{})
	require.NoError(t, c.nodes["c"].Close())
	dir := c.config("a", nil).Dir
	if sameTerm {
		require.NoError(t, a.Close())
	}
	backup := readFiles(t, dir)
	if sameTerm {
		a = c.start("a", nil)
		c.requireContents(a, map[string]string{})
	}
	require.NoError(t, a.Put(t.Context(), "lost", "v"))
	c.requireContents(c.nodes["b"], map[string]string{"lost": "v"})
	require.NoError(t, c.nodes["b"].Close())
	require.NoError(t, a.Close())
	backup.write(t, dir)

	if !sameTerm {
		c.settings.CheckpointBytes = 1
	}
	a = c.start("a", nil)
	c.voter("c", a)
	for i := range 20 {
		require.NoError(t, a.Put(t.Context(), "later", fmt.Sprint(i)))
	}
	return c, a
}

func TestASnapshotDoesNotReplaceAContradictedHistory(t *testing.T) {
	c, a := forked(t, false)
	commit := c.nodes["b"].scheduler.Commit
	for compacted := false; !compacted; {
		require.NoError(t, a.Put(t.Context(), "later", "v"))
		c.until(a, "it answers", func(s *scheduler.Scheduler) bool {
			compacted = s.Base > commit
			return true
		})
	}
	err := c.failure(c.start("b", a))
	require.ErrorIs(t, err, ErrFork)
	require.ErrorContains(t, err, "in the leader's snapshot")

	_, err = datadir.Recover(t.Context(), c.config("b", nil).Dir, "b", true)
	require.NoError(t, err)
	c.requireContents(c.start("b", nil), map[string]string{"lost": "v"})
}

func TestHistoriesWithEqualTermsAreToldApartByTheirData(t *testing.T) {
	c, a := forked(t, true)
	err := c.failure(c.start("b", a))
	require.ErrorIs(t, err, ErrFork)
	require.ErrorContains(t, err, divergence)
	_, err = Open(c.config("b", a))
	require.ErrorIs(t, err, ErrFork, "its log now mixes the two")
}

func TestACopyOfARunningMemberDoesNotStart(t *testing.T) {
	c := newCluster(t)
	a := c.voter("a", nil)
	c.requireContents(c.voter("b", a), map[string]string{})
	for _, name := range []string{"a", "b"} {
		require.NoError(t, os.CopyFS(filepath.Join(c.dir, name+"2"), os.DirFS(filepath.Join(c.dir, name))))
		twin, err := Open(c.config(name+"2", nil))
		if err == nil {
			err = c.failure(twin) // on a busy replica, the answer can come late
		}
		require.ErrorContains(t, err, "already running")
	}
	require.NoError(t, a.Put(t.Context(), "k", "v"))
}
