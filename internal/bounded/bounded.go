// Package bounded holds the decoders and parsers to a budget of memory, in their fuzz targets.
package bounded

import (
	"runtime/metrics"

	"github.com/stretchr/testify/require"
)

// Memory fails the test if decode allocates out of proportion to its input, as happens when a
// decoder trusts a length that it has read.
func Memory(t require.TestingT, inputSize int, decode func()) {
	const slack, perByte = 4 << 20, 512
	before := allocatedBytes()
	decode()
	require.LessOrEqual(t, allocatedBytes()-before, uint64(slack+perByte*inputSize), "bytes allocated for an input of %d", inputSize)
}

func allocatedBytes() uint64 {
	sample := []metrics.Sample{{Name: "/gc/heap/allocs:bytes"}}
	metrics.Read(sample)
	return sample[0].Value.Uint64()
}
