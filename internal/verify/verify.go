// Package verify is the list of checks that "tidemark verify" runs.
package verify

import (
	"context"
	"io/fs"

	"github.com/tidemark-project/tidemark/check"
	"github.com/tidemark-project/tidemark/internal/simcheck"
)

// Check is one row of the report. An error means that it could not be made.
type Check struct {
	Name string
	Run  func(ctx context.Context, progress func(status string)) (Finding, error)
	// Waits says that the check mostly waits for timers, and depends on no other; see [Overlap].
	Waits bool
}

// Finding is what a check covered, and what it found wrong.
type Finding struct {
	Covered string
	Faults  []string
}

// Checks returns the checks, to be run in order: some judge what earlier ones reached. The
// scenarios come first because they are the cheapest. Unless keepGoing is set, a check of many models or
// runs starts no more of them once one has failed.
func Checks(specs fs.FS, keepGoing bool) []Check {
	checker := check.NewTraceChecker(specs)
	convergence := &clusters{runner: simcheck.Runner{Checker: checker, Protocol: simcheck.Convergence}, keepGoing: keepGoing}
	synchro := &clusters{runner: simcheck.Runner{Checker: checker, Protocol: simcheck.Synchro}, keepGoing: keepGoing}
	return []Check{
		{Name: "scenarios", Run: convergence.scenarios},
		{Name: "quick models", Run: quickModels(specs, keepGoing)},
		{Name: "walks of Convergence", Run: walks(specs, "convergence", keepGoing)},
		{Name: "walks of Synchro", Run: walks(specs, "synchro", keepGoing)},
		{Name: "replayed walks", Run: replays(specs,
			replay{"free-pair", 8000, followConvergence},
			replay{"free-snapshots", 4000, followConvergence},
			replay{"synchro-free-three", 4000, followSynchro})},
		{Name: "random clusters", Run: convergence.seeds(300)},
		{Name: "actions of Convergence", Run: convergence.coverage("Convergence")},
		{Name: "guards off", Run: convergence.controls("hold", "door", "all-witnesses")},
		{Name: "histories", Run: histories(20), Waits: true},
		{Name: "leader-based clusters", Run: synchro.seeds(40)}, // Synchro's; --json shows this name, so it stays
	}
}

type runFunc = func(context.Context, func(string)) (Finding, error)
