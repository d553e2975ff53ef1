package db_test

import (
	"context"
	"math"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tidemark-project/tidemark/impl/db"
)

func TestWriteAllKeepsOrderAndSharesSyncs(t *testing.T) {
	const count = 1000
	dir := t.TempDir()
	d := open(t, dir, quick("a"))
	set, last, hits := groups(t, d), must(d.Register("last")), must(d.Counter("hits"))
	var writes []db.Write
	for i := range count {
		element, previous := strconv.Itoa(i), strconv.Itoa(i-1)
		writes = append(writes,
			db.Edit(set, "k", []string{element}, []string{previous}), db.Put(last, "k", []byte(element)), db.Increment(hits, "k", 1))
	}
	outcomes, err := d.WriteAll(t.Context(), writes...)
	require.NoError(t, err)
	require.Len(t, outcomes, len(writes))
	assert.Equal(t, uint64(len(writes)), outcomes[len(writes)-1].Receipt.Dot.Seq, "one key, so one shard and one origin")
	assert.Less(t, d.Status().Traffic.LogSyncs, uint64(count/10))
	assert.Equal(t, int64(count), must(hits.Get(t.Context(), "k")), "readable once it returns")

	require.NoError(t, d.Close())
	d = open(t, dir, quick("a"))
	assert.Equal(t, []string{"999"}, must(groups(t, d).Get(t.Context(), "k")))
	assert.Equal(t, [][]byte{[]byte("999")}, must(must(d.Register("last")).Siblings(t.Context(), "k")))
}

func TestEachWriteOfAListFailsAlone(t *testing.T) {
	d, other := open(t, t.TempDir(), quick("a")), openInMemory(t, quick("b"))
	hits := must(d.Counter("hits"))
	outcomes, err := d.WriteAll(t.Context(),
		db.Increment(hits, "k", math.MaxInt64),
		db.Increment(hits, "k", 1),
		db.Increment(hits, strings.Repeat("k", db.MaxKeySize+1), 1),
		db.Increment(must(other.Counter("hits")), "k", -1),
		db.Write{},
		db.Increment(hits, "k", -2))
	require.ErrorIs(t, err, db.ErrOverflow)
	require.NoError(t, outcomes[0].Err)
	require.ErrorIs(t, outcomes[1].Err, db.ErrOverflow)
	require.ErrorIs(t, outcomes[2].Err, db.ErrTooLarge)
	require.ErrorContains(t, outcomes[3].Err, "not to a table of this database")
	require.ErrorContains(t, outcomes[4].Err, "not to a table of this database")
	require.NoError(t, outcomes[5].Err)
	assert.Equal(t, int64(math.MaxInt64-2), must(hits.Get(t.Context(), "k")))
}

func TestCancelledListSaysWhichWritesAreInDoubt(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	options := quick("a")
	options.Observe = func(e db.Event) {
		if e.Kind == db.Wrote {
			cancel()
		}
	}
	d := open(t, t.TempDir(), options)
	hits := must(d.Counter("hits"))
	writes := make([]db.Write, 1000)
	for i := range writes {
		writes[i] = db.Increment(hits, "k", 1)
	}
	outcomes, err := d.WriteAll(ctx, writes...)
	require.ErrorIs(t, err, context.Canceled)
	issued := 0
	for _, o := range outcomes {
		if o.Receipt == (db.Receipt{}) {
			require.ErrorIs(t, o.Err, context.Canceled)
			require.NotErrorIs(t, o.Err, db.ErrInDoubt)
			continue
		}
		issued++
		if o.Err != nil {
			require.ErrorIs(t, o.Err, db.ErrInDoubt)
		}
	}
	assert.Less(t, issued, len(writes))
	must(hits.Add(t.Context(), "k", 0)) // it follows them in the log
	assert.Equal(t, int64(issued), must(hits.Get(t.Context(), "k")))
}
