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

// Checks returns the checks, to be run in order: some judge what earlier ones reached.
func Checks(specs fs.FS) []Check {
	checker := check.NewTraceChecker(specs)
	convergence := &clusters{runner: simcheck.Runner{Checker: checker, Protocol: simcheck.Convergence}}
	synchro := &clusters{runner: simcheck.Runner{Checker: checker, Protocol: simcheck.Synchro}}
	return []Check{
		{Name: "quick models", Run: quickModels(specs)},
		{Name: "walks of Convergence", Run: walks(specs, "convergence")},
		{Name: "walks of Synchro", Run: walks(specs, "synchro")},
		{Name: "replayed walks", Run: replays(specs,
			replay{"free-pair", 8000, followConvergence},
			replay{"free-snapshots", 4000, followConvergence},
			replay{"synchro-free-three", 4000, followSynchro})},
		{Name: "scenarios", Run: convergence.scenarios},
		{Name: "random clusters", Run: convergence.seeds(300)},
		{Name: "actions of Convergence", Run: convergence.coverage("Convergence")},
		{Name: "guards off", Run: convergence.controls("hold", "door", "all-witnesses")},
		{Name: "histories", Run: histories(20), Waits: true},
		{Name: "leader-based clusters", Run: synchro.seeds(40)}, // Synchro's; --json shows this name, so it stays
	}
}

type runFunc = func(context.Context, func(string)) (Finding, error)
