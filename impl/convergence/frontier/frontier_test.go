package frontier_test

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/tidemark-project/tidemark/impl/convergence/frontier"
	"github.com/tidemark-project/tidemark/impl/platform/codec"
	"github.com/tidemark-project/tidemark/internal/seeded"
)

func TestMain(m *testing.M) { seeded.Main(m) }

const maxSeq = 6

var origins = []frontier.Origin{{0: 1}, {0: 1, 15: 1}, {7: 9}, {8: 9}}

var anyDot = rapid.Custom(func(t *rapid.T) frontier.Dot {
	return frontier.Dot{Origin: rapid.SampledFrom(origins).Draw(t, "origin"), Seq: rapid.Uint64Range(1, maxSeq).Draw(t, "seq")}
})

var anyVector = rapid.Custom(func(t *rapid.T) (v frontier.Vector) {
	for _, dot := range rapid.SliceOfN(anyDot, 0, 5).Draw(t, "dots") {
		v = v.Raise(dot)
	}
	return v
})

func TestFrontierIsAnExactSetWithAPrefixBound(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var f frontier.Frontier
		set := map[frontier.Dot]bool{}
		for _, added := range rapid.SliceOfN(anyDot, 1, 40).Draw(t, "dots") {
			f.Add(added)
			set[added] = true
			for _, origin := range origins {
				unbroken := true
				for seq := uint64(1); seq <= maxSeq; seq++ {
					dot := frontier.Dot{Origin: origin, Seq: seq}
					unbroken = unbroken && set[dot]
					require.Equal(t, set[dot], f.Contains(dot))
					require.Equal(t, unbroken, f.Bounds().Covers(dot))
					require.Equal(t, set[dot] && !unbroken, slices.Contains(f.Pending(), dot))
				}
			}
		}
	})
}

func TestHighestAndLowestAreUnionAndIntersection(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		a, b, dot := anyVector.Draw(t, "a"), anyVector.Draw(t, "b"), anyDot.Draw(t, "dot")
		require.Equal(t, a.Covers(dot) || b.Covers(dot), frontier.Highest(a, b).Covers(dot))
		require.Equal(t, a.Covers(dot) && b.Covers(dot), a.Bounds().Lowest(b.Bounds()).Covers(dot))
		require.Equal(t, slices.Equal(frontier.Highest(a, b), a), a.CoversAll(b))
	})
}

func TestDeltaRoundTripsAndCostsOnlyWhatChanged(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		v, base := anyVector.Draw(t, "v"), anyVector.Draw(t, "base")
		encoded := v.Bounds().AppendDelta(nil, base.Bounds())
		r := codec.NewReader(encoded)
		require.Equal(t, v, frontier.ReadDelta(r, base.Bounds()).Vector())
		require.NoError(t, r.Finish())
		changed := slices.DeleteFunc(slices.Clone(origins), func(o frontier.Origin) bool { return v.Bound(o) == base.Bound(o) })
		require.Len(t, encoded, 1+len(changed)*frontier.MinDotSize)
	})
}

func TestUnsortedVectorIsRefused(t *testing.T) {
	r := codec.NewReader(frontier.Vector{{Origin: origins[1], Seq: 1}, {Origin: origins[0], Seq: 1}}.AppendTo(nil))
	frontier.ReadVector(r)
	require.ErrorIs(t, r.Finish(), codec.ErrMalformed)
}
