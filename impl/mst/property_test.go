package mst_test

import (
	"errors"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/tidemark-project/tidemark/impl/mst"
)

var (
	// Few enough keys to collide, with the empty key and keys that prefix others.
	anyKey = rapid.OneOf(
		rapid.StringOfN(rapid.RuneFrom([]rune("012345")), 0, 3, -1),
		rapid.Map(rapid.IntRange(0, 300), numberedKey),
		rapid.Map(rapid.IntRange(126, 130), func(n int) string { return strings.Repeat("1", n) }),
	)
	anyValue   = rapid.SampledFrom([]string{"", "x", "y", strings.Repeat("long", 40)})
	anyOptions = rapid.SampledFrom([]mst.Options{
		{Fanout: 2}, {Fanout: 4}, {}, {Fanout: 64},
		{Level: func(key []byte) int { return len(key) % 5 * 100 }},
	})
	anyContent = rapid.Custom(func(t *rapid.T) content {
		c := numbered(rapid.IntRange(0, 300).Draw(t, "n"))
		maps.Copy(c, rapid.MapOf(anyKey, anyValue).Draw(t, "extra"))
		return c
	})
)

// variant returns c after a few changes, so that the two share subtrees.
func variant(t *rapid.T, c content) content {
	c = maps.Clone(c)
	for _, key := range rapid.SliceOf(anyKey).Draw(t, "deleted") {
		delete(c, key)
	}
	if rapid.Bool().Draw(t, "truncated") {
		through := anyKey.Draw(t, "through")
		maps.DeleteFunc(c, func(key, _ string) bool { return key <= through })
	}
	maps.Copy(c, rapid.MapOf(anyKey, anyValue).Draw(t, "set"))
	return c
}

func union(a, b content) content {
	c := maps.Clone(a)
	for key, value := range b {
		c[key] = max(c[key], value)
	}
	return c
}

func TestTreesAndTheirClonesBehaveLikeSortedMaps(t *testing.T) {
	errDisk := errors.New("disk")
	rapid.Check(t, func(t *rapid.T) {
		opts, first := anyOptions.Draw(t, "options"), anyContent.Draw(t, "content")
		s := newStore()
		trees, models := []*mst.Tree{build(t, s, opts, first)}, []content{first}
		tree, model := trees[0], models[0]

		// mutate tries op on a store that fails after a few reads, then on a sound one.
		mutate := func(t *rapid.T, op func() error) {
			s.reads = -rapid.IntRange(0, 8).Draw(t, "good reads")
			s.fail = func(mst.Hash) error {
				if s.reads > 0 {
					return errDisk
				}
				return nil
			}
			err := op()
			s.fail = nil
			if err != nil {
				require.ErrorIs(t, err, errDisk)
				requireHolds(t, tree, opts, model)
				require.NoError(t, op())
			}
		}
		t.Repeat(map[string]func(*rapid.T){
			"insert": func(t *rapid.T) {
				key, value := anyKey.Draw(t, "key"), anyValue.Draw(t, "value")
				var added bool
				mutate(t, func() (err error) {
					added, err = tree.Insert([]byte(key), []byte(value))
					return err
				})
				_, had := model[key]
				require.Equal(t, !had, added)
				model[key] = value
			},
			"delete": func(t *rapid.T) {
				key := rapid.SampledFrom(append(model.keys(), "absent")).Draw(t, "key")
				var removed bool
				mutate(t, func() (err error) {
					removed, err = tree.Delete([]byte(key))
					return err
				})
				_, had := model[key]
				require.Equal(t, had, removed)
				delete(model, key)
			},
			"truncate": func(t *rapid.T) {
				through, before, removed := numberedKey(rapid.IntRange(0, 300).Draw(t, "key")), len(model), 0
				mutate(t, func() (err error) {
					removed, err = tree.TruncateThrough([]byte(through))
					return err
				})
				maps.DeleteFunc(model, func(key, _ string) bool { return key <= through })
				require.Equal(t, before-len(model), removed)
			},
			"merge": func(t *rapid.T) {
				i := rapid.IntRange(0, len(trees)-1).Draw(t, "peer")
				mutate(t, func() error {
					_, err := tree.Merge(trees[i])
					return err
				})
				maps.Copy(model, union(model, models[i]))
			},
			"get": func(t *rapid.T) {
				key := anyKey.Draw(t, "key")
				value, found, err := tree.Get([]byte(key))
				require.NoError(t, err)
				want, has := model[key]
				require.Equal(t, has, found)
				require.Equal(t, want, string(value))
			},
			"ascend": func(t *rapid.T) {
				from, limit := anyKey.Draw(t, "from"), rapid.IntRange(1, 400).Draw(t, "limit")
				want := slices.DeleteFunc(model.keys(), func(key string) bool { return key < from })
				var got []string
				require.NoError(t, tree.Ascend([]byte(from), func(key, _ []byte) bool {
					got = append(got, string(key))
					return len(got) < limit
				}))
				require.True(t, slices.Equal(want[:min(limit, len(want))], got), "got %q", got)
			},
			"ends": func(t *rapid.T) { requireEnds(t, tree, model.keys()) },
			"root": func(t *rapid.T) { require.Equal(t, referenceRoot(opts, model), tree.Root()) },
			"flush and trim": func(t *rapid.T) {
				tree.Flush(s.Put)
				budget := rapid.IntRange(0, 4000).Draw(t, "budget")
				require.LessOrEqual(t, tree.Trim(budget), budget)
			},
			"evict": func(*rapid.T) { tree.Evict() },
			"reopen": func(*rapid.T) {
				i := slices.Index(trees, tree)
				tree = tree.At(tree.Flush(s.Put))
				trees[i] = tree
			},
			"clone": func(*rapid.T) {
				trees, models = append(trees, tree.Clone()), append(models, maps.Clone(model))
			},
			"switch": func(t *rapid.T) {
				i := rapid.IntRange(0, len(trees)-1).Draw(t, "tree")
				tree, model = trees[i], models[i]
			},
		})
		for i := range trees {
			requireHolds(t, trees[i], opts, models[i])
		}
	})
}

func requireEnds(t *rapid.T, tree *mst.Tree, keys []string) {
	require.Equal(t, len(keys) == 0, tree.Empty())
	count, err := tree.Len()
	require.NoError(t, err)
	require.Len(t, keys, count)
	first, hasFirst, err := tree.First()
	require.NoError(t, err)
	last, hasLast, err := tree.Last()
	require.NoError(t, err)
	require.Equal(t, []bool{count > 0, count > 0}, []bool{hasFirst, hasLast})
	if count > 0 {
		require.Equal(t, []string{keys[0], keys[count-1]}, []string{string(first.Key), string(last.Key)})
	}
}

func TestRootDependsOnlyOnContent(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		opts, c := anyOptions.Draw(t, "options"), anyContent.Draw(t, "content")
		tree := build(t, nil, opts, nil)
		for _, key := range rapid.Permutation(c.keys()).Draw(t, "inserts") {
			insert(t, tree, key, c[key])
		}
		requireHolds(t, tree, opts, c)

		deletes := rapid.Permutation(c.keys()).Draw(t, "deletes")
		for _, key := range deletes[:rapid.IntRange(0, len(c)).Draw(t, "how many")] {
			_, err := tree.Delete([]byte(key))
			require.NoError(t, err)
			delete(c, key)
		}
		requireHolds(t, tree, opts, c)
	})
}

func TestDiffListsExactlyTheDifferences(t *testing.T) {
	type change struct {
		key, a, b string
		inA, inB  bool
	}
	rapid.Check(t, func(t *rapid.T) {
		opts, base := anyOptions.Draw(t, "options"), anyContent.Draw(t, "content")
		a, b := variant(t, base), variant(t, base)
		var want, got []change
		for _, key := range union(a, b).keys() {
			c := change{key: key}
			c.a, c.inA = a[key]
			c.b, c.inB = b[key]
			if c.inA != c.inB || c.a != c.b {
				want = append(want, c)
			}
		}
		limit := rapid.IntRange(1, 400).Draw(t, "limit")
		treeA := build(t, nil, opts, a)
		treeB, _ := stored(t, opts, b)
		require.NoError(t, mst.Diff(treeA, treeB, func(c mst.Change) bool {
			got = append(got, change{string(c.Key), string(c.A), string(c.B), c.InA, c.InB})
			return len(got) < limit
		}))
		require.Equal(t, want[:min(limit, len(want))], got)
		requireHolds(t, treeA, opts, a)
		requireHolds(t, treeB, opts, b)
	})
}

func TestPullFetchesExactlyTheAbsentPages(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		opts, base := anyOptions.Draw(t, "options"), anyContent.Draw(t, "content")
		ours, theirs := variant(t, base), variant(t, base)
		local, here := stored(t, opts, ours)
		peer, there := stored(t, opts, theirs)

		differing := map[mst.Hash]bool{}
		for _, h := range reachable(t, there, peer.Root()) {
			if here.MemPages[h] == nil {
				differing[h] = true
			}
		}
		// Pages are left over without their descendants, from a pull or from an earlier tree.
		absent, fetched := maps.Clone(differing), map[mst.Hash]bool{}
		for _, h := range reachable(t, there, peer.Root()) {
			if leftOver := rapid.IntRange(0, 5).Draw(t, "left over"); leftOver < 2 {
				here.Put(h, there.MemPages[h])
				if leftOver == 0 {
					fetched[h] = true
					delete(absent, h)
				}
			}
		}

		var p mst.Pull
		require.NoError(t, p.Explore(local, fetched, peer.Root()))
		for len(p.Want) > 0 {
			arrived := rapid.Permutation(p.Want).Draw(t, "order")[:rapid.IntRange(1, len(p.Want)).Draw(t, "arrived")]
			for _, h := range arrived {
				require.True(t, absent[h], "asked for a page that is here")
				delete(absent, h)
				here.MemPages[h], fetched[h] = there.MemPages[h], true
			}
			require.NoError(t, p.Receive(local, fetched, arrived))
		}
		require.Empty(t, absent)
		require.Len(t, p.Got, len(differing))
		for _, got := range p.Got {
			page, err := mst.DecodePage(got.Hash, there.MemPages[got.Hash], opts)
			require.NoError(t, err)
			require.True(t, differing[got.Hash])
			require.Equal(t, page.Entries[0].Key, got.First)
		}

		taken, err := local.Merge(local.At(peer.Root()))
		require.NoError(t, err)
		merged := union(ours, theirs)
		var want []mst.Entry
		for _, key := range merged.keys() {
			if old, had := ours[key]; !had || old != merged[key] {
				want = append(want, mst.Entry{Key: []byte(key), Value: []byte(merged[key])})
			}
		}
		require.Equal(t, want, taken)
		requireHolds(t, local, opts, merged)
	})
}

func TestMergeOfADamagedTreeIsAllOrNothing(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		opts, theirs := anyOptions.Draw(t, "options"), anyContent.Draw(t, "content")
		theirs["never empty"] = ""
		ours := variant(t, theirs)
		local := build(t, nil, opts, ours)
		peer, there := stored(t, opts, theirs)
		lost := rapid.SampledFrom(reachable(t, there, peer.Root())).Draw(t, "lost")
		delete(there.MemPages, lost)

		if _, err := local.Merge(peer); err != nil {
			require.Equal(t, &mst.MissingPageError{Hash: lost}, err)
			requireHolds(t, local, opts, ours)
		} else {
			requireHolds(t, local, opts, union(ours, theirs))
		}
	})
}

func TestSalvageAccountsForEveryEntry(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		opts, c := anyOptions.Draw(t, "options"), anyContent.Draw(t, "content")
		c["never empty"] = ""
		tree, s := stored(t, opts, c)
		for _, h := range rapid.SliceOfN(rapid.SampledFrom(reachable(t, s, tree.Root())), 1, 3).Draw(t, "damaged") {
			s.Put(h, rapid.SampledFrom([][]byte{nil, []byte("garbage")}).Draw(t, "bytes"))
		}
		require.True(t, mst.IsLost(tree.Check()))

		// rest is what the walk has yet to account for.
		rest, previous := c.keys(), []byte(nil)
		var last mst.Loss
		require.NoError(t, tree.Salvage(func(key, value []byte) {
			require.Equal(t, rest[0], string(key))
			require.Equal(t, c[rest[0]], string(value))
			rest, previous = rest[1:], key
		}, func(loss mst.Loss) {
			require.Equal(t, previous, loss.After)
			rest, last = rest[loss.Len:], loss
			require.Equal(t, len(rest) == 0, loss.Before == nil)
			if loss.Before != nil {
				require.Equal(t, rest[0], string(loss.Before))
			}
		}))
		require.Empty(t, rest)

		if last.Before != nil {
			_, err := tree.TruncateThrough(last.Before)
			require.NoError(t, err)
			maps.DeleteFunc(c, func(key, _ string) bool { return key <= string(last.Before) })
			requireHolds(t, tree, opts, c)
		}
	})
}

func TestMarkKeepsAllThatATreeNeedsAndNoMore(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		opts, old := anyOptions.Draw(t, "options"), anyContent.Draw(t, "content")
		c := variant(t, old)
		tree, s := stored(t, opts, c)
		needed := len(s.MemPages)
		build(t, nil, opts, old).Flush(s.Put)

		live := reachable(t, s, tree.Root())
		require.Len(t, live, needed)
		maps.DeleteFunc(s.MemPages, func(h mst.Hash, _ []byte) bool { return !slices.Contains(live, h) })
		requireHolds(t, tree, opts, c)
	})
}

func reachable(t require.TestingT, pages mst.Pages, root mst.Hash) (hashes []mst.Hash) {
	require.NoError(t, mst.Mark(pages, root,
		func(h mst.Hash) bool { hashes = append(hashes, h); return true },
		func(h mst.Hash) error { return &mst.MissingPageError{Hash: h} }))
	return hashes
}
