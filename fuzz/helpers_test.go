package fuzz_test

import (
	"fmt"
	"runtime/metrics"
	"testing"

	"github.com/stretchr/testify/require"
)

// addChoices seeds a target whose input is choices.
func addChoices(f *testing.F, count int) {
	f.Helper()
	for i := range count {
		f.Add(fmt.Append(nil, "seed ", i))
	}
}

// inBoundedMemory fails if decode allocates out of proportion to its input, as
// a decoder does that believes a length which it has read.
func inBoundedMemory(t *testing.T, inputSize int, decode func()) {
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
