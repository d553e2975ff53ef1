package verify

import (
	"context"
	"slices"
	"sync"
)

// Overlap starts the checks that mostly wait, so that they do so while the others compute. It
// returns the same list, in which running such a check only waits for its end. stop ends them early,
// and returns once they have cleaned up.
func Overlap(ctx context.Context, checks []Check) (overlapped []Check, stop func()) {
	ctx, cancel := context.WithCancel(ctx)
	var running sync.WaitGroup
	overlapped = slices.Clone(checks)
	for i, c := range checks {
		if !c.Waits {
			continue
		}
		result := sync.OnceValues(func() (Finding, error) { return c.Run(ctx, func(string) {}) })
		running.Go(func() { _, _ = result() }) // the caller gets the result
		overlapped[i].Run = func(_ context.Context, progress func(string)) (Finding, error) {
			progress("finishing")
			return result()
		}
	}
	return overlapped, func() {
		cancel()
		running.Wait()
	}
}
