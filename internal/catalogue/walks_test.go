package catalogue

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/tidemark-project/tidemark/tla"
)

// BenchmarkWalks walks each free model with all its properties. With -cpu 1, the collector shares the core.
func BenchmarkWalks(b *testing.B) {
	models, err := Models(tla.Files, Free)
	require.NoError(b, err)
	for _, m := range models {
		if m.Expect.Verdict != OK {
			continue
		}
		b.Run(m.Name, func(b *testing.B) {
			b.ReportAllocs()
			options := m.Options(1)
			options.Steps, options.Workers, options.Sometimes = 100_000, 1, nil
			var steps int64
			for b.Loop() {
				result, err := m.Check(b.Context(), options)
				require.NoError(b, err)
				steps += result.Transitions
			}
			b.ReportMetric(float64(steps)/b.Elapsed().Seconds(), "steps/s")
		})
	}
}
