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
		{"quick models", quickModels(specs)},
		{"scenarios", convergence.scenarios},
		{"random clusters", convergence.seeds(300)},
		{"actions of Convergence", convergence.coverage("Convergence")},
		{"guards off", convergence.controls("hold", "door", "all-witnesses")},
		{"histories", histories(20)},
		{"leader-based clusters", synchro.seeds(40)}, // Synchro's; --json shows this name, so it stays
	}
}

type runFunc = func(context.Context, func(string)) (Finding, error)
