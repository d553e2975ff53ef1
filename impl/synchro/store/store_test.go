package store

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// load reads a view as a joiner would get it.
func load(tb testing.TB, v *View) (loaded *Store, chunks int) {
	loaded = &Store{}
	for chunk := range v.Chunks() {
		require.NoError(tb, loaded.Apply(chunk))
		chunks++
	}
	return loaded, chunks
}

func TestAViewIgnoresLaterWrites(t *testing.T) {
	var s Store
	for i := range 20_000 {
		s.put(fmt.Sprint(i), strings.Repeat("old", 10))
	}
	v, digest := s.View(), s.Digest()
	written := make(chan struct{})
	go func() { // beside the reader, as a node's loop does
		defer close(written)
		for i := range 10_000 {
			s.put(fmt.Sprint(i), "new")
			s.delete(fmt.Sprint(19_999 - i))
		}
	}()
	loaded, chunks := load(t, v)
	<-written
	value, _ := loaded.Get("1")
	assert.Equal(t, strings.Repeat("old", 10), value)
	assert.Equal(t, 20_000, loaded.Len())
	assert.Equal(t, digest, loaded.Digest())
	assert.Greater(t, chunks, 2)
}

func TestTheTotalsDependOnTheContentsAlone(t *testing.T) {
	var s Store
	random, want := rand.New(rand.NewPCG(1, 1)), map[string]string{}
	for i := range 2000 {
		key := fmt.Sprint(random.IntN(100))
		if random.IntN(3) == 0 {
			require.NoError(t, s.Apply(AppendDelete(nil, key)))
			delete(want, key)
		} else {
			want[key] = fmt.Sprint(i)
			require.NoError(t, s.Apply(AppendPut(nil, key, want[key])))
		}
	}
	require.Equal(t, want, maps.Collect(s.View().All()))
	loaded, _ := load(t, s.View())
	assert.Equal(t, loaded.Digest(), s.Digest())
	assert.Equal(t, loaded.Bytes(), s.Bytes())
}

func BenchmarkSnapshot(b *testing.B) {
	for _, keys := range []int{1000, 1_000_000} {
		b.Run(fmt.Sprint(keys), func(b *testing.B) {
			var s Store
			for i := range keys {
				s.put(fmt.Sprint("key ", i), strings.Repeat("v", 100))
			}
			for b.Loop() {
				load(b, s.View())
			}
		})
	}
}
