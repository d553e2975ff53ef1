package verify

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/tidemark-project/tidemark/impl/convergence/sim"
	"github.com/tidemark-project/tidemark/internal/simcheck"
)

// clusters are the simulated runs of one protocol.
type clusters struct {
	runner    simcheck.Runner
	total     simcheck.Tally
	keepGoing bool // after a run has failed
}

// errCaught ends a series of runs at one that fails.
var errCaught = errors.New("caught")

func (c *clusters) collect(progress func(string), play func(func(simcheck.Outcome) error) error) (finding Finding, err error) {
	var tally simcheck.Tally
	err = play(func(outcome simcheck.Outcome) error {
		tally.Add(outcome)
		c.total.Add(outcome)
		progress(fmt.Sprintf("%d runs", tally.Runs))
		if outcome.Property != "" {
			finding.Faults = append(finding.Faults, fmt.Sprintf("%s violates %s\n%s", outcome.Trace.Name, outcome.Property, outcome.Detail))
			if !c.keepGoing {
				return errCaught
			}
		}
		return nil
	})
	if errors.Is(err, errCaught) {
		err = nil
	}
	finding.Covered = fmt.Sprintf("%d runs, %d events checked against the specification", tally.Runs, tally.Events)
	return finding, err
}

func (c *clusters) scenarios(ctx context.Context, progress func(string)) (Finding, error) {
	scripts, err := sim.Scenarios()
	if err != nil {
		return Finding{}, err
	}
	return c.collect(progress, func(report func(simcheck.Outcome) error) error { return c.runner.Scripts(ctx, scripts, report) })
}

func (c *clusters) seeds(count uint64) runFunc {
	return func(ctx context.Context, progress func(string)) (Finding, error) {
		return c.collect(progress, func(report func(simcheck.Outcome) error) error { return c.runner.Seeds(ctx, 1, count, report) })
	}
}

// coverage fails for an action that was never checked against the code, and
// for a counter that no run moved.
func (c *clusters) coverage(spec string) runFunc {
	return func(context.Context, func(string)) (finding Finding, err error) {
		actions, err := c.runner.Checker.Actions(spec)
		unreached, uncounted := c.total.Unreached(actions), c.total.Uncounted()
		for _, name := range append(unreached, uncounted...) {
			finding.Faults = append(finding.Faults, name+" never occurred in a run of "+spec)
		}
		finding.Covered = fmt.Sprintf("%d of %d occur in a trace", len(actions)-len(unreached), len(actions))
		if counters := len(c.total.Counts); counters > 0 {
			finding.Covered += fmt.Sprintf(", and %d of %d counters move", counters-len(uncounted), counters)
		}
		return finding, err
	}
}

// controls shows that these runs are able to fail: for each of the guards, some run must fail with it off.
func (c *clusters) controls(guards ...string) runFunc {
	const maxSeeds = 300
	return func(ctx context.Context, progress func(string)) (finding Finding, err error) {
		var caught []string
		for _, guard := range guards {
			progress(guard)
			runner := c.runner
			runner.Off = []string{guard}
			err := runner.Seeds(ctx, 1, maxSeeds, func(outcome simcheck.Outcome) error {
				switch outcome.Property {
				case "":
					return nil
				case simcheck.Conformance: // model and code disagree, which says nothing about the guard
					finding.Faults = append(finding.Faults, fmt.Sprintf("seed %d with %s off: %s", outcome.Seed, guard, outcome.Detail))
				default:
					caught = append(caught, fmt.Sprintf("%s (seed %d)", guard, outcome.Seed))
				}
				return errCaught
			})
			if err == nil {
				finding.Faults = append(finding.Faults, fmt.Sprintf("%d runs with %s off showed no fault", maxSeeds, guard))
			} else if !errors.Is(err, errCaught) {
				return finding, err
			}
		}
		finding.Covered = "caught: " + strings.Join(caught, ", ")
		return finding, nil
	}
}
