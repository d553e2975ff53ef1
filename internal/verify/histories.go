package verify

import (
	"context"
	"fmt"

	workload "github.com/tidemark-project/tidemark/internal/workload/convergence"
	"github.com/tidemark-project/tidemark/linearizability"
)

// histories runs the real library under concurrent clients. A search that does not finish is a fault.
func histories(runs uint64) runFunc {
	return func(ctx context.Context, progress func(string)) (finding Finding, err error) {
		var tally workload.Tally
		err = workload.Run(ctx, workload.Options{Seed: 1, Runs: runs}, func(outcome workload.Outcome) error {
			tally.Add(outcome)
			progress(fmt.Sprintf("%d of %d", tally.Histories, runs))
			if outcome.Verdict == linearizability.OK {
				return nil
			}
			text, err := outcome.Explain(ctx, "")
			finding.Faults = append(finding.Faults, "history of "+text)
			return err
		})
		finding.Covered = fmt.Sprintf("%d of the real library, %d operations (%d overlapping), %d snapshots installed",
			tally.Histories, tally.Operations, tally.Overlapping, tally.Installs)
		return finding, err
	}
}
