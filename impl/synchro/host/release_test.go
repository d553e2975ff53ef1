package host

import (
	"fmt"
	"os"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/tidemark-project/tidemark/impl/synchro/datadir"
)

// The binary of release 0.1 wrote testdata/release-0.1: a founded a cluster, b joined,
// and a took the puts below under checkpoint.bytes=4000. Each has a checkpoint and a
// tail of rows past it. Both advertised port 0, so they also come back at new addresses.
func TestDirectoriesOfRelease01OpenWhole(t *testing.T) {
	want := map[string]string{}
	for i := range 50 {
		want[fmt.Sprint("key", i%40)] = fmt.Sprint("value ", i)
	}
	c := newCluster(t)
	require.NoError(t, os.CopyFS(c.dir, os.DirFS("testdata/release-0.1")))
	for _, name := range []string{"a", "b"} {
		d, err := datadir.Lock(c.config(name, nil).Dir)
		require.NoError(t, err)
		recovered, err := d.Load(name, false)
		require.NoError(t, err)
		require.Positive(t, recovered.Store.Len(), "the checkpoint of %s", name)
		require.NotEqual(t, want, contentsOf(t, recovered.Store.View()), "the tail of %s", name)
		require.NoError(t, d.Close())
	}
	for range 2 { // the second time, from what this release has written
		a := c.start("a", nil)
		b := c.start("b", a)
		c.requireContents(a, want)
		c.requireContents(b, want)
		require.NoError(t, b.Close())
		require.NoError(t, a.Close())
	}
	require.NoDirExists(t, c.config("b", nil).Dir+"/"+datadir.DamagedDir)
}
