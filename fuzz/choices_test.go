package fuzz_test

import (
	"fmt"
	"testing"

	"github.com/zeebo/xxh3"

	"github.com/tidemark-project/tidemark/impl/platform/world"
)

// choices is a world.Chooser that reads a fuzzer's bytes: one for each choice, or more if there are
// many options. When the bytes run out, it continues with a random stream seeded by them, so that
// even a campaign's first, short inputs give complete and varied runs.
type choices struct {
	rest []byte
	tail world.Chooser
}

// choicesOf returns the choices that data stands for.
func choicesOf(data []byte) *choices { return &choices{data, world.Seeded(xxh3.Hash(data))} }

// IntN returns a number in [0, n).
func (c *choices) IntN(n int) int {
	var number uint64
	for width := n - 1; width > 0; width >>= 8 {
		if len(c.rest) == 0 {
			return c.tail.IntN(n)
		}
		number, c.rest = number<<8|uint64(c.rest[0]), c.rest[1:]
	}
	return int(number % uint64(n))
}

// addChoices seeds a target whose input is choices.
func addChoices(f *testing.F, count int) {
	f.Helper()
	for i := range count {
		f.Add(fmt.Append(nil, "seed ", i))
	}
}
