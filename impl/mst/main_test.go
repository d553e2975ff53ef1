package mst_test

import (
	"encoding/binary"
	"maps"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/tidemark-project/tidemark/impl/mst"
	"github.com/tidemark-project/tidemark/internal/seeded"
)

func TestMain(m *testing.M) { seeded.Main(m) }

// content is what a tree should hold.
type content map[string]string

func (c content) keys() []string { return slices.Sorted(maps.Keys(c)) }

// store is a page store that counts its reads and can be made to fail.
type store struct {
	mst.MemPages
	reads int
	fail  func(mst.Hash) error
}

func newStore() *store { return &store{MemPages: mst.MemPages{}} }

func (s *store) Page(h mst.Hash) ([]byte, error) {
	s.reads++
	if s.fail != nil {
		if err := s.fail(h); err != nil {
			return nil, err
		}
	}
	return s.MemPages.Page(h)
}

func build(t require.TestingT, pages mst.Pages, opts mst.Options, c content) *mst.Tree {
	tree, err := mst.New(pages, opts)
	require.NoError(t, err)
	for _, key := range c.keys() {
		insert(t, tree, key, c[key])
	}
	return tree
}

// stored builds a tree whose pages are all in a new store, with none in memory.
func stored(t require.TestingT, opts mst.Options, c content) (*mst.Tree, *store) {
	s := newStore()
	tree := build(t, s, opts, c)
	tree.Flush(s.Put)
	tree.Evict()
	return tree, s
}

func insert(t require.TestingT, tree *mst.Tree, key, value string) {
	_, err := tree.Insert([]byte(key), []byte(value))
	require.NoError(t, err)
}

// pull fetches, one at a time, the pages of a peer's tree that local lacks.
func pull(local *mst.Tree, here, there mst.MemPages, root mst.Hash) (p mst.Pull, err error) {
	fetched := map[mst.Hash]bool{}
	for err = p.Explore(local, fetched, root); err == nil && len(p.Want) > 0; {
		h := p.Want[len(p.Want)-1]
		here[h], fetched[h] = there[h], true
		err = p.Receive(local, fetched, []mst.Hash{h})
	}
	return p, err
}

// requireHolds checks that tree is sound and is the one tree with content c.
func requireHolds(t require.TestingT, tree *mst.Tree, opts mst.Options, c content) {
	require.NoError(t, tree.Check())
	got := content{}
	require.NoError(t, tree.Ascend(nil, func(key, value []byte) bool {
		got[string(key)] = string(value)
		return true
	}))
	require.Equal(t, c, got)
	require.Equal(t, referenceRoot(opts, c), tree.Root())
}

// referenceRoot computes a root straight from the definition of the tree and
// of its page format, sharing no code with the package but the levels.
func referenceRoot(opts mst.Options, c content) mst.Hash {
	var root func(keys []string) mst.Hash
	root = func(keys []string) mst.Hash {
		if len(keys) == 0 {
			return mst.Hash{}
		}
		top := 0
		for _, key := range keys {
			top = max(top, opts.LevelOf([]byte(key)))
		}
		var entries []string
		var children []mst.Child
		start := 0
		for i := range len(keys) + 1 {
			if i < len(keys) {
				if opts.LevelOf([]byte(keys[i])) < top {
					continue
				}
				entries = append(entries, keys[i], c[keys[i]])
			}
			if top > 0 {
				children = append(children, mst.Child{Hash: root(keys[start:i]), Len: i - start})
			}
			start = i + 1
		}
		return mst.HashOf(encodePage(top, entries, children...))
	}
	return root(c.keys())
}

// encodePage encodes any page, valid or not. entries alternates keys and values.
func encodePage(level int, entries []string, children ...mst.Child) []byte {
	page := binary.AppendUvarint([]byte{1, byte(level)}, uint64(len(entries)/2))
	for pair := range slices.Chunk(entries, 2) {
		page = binary.AppendUvarint(page, uint64(len(pair[0])))
		page = binary.AppendUvarint(page, uint64(len(pair[1])))
		page = append(page, pair[0]+pair[1]...)
	}
	for _, child := range children {
		page = binary.AppendUvarint(page, uint64(child.Len))
		if child.Len > 0 {
			page = append(page, child.Hash[:]...)
		}
	}
	return page
}

func numberedKey(i int) string { return string(binary.BigEndian.AppendUint32(nil, uint32(i))) }

func numbered(n int) content {
	c := content{}
	for i := range n {
		c[numberedKey(i)] = "v"
	}
	return c
}

// byDigit reads a key's level from its last character: "b2" has level 2.
var byDigit = mst.Options{Level: func(key []byte) int {
	if len(key) == 0 {
		return 0
	}
	return int(key[len(key)-1]) - '0'
}}

func keysOnly(keys ...string) content {
	c := content{}
	for _, key := range keys {
		c[key] = ""
	}
	return c
}
