package statediff

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tidemark-project/tidemark/check/internal/syntax"
	"github.com/tidemark-project/tidemark/check/internal/value"
)

func TestOnlyWhatChangedIsListed(t *testing.T) {
	for _, c := range []struct {
		before, after string
		want          []string
	}{
		{`[a |-> 1]`, `[a |-> 1]`, nil},
		{`[a |-> [b |-> 1, c |-> 2]]`, `[a |-> [b |-> 1, c |-> 3]]`, []string{"x.a.c: 2 -> 3"}},
		{`{1, 2}`, `{2, 3}`, []string{"x - 1", "x + 3"}},
		{`{}`, `{"c", "a", "d", "b"}`, []string{`x + "a"`, `x + "b"`, `x + "c"`, `x + "d"`}},
		{`<<7>>`, `<<7, 8>>`, []string{"x[2] = 8"}},
		{`<<7, 8>>`, `<<8>>`, []string{"x: <<7, 8>> -> <<8>>"}},
		{`("a b" :> 1 @@ "c" :> 2)`, `[c |-> 2]`, []string{`x["a b"] is gone`}},
		{`{}`, `0`, []string{"x: {} -> 0"}},
	} {
		before, err := syntax.ParseValue(c.before)
		require.NoError(t, err)
		after, err := syntax.ParseValue(c.after)
		require.NoError(t, err)
		var lines []string
		for _, change := range Values("x", before, after) {
			lines = append(lines, change.Lines()...)
		}
		assert.Equal(t, c.want, lines)
	}
}

func TestAGreatManyMembersAreCounted(t *testing.T) {
	changes := Values("x", value.Range(0, 0), value.Range(1, 5000))
	require.Len(t, changes, 1)
	assert.Equal(t, []string{"x - 0", "x + (5000 members)"}, changes[0].Lines())
}

func TestWrapBreaksAfterCommas(t *testing.T) {
	assert.Equal(t, "> {one, two,\n      three}\n", Wrap("> ", "{one, two, three}", 14))
}
