package testcluster_test

import (
	"context"
	"flag"
	"fmt"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tidemark-project/tidemark/impl/client"
	"github.com/tidemark-project/tidemark/internal/testcluster"
)

var restarts = flag.Int("restarts", 6, "how many times the rolling restart restarts a node")

// sessions writes keys to the registry, and remembers those that it has read on a second node.
type sessions struct {
	cluster *testcluster.Convergence

	mu         sync.Mutex
	replicated []string
}

// write gives up on a key if either node is down, or is killed meanwhile.
func (s *sessions) write(key string, turn int) {
	first, second := s.cluster.Node(testcluster.Names[turn%3]), s.cluster.Node(testcluster.Names[(turn+1)%3])
	if first == nil || second == nil || first.Put(first.Life, testcluster.Sessions, key, []byte(key)) != nil {
		return
	}
	for tries := 0; tries < 10 && second.Life.Err() == nil; tries++ {
		if holds(second, key) {
			s.mu.Lock()
			defer s.mu.Unlock()
			s.replicated = append(s.replicated, key)
			return
		}
		time.Sleep(5 * time.Millisecond)
	}
}

func holds(p *testcluster.Node, key string) bool {
	register, err := p.Register(p.Life, testcluster.Sessions, key)
	return err == nil && register.Value == key
}

// The nodes have their default settings, and only /healthz says when to go on.
func TestRollingRestartsLoseNoReplicatedKey(t *testing.T) {
	const loaded, writers = 1000, 3
	cluster, err := testcluster.StartConvergence(t.Context(), testcluster.ConvergenceOptions{
		Options: testcluster.Options{Binary: binary, Dir: t.TempDir()}, Registry: true,
	})
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, cluster.Close()) })
	s, began := &sessions{cluster: cluster}, time.Now()
	for i := 0; len(s.replicated) < loaded; i++ {
		require.Less(t, i, 10*loaded, "writes do not replicate")
		s.write(fmt.Sprint("before-", i), i)
	}
	_, err = cluster.AwaitQuiescence(t.Context())
	require.NoError(t, err)

	ctx, stop := context.WithCancel(t.Context())
	var writing sync.WaitGroup
	defer writing.Wait()
	defer stop()
	for w := range writers {
		writing.Go(func() {
			for i := 0; ctx.Err() == nil; i++ {
				s.write(fmt.Sprintf("during-%d-%d", w, i), w+i)
				time.Sleep(*pause)
			}
		})
	}
	for i := range *restarts {
		name := testcluster.Names[i%3]
		end := []func(string) error{cluster.Kill, cluster.Stop}[i%2]
		require.NoError(t, end(name))
		require.NoError(t, cluster.Restart(t.Context(), name))
		require.NoError(t, cluster.Node(name).AwaitHealthy())
	}
	stop()
	writing.Wait()

	survey, err := client.AwaitConvergence(t.Context(), cluster.Clients(), 2*time.Minute)
	require.NoError(t, err)
	require.True(t, survey.Converged)
	for _, name := range testcluster.Names {
		lost := 0
		for _, key := range s.replicated {
			if !holds(cluster.Node(name), key) {
				lost++
			}
		}
		assert.Zero(t, lost, "keys lost at %s, of %d", name, len(s.replicated))
	}
	assert.Greater(t, len(s.replicated), loaded, "the load wrote nothing")
	t.Logf("%d restarts in %s, with %d replicated keys", *restarts, time.Since(began).Round(time.Second), len(s.replicated))
}

func TestATwinExitsAndTheFirstGoesOn(t *testing.T) {
	cluster, w := start(t, t.TempDir(), false), newWriter(3, 0)
	writeAt(cluster, "b", w)
	require.NoError(t, cluster.StartTwin(t.Context(), "b"))
	writeAt(cluster, "b", w)
	require.NoError(t, healAndAudit(t, cluster, w))
}
