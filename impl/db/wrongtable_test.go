package db_test

import (
	"strconv"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tidemark-project/tidemark/impl/db"
)

// addBehindAWrongTable has b open "users" as a counter, and then add to 50 sets of an old table.
func addBehindAWrongTable(t *testing.T, b *db.DB) {
	users := must(b.Counter("users"))
	for i := range 50 {
		must(users.Add(t.Context(), strconv.Itoa(i), 1))
		add(t, b, strconv.Itoa(i), "x")
	}
}

func TestWrongTableBlocksNoOtherAfterItsNodeIsGone(t *testing.T) {
	a := open(t, t.TempDir(), member("a"))
	b, c := open(t, t.TempDir(), member("b", a)), open(t, t.TempDir(), member("c", a))
	groups(t, a)
	groups(t, c)
	awaitMembers(t, b, "a", "c")
	awaitMembers(t, c, "a", "b")
	addBehindAWrongTable(t, b)
	must(a.Set("users"))
	must(c.Set("users"))
	eventually(t, func() bool { return len(contents(t, a)) == 50 }, "the adds are held")
	require.NoError(t, b.Close())

	b = open(t, t.TempDir(), member("b", a))
	groups(t, b)
	must(b.Set("users"))
	converge(t, a, b, c)
	compacted(t, a, b, c)
	for _, d := range []*db.DB{a, b, c} {
		assert.Len(t, contents(t, d), 50)
		eventually(t, func() bool { return !alarmed(d, db.AlarmConflict) })
	}
}

func TestNodeWithTheWrongTypeStartsAgainWithTheRightOne(t *testing.T) {
	dir := t.TempDir()
	a := open(t, t.TempDir(), member("a"))
	b := open(t, dir, member("b", a))
	must(must(a.Set("users")).Add(t.Context(), "k", "ada"))
	addBehindAWrongTable(t, b)
	eventually(t, func() bool { return alarmed(b, db.AlarmConflict) })
	converge(t, a, b)
	require.NoError(t, b.Close())

	b = open(t, dir, member("b", a))
	_, err := b.Register("users")
	require.ErrorIs(t, err, db.ErrTableType, "no member has that type")
	assert.Equal(t, []string{"ada"}, must(must(b.Set("users")).Get(t.Context(), "k")))
	eventually(t, func() bool { return !alarmed(a, db.AlarmConflict) })
	require.NoError(t, b.Close())

	b = open(t, dir, member("b", a))
	assert.EqualValues(t, 1, must(must(b.Counter("users")).Get(t.Context(), "7")), "the mistaken writes are kept")
}
