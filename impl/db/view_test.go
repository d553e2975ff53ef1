package db_test

import (
	"context"
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tidemark-project/tidemark/impl/db"
)

func TestElementsAreOfOneMoment(t *testing.T) {
	t.Parallel()
	const size = 5000
	d := open(t, t.TempDir(), quick("a"))
	set := groups(t, d)
	growSet(t, set, "k", size)
	want := must(set.Get(t.Context(), "k"))
	require.Len(t, want, size)

	var got []string
	for element, err := range set.Elements(t.Context(), "k") {
		require.NoError(t, err)
		got = append(got, element)
		if len(got)%500 == 1 {
			ahead := want[size-len(got)]
			must(set.Edit(t.Context(), "k", []string{ahead + "+"}, []string{ahead, element}))
		}
	}
	assert.Equal(t, want, got)
	assert.NotEqual(t, want, must(set.Get(t.Context(), "k")))
	assert.Zero(t, db.Views(d))
}

func TestElementsEndWithTheirContextOrLoop(t *testing.T) {
	t.Parallel()
	d := openInMemory(t, quick("a"))
	set := groups(t, d)
	growSet(t, set, "k", 5000)
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	var last error
	read := 0
	for _, last = range set.Elements(ctx, "k") {
		cancel()
		read++
	}
	require.ErrorIs(t, last, context.Canceled)
	assert.Less(t, read, 1000, "it stops within a page")

	for range set.Elements(t.Context(), "k") {
		assert.Equal(t, 1, db.Views(d))
		break
	}
	assert.Zero(t, db.Views(d))
}

func TestStalledReadIsOvertakenRatherThanKeepAllThatIsRemoved(t *testing.T) {
	t.Parallel()
	const batches, batchSize = 220, 30 // 26 MiB
	set := groups(t, openInMemory(t, quick("a")))
	batch := func(i int) (names []string) {
		for j := range batchSize {
			names = append(names, fmt.Sprintf("%04d/%02d/%s", i, j, strings.Repeat("x", 4000)))
		}
		return names
	}
	for i := range batches {
		must(set.Add(t.Context(), "k", batch(i)...))
	}
	var last error
	read := 0
	for _, last = range set.Elements(t.Context(), "k") {
		for i := 0; read == 0 && i < batches; i++ {
			must(set.Remove(t.Context(), "k", batch(i)...))
		}
		read++
	}
	require.ErrorIs(t, last, db.ErrOvertaken)
}
