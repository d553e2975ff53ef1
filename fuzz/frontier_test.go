package fuzz_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/tidemark-project/tidemark/impl/convergence/frontier"
	"github.com/tidemark-project/tidemark/impl/platform/codec"
	"github.com/tidemark-project/tidemark/impl/platform/kv"
)

const originCount, highestSeq = 4, 8

func dotAt(origin, seq int) frontier.Dot {
	return frontier.Dot{Origin: frontier.Origin{byte(origin + 1)}, Seq: uint64(seq)}
}

type dotSet map[frontier.Dot]bool

// prefixes returns, for each origin, the end of its unbroken run of dots for which member is true.
func prefixes(member func(frontier.Dot) bool) (bounds frontier.Vector) {
	for origin := range originCount {
		seq := 0
		for member(dotAt(origin, seq+1)) {
			seq++
		}
		if seq > 0 {
			bounds = append(bounds, dotAt(origin, seq))
		}
	}
	return bounds
}

// archived is an archive of origins with its rows. It is so small that four origins reach all of it.
type archived struct {
	*frontier.Archive
	rows *kv.Overlay
}

func newArchive() archived {
	rows := kv.NewOverlay(&kv.Memory{})
	return archived{frontier.NewArchive(rows, 0, frontier.SmallestTuning().Leaf), rows}
}

// absorb archives all of b's origins but one.
func (a archived) absorb(b frontier.Bounds, busy frontier.Origin) frontier.Bounds {
	return a.Absorb(b, 0, func(o frontier.Origin) bool { return o != busy }, func(key string, value []byte) { a.rows.Put(0, key, value) })
}

// FuzzFrontier adds dots in any order to two frontiers that share an archive, and compares them with sets.
func FuzzFrontier(f *testing.F) {
	addChoices(f, 16)
	f.Fuzz(func(t *testing.T, data []byte) {
		c := choicesOf(data)
		var frontiers [2]frontier.Frontier
		archive := newArchive()
		sets := [2]dotSet{{}, {}}
		for range c.IntN(100) {
			side, dot := c.IntN(2), dotAt(c.IntN(originCount), 1+c.IntN(highestSeq))
			frontiers[side].Add(dot)
			sets[side][dot] = true
			bounds := frontiers[side].Bounds()
			switch c.IntN(8) {
			case 0, 1: // a checkpoint
				bounds = archive.absorb(bounds, dot.Origin)
			case 2: // a restart, after which the other frontier comes again from a peer
				other := &frontiers[1-side]
				listed := other.Bounds().Standalone()
				archive.Archive, bounds = frontier.ReadRoot(codec.NewReader(archive.AppendRoot(nil, bounds)), archive.rows, 0)
				*other = frontier.From(archive.Rebase(listed), other.Pending()...)
			}
			frontiers[side] = frontier.From(bounds, frontiers[side].Pending()...)
			requireFrontierOf(t, sets[0], &frontiers[0])
			requireFrontierOf(t, sets[1], &frontiers[1])
			require.NoError(t, archive.Err())
		}
		a, b := frontiers[0].Bounds(), frontiers[1].Bounds()
		both := prefixes(func(d frontier.Dot) bool { return sets[0][d] && sets[1][d] })
		require.Equal(t, both, a.Lowest(b).Vector())
		require.Equal(t, prefixes(func(d frontier.Dot) bool { return a.Covers(d) || b.Covers(d) }), a.Highest(b).Vector())
		require.Equal(t, string(both.AppendTo(nil)) == string(b.Vector().AppendTo(nil)), a.Includes(b))
	})
}

func requireFrontierOf(t *testing.T, set dotSet, f *frontier.Frontier) {
	var pending []frontier.Dot
	for origin := range originCount {
		unbroken := true
		for seq := 1; seq <= highestSeq+1; seq++ {
			dot := dotAt(origin, seq)
			unbroken = unbroken && set[dot]
			if set[dot] && !unbroken {
				pending = append(pending, dot)
			}
			if f.Contains(dot) != set[dot] || f.Bounds().Covers(dot) != unbroken {
				t.Fatalf("bounds %v and pending %v are wrong about %v in %v", f.Bounds().Vector(), f.Pending(), dot, set)
			}
		}
	}
	require.Equal(t, pending, f.Pending())
}
