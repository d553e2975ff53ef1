package tracediff

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/tidemark-project/tidemark/check/trace"
)

func TestAFieldIsListedAtFirstAndThenOnlyWhenItChanges(t *testing.T) {
	set := func(names []string) trace.Value { return trace.Set(trace.Map(names, trace.Str)...) }
	change := func(field string, to trace.Value) trace.Change {
		return trace.Change{At: trace.Map([]string{"node", "a", field}, trace.Str), To: to}
	}
	diff := New("node", "a")
	var lastTerm Last[int]
	var lastVotes Last[[]string]
	step := func(term int, votes []string) []trace.Change {
		Value(diff, &lastTerm, term, trace.Int, "term")
		List(diff, &lastVotes, votes, set, "votes")
		return diff.Take()
	}

	votes := []string{"a"}
	require.Equal(t, []trace.Change{change("term", trace.Int(0)), change("votes", set(votes))}, step(0, votes))
	require.Empty(t, step(0, votes))
	require.Equal(t, []trace.Change{change("term", trace.Int(1))}, step(1, votes))
	votes[0] = "b" // in place
	require.Equal(t, []trace.Change{change("votes", set(votes))}, step(1, votes))
}
