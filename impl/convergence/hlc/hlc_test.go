package hlc_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/tidemark-project/tidemark/impl/convergence/hlc"
	"github.com/tidemark-project/tidemark/internal/seeded"
)

func TestMain(m *testing.M) { seeded.Main(m) }

var noon = time.Date(2026, 6, 1, 12, 0, 0, 0, time.UTC)

func TestNextIsAboveAllThatWasSeen(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var clock hlc.Clock
		var highest hlc.Timestamp
		for _, offset := range rapid.SliceOf(rapid.IntRange(-3, 3)).Draw(t, "offsets") {
			wall := noon.Add(time.Duration(offset) * time.Millisecond)
			seen := hlc.At(wall) + hlc.Timestamp(rapid.Uint16().Draw(t, "logical"))
			if rapid.Bool().Draw(t, "local") {
				seen = clock.Next(wall)
				require.Greater(t, seen, highest)
				require.GreaterOrEqual(t, seen, hlc.At(wall))
			}
			clock.Observe(seen)
			highest = max(highest, seen)
			require.Equal(t, highest, clock.Last())
		}
	})
}

func TestFullLogicalPartCarries(t *testing.T) {
	var clock hlc.Clock
	clock.Observe(hlc.At(noon) + 1<<16 - 1)
	assert.Equal(t, hlc.At(noon.Add(time.Millisecond)), clock.Next(noon))
}

func TestTimestampFromTheFutureIsNotClamped(t *testing.T) {
	var clock hlc.Clock
	clock.Observe(hlc.At(noon.Add(time.Hour)))
	assert.Equal(t, hlc.At(noon.Add(time.Hour))+1, clock.Next(noon))
}

func TestNoWallClockReachesTheBitThatKeysRefuse(t *testing.T) {
	for _, year := range []int{-1, 1969, 4200, 6500, 9999, 20000} {
		wall := time.Date(year, 1, 1, 0, 0, 0, 0, time.UTC)
		assert.Less(t, new(hlc.Clock).Next(wall), hlc.Timestamp(3<<61), year)
	}
}

func TestPreciselyOrdersWithinAMillisecond(t *testing.T) {
	assert.Equal(t, hlc.At(noon), hlc.Precisely(noon))
	assert.Less(t, hlc.Precisely(noon.Add(time.Microsecond)), hlc.Precisely(noon.Add(2*time.Microsecond)))
	assert.Less(t, hlc.Precisely(noon.Add(time.Millisecond-1)), hlc.Precisely(noon.Add(time.Millisecond)))
}
