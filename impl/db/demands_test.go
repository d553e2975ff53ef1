package db_test

import (
	"context"
	"strconv"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tidemark-project/tidemark/impl/consistency"
	"github.com/tidemark-project/tidemark/impl/db"
	"github.com/tidemark-project/tidemark/internal/proxy"
)

func inSession(t *testing.T) (context.Context, *consistency.Session) {
	session := &consistency.Session{}
	return consistency.WithSession(consistency.WithWait(t.Context(), time.Minute), session), session
}

// linkedPair returns two members, and the only link between them.
func linkedPair(t *testing.T) (a, b *db.DB, link *proxy.Link) {
	options := member("a")
	options.Members["b"] = proxy.Nowhere
	a = openInMemory(t, options)
	link = must(proxy.Listen("127.0.0.1:0", a.Addr()))
	t.Cleanup(func() { assert.NoError(t, link.Close()) })
	options = member("b")
	options.Members["a"] = link.Addr()
	b = openInMemory(t, options)
	require.NoError(t, a.WaitReady(t.Context()))
	require.NoError(t, b.WaitReady(t.Context()))
	return a, b, link
}

func TestRemoveInASessionTakesAwayWhatWasReadElsewhere(t *testing.T) {
	a, b, link := linkedPair(t)
	link.Cut()
	add(t, a, "k", "x")
	ctx, session := inSession(t)
	require.Equal(t, []string{"x"}, must(groups(t, a).Get(ctx, "k")))
	must(groups(t, b).Remove(t.Context(), "k", "x")) // without the session it sees nothing to remove

	before, hurried := session.Token(), consistency.WithWait(ctx, 10*time.Millisecond)
	_, err := groups(t, b).Remove(hurried, "k", "x")
	require.ErrorIs(t, err, db.ErrBehind)
	require.NotErrorIs(t, err, db.ErrInDoubt)
	_, err = groups(t, b).Contains(hurried, "k", "x")
	require.ErrorIs(t, err, db.ErrBehind)
	assert.Equal(t, before, session.Token())
	assert.Zero(t, db.Waits(b))

	link.Heal()
	require.True(t, must(groups(t, b).Contains(ctx, "k", "x")))
	must(groups(t, b).Remove(ctx, "k", "x"))
	assert.Empty(t, must(groups(t, a).Get(ctx, "k")), "the session reads its own write")
}

func TestOnlyTheShardsThatAreBehindFailInABatch(t *testing.T) {
	a, b, link := linkedPair(t)
	link.Cut()
	ctx, session := inSession(t)
	must(groups(t, a).Add(ctx, "k", "x"))
	atB, other := groups(t, b), 0
	for atB.Shard(strconv.Itoa(other)) == atB.Shard("k") {
		other++
	}
	outcomes, err := b.WriteAll(consistency.WithWait(ctx, time.Millisecond),
		db.Edit(atB, "k", nil, []string{"x"}), db.Edit(atB, strconv.Itoa(other), []string{"y"}, nil), db.Edit(atB, "k", []string{"z"}, nil))
	require.ErrorIs(t, err, db.ErrBehind)
	require.NoError(t, outcomes[1].Err)
	require.ErrorIs(t, outcomes[2].Err, db.ErrBehind)
	assert.Len(t, session.Token().Dots(), 2, "it keeps its part for each shard")
}

func TestWriteWaitsForItsReplicas(t *testing.T) {
	a, b, link := linkedPair(t)
	ctx, session := inSession(t)
	must(groups(t, a).Add(consistency.WithReplicas(ctx, 2), "k", "x"))
	link.Cut()
	assert.Equal(t, []string{"x"}, must(groups(t, b).Get(t.Context(), "k")))

	_, err := groups(t, a).Add(consistency.WithReplicas(ctx, 3), "k", "refused")
	require.ErrorIs(t, err, db.ErrTooFewMembers)
	receipt, err := groups(t, a).Add(consistency.WithReplicas(consistency.WithWait(ctx, 10*time.Millisecond), 2), "k", "y")
	require.ErrorIs(t, err, db.ErrNotReplicated)
	assert.Equal(t, receipt.Dot.Seq, session.Token().Dots()[0].Seq)
	assert.Equal(t, []string{"x", "y"}, must(groups(t, a).Get(t.Context(), "k")))
}

func TestTokenOfAnotherClusterIsRefused(t *testing.T) {
	foreign := consistency.NewToken([]consistency.Dot{{Shard: consistency.Shard{Index: 999}, Seq: 1}})
	ctx := consistency.WithSession(t.Context(), must(consistency.Resume(foreign.String())))
	set := groups(t, openInMemory(t, quick("a")))
	_, err := set.Get(ctx, "k")
	require.ErrorIs(t, err, db.ErrBadToken)
	_, err = set.Add(ctx, "k", "x")
	require.ErrorIs(t, err, db.ErrBadToken)
}

func TestTokenDoesNotGrowWithStarts(t *testing.T) {
	dir := t.TempDir()
	reading, reader := inSession(t)
	writing, writer := inSession(t)
	for start := range 20 {
		d := open(t, dir, quick("a"))
		must(groups(t, d).Get(reading, "k"))
		must(groups(t, d).Add(writing, "k", strconv.Itoa(start)))
		require.NoError(t, d.Close())
	}
	assert.Len(t, reader.Token().Dots(), 1)
	assert.Len(t, writer.Token().Dots(), 1)
}

func TestReadMergesManyConcurrentHeads(t *testing.T) {
	const writers = 33
	hub := openInMemory(t, member("hub"))
	for n := range writers {
		dir := t.TempDir()
		alone := open(t, dir, quick("b"))
		add(t, alone, "k", strconv.Itoa(n))
		require.NoError(t, alone.Close())
		joined := open(t, dir, member("b", hub))
		eventually(t, func() bool { return must(groups(t, hub).Contains(t.Context(), "k", strconv.Itoa(n))) })
		require.NoError(t, joined.Close())
		if ctx, session := inSession(t); n == writers-2 {
			must(groups(t, hub).Get(ctx, "k"))
			require.Len(t, session.Token().Dots(), writers-1)
		}
	}
	changes := groups(t, hub).Watch(t.Context(), "")
	ctx, session := inSession(t)
	assert.Len(t, must(groups(t, hub).Get(ctx, "k")), writers)
	assert.Len(t, session.Token().Dots(), 1)
	assert.Empty(t, changes)

	assert.Len(t, must(groups(t, openInMemory(t, member("c", hub))).Get(ctx, "k")), writers)
}

func TestMapKeepsAPutThatARemoveDidNotSee(t *testing.T) {
	a, b, link := linkedPair(t)
	atA, atB, ctx := must(a.Map("users")), must(b.Map("users")), t.Context()
	must(atA.Edit(ctx, "k", map[string][]byte{"f": []byte("old"), "g": []byte("old"), "h": nil}, []string{"h"}))
	converge(t, a, b)
	link.Cut()
	must(atA.Edit(ctx, "k", map[string][]byte{"f": []byte("first"), "g": []byte("kept")}, nil))
	must(atB.Put(ctx, "k", "f", []byte("second")))
	must(atB.Remove(ctx, "k", "g", "h"))
	link.Heal()
	converge(t, a, b)
	want := map[string]db.Element{
		"f": {Name: "f", Siblings: [][]byte{[]byte("first"), []byte("second")}, Value: []byte("second")},
		"g": {Name: "g", Siblings: [][]byte{[]byte("kept")}, Value: []byte("kept")},
	}
	assert.Equal(t, want, must(atA.Get(ctx, "k")))
	assert.Equal(t, want["f"], must(atB.Field(ctx, "k", "f")))
	_, err := atB.Field(ctx, "k", "h")
	require.ErrorIs(t, err, db.ErrNotFound)
	var later []db.Element
	for field, err := range atB.Fields(ctx, "k", "f\x00") {
		later = append(later, must(field, err))
	}
	assert.Equal(t, []db.Element{want["g"]}, later)
}
