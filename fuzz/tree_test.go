package fuzz_test

import (
	"maps"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/tidemark-project/tidemark/impl/mst"
)

// mirroredTree is a tree, its own page store, and the map that it should equal.
type mirroredTree struct {
	*mst.Tree
	options mst.Options
	pages   mst.MemPages
	want    map[string]string
}

func newMirroredTree(t *testing.T, options mst.Options) *mirroredTree {
	pages := mst.MemPages{}
	tree, err := mst.New(pages, options)
	require.NoError(t, err)
	return &mirroredTree{tree, options, pages, map[string]string{}}
}

// FuzzTree edits two trees, and compares them with sorted maps.
func FuzzTree(f *testing.F) {
	addChoices(f, 16)
	f.Fuzz(func(t *testing.T, data []byte) {
		c := choicesOf(data)
		options := mst.Options{Fanout: 2 << c.IntN(4)}
		trees := []*mirroredTree{newMirroredTree(t, options), newMirroredTree(t, options)}
		for range c.IntN(200) {
			side := c.IntN(2)
			a, b := trees[side], trees[1-side]
			key := string([]byte{byte(c.IntN(96))})
			_, had := a.want[key]
			switch c.IntN(24) {
			default:
				a.want[key] = "xyz"[c.IntN(4):]
				added, err := a.Insert([]byte(key), []byte(a.want[key]))
				require.NoError(t, err)
				require.Equal(t, !had, added)
			case 0, 1, 2:
				delete(a.want, key)
				removed, err := a.Delete([]byte(key))
				require.NoError(t, err)
				require.Equal(t, had, removed)
			case 3:
				a.truncate(t, key)
			case 4:
				a.pull(t, b)
			case 5:
				a.diff(t, b)
			case 6:
				a.Flush(a.pages.Put)
				a.Trim(c.IntN(4) << 9)
			case 7:
				a.Root() // caches hashes, which later edits must drop
			}
		}
		trees[0].diff(t, trees[1])
		trees[0].audit(t)
		trees[1].audit(t)
	})
}

func (m *mirroredTree) truncate(t *testing.T, through string) {
	before := len(m.want)
	maps.DeleteFunc(m.want, func(key, _ string) bool { return key <= through })
	removed, err := m.TruncateThrough([]byte(through))
	require.NoError(t, err)
	require.Equal(t, before-len(m.want), removed)
}

// pull fetches the peer's pages a few at a time, and merges.
func (m *mirroredTree) pull(t *testing.T, peer *mirroredTree) {
	m.Flush(m.pages.Put)
	var pull mst.Pull
	root, fetched := peer.Flush(peer.pages.Put), map[mst.Hash]bool{}
	require.NoError(t, pull.Explore(m.Tree, fetched, root))
	for len(pull.Want) > 0 {
		missing := slices.Clone(pull.Want[max(len(pull.Want)-3, 0):])
		for _, h := range missing {
			require.NotNil(t, peer.pages[h], "the peer has no such page")
			m.pages[h], fetched[h] = peer.pages[h], true
		}
		require.NoError(t, pull.Receive(m.Tree, fetched, missing))
	}
	var news, got []string
	for _, key := range slices.Sorted(maps.Keys(peer.want)) {
		if ours, had := m.want[key]; !had || peer.want[key] > ours {
			m.want[key], news = peer.want[key], append(news, key+peer.want[key])
		}
	}
	merged, err := m.Merge(m.At(root))
	require.NoError(t, err)
	for _, entry := range merged {
		got = append(got, string(entry.Key)+string(entry.Value))
	}
	require.Equal(t, news, got)
}

func (m *mirroredTree) diff(t *testing.T, peer *mirroredTree) {
	type difference struct {
		key, a, b string
		inA, inB  bool
	}
	var want, got []difference
	either := maps.Clone(m.want)
	maps.Copy(either, peer.want)
	for _, key := range slices.Sorted(maps.Keys(either)) {
		a, inA := m.want[key]
		if b, inB := peer.want[key]; a != b || inA != inB {
			want = append(want, difference{key, a, b, inA, inB})
		}
	}
	require.NoError(t, mst.Diff(m.Tree, peer.Tree, func(c mst.Change) bool {
		got = append(got, difference{string(c.Key), string(c.A), string(c.B), c.InA, c.InB})
		return true
	}))
	require.Equal(t, want, got)
}

// audit compares the tree's content with the map, and its root with that of a tree built afresh from the map.
func (m *mirroredTree) audit(t *testing.T) {
	fresh := newMirroredTree(t, m.options)
	var want, got []string
	for _, key := range slices.Sorted(maps.Keys(m.want)) {
		want = append(want, key+m.want[key])
		_, err := fresh.Insert([]byte(key), []byte(m.want[key]))
		require.NoError(t, err)
	}
	require.NoError(t, m.Ascend(nil, func(key, value []byte) bool {
		got = append(got, string(key)+string(value))
		return true
	}))
	require.Equal(t, want, got)
	require.Equal(t, fresh.Root(), m.Root())
	require.NoError(t, m.Check())
}
