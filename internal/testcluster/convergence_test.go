package testcluster_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tidemark-project/tidemark/internal/testcluster"
)

func TestADirectClusterReplicatesWithNoProxy(t *testing.T) {
	cluster, err := testcluster.StartConvergence(t.Context(), testcluster.ConvergenceOptions{
		Options: testcluster.Options{Binary: binary, Dir: t.TempDir()}, Direct: true,
	})
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, cluster.Close()) })
	assert.Empty(t, cluster.Links)

	require.NoError(t, cluster.Node("a").Put(t.Context(), testcluster.Registers, "key", []byte("value")))
	_, err = cluster.AwaitQuiescence(t.Context())
	require.NoError(t, err)
	register, err := cluster.Node("c").Register(t.Context(), testcluster.Registers, "key")
	require.NoError(t, err)
	assert.Equal(t, "value", register.Value)
}
