package sim

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/tidemark-project/tidemark/impl/platform/world"
)

// movedUnseen returns a healed run in which c moved while it was cut off. Meanwhile d and e
// joined, e became the leader, and it removed the members named.
func movedUnseen(t *testing.T, removed ...string) *run {
	t.Helper()
	r, err := newRun(world.Seeded(0), Options{NoTrace: true})
	require.NoError(t, err)
	r.ids, r.healed, r.net.Faults = []string{"a", "b", "c", "d", "e"}, true, networks[0]
	settle := func() { r.world.Run(5 * time.Second) }
	join := func(ids ...string) {
		for _, id := range ids {
			r.schedule(r.start(id))
			settle()
		}
	}

	join("b", "c")
	for _, id := range r.ids {
		r.net.Cut("c", id)
		r.net.Cut(id, "c")
	}
	r.move(r.host("c"))
	require.Equal(t, 1, r.host("c").moves)
	join("d", "e")
	r.host("e").scheduler.Failover(true)
	settle()
	require.Same(t, r.host("e"), r.leader())
	for _, id := range removed {
		r.requestRemoval(r.leader(), id)
		settle()
		require.True(t, r.host(id).retired, "%s still runs", id)
	}
	r.net.Heal()
	settle()
	return r
}

func TestAMemberThatMovedUnseenFindsTheLeaderThroughAnother(t *testing.T) {
	r := movedUnseen(t, "a")
	require.False(t, r.stranded(r.host("c")))
	require.NoError(t, r.unfinished("a"))
}

func TestAStrandedMemberNeedsTheOperator(t *testing.T) {
	r := movedUnseen(t, "a", "b")
	require.ErrorContains(t, r.unfinished("a", "b"), "c holds")
	r.heal()
	require.Empty(t, r.history.violations)
}
