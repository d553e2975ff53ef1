package tracecheck

import (
	"context"
	"slices"

	"github.com/tidemark-project/tidemark/check/internal/model"
)

// attempt asks an engine to follow the start of a path.
type attempt struct {
	*path
	length     int
	properties bool   // check invariants and action properties on the way
	due        []bool // due[n]: check the periodic invariants after n steps; nil means always
	history    bool   // keep the way to each state; only the embedded checker can
}

func (a attempt) isDue(n int) bool { return a.due == nil || a.due[n] }

// remarkDefinitions returns the definitions that the engine is to note in path.remarks, if it reaches the end.
func (a attempt) remarkDefinitions() []string {
	if !a.properties || a.length < len(a.steps) {
		return nil
	}
	return slices.DeleteFunc([]string{caveats, waivedPromises}, func(name string) bool { return !a.spec.model.HasDefinition(name) })
}

func (p *path) remark(definition string, texts ...string) {
	if p.remarks == nil {
		p.remarks = map[string][]string{}
	}
	p.remarks[definition] = append(p.remarks[definition], texts...)
}

// stop is where an attempt ended early.
type stop struct {
	at        int    // the step, counted from 1, or 0 for the initial state
	property  string // the one that fails after the step; if empty, the step was refused
	violating *visit // the state in which it fails; TLC gives none
	err       error  // what could not be evaluated, if that is why
}

// An engine returns a stop for each attempt, or nil for one that reached its end.
type engine func(context.Context, []attempt, func(steps int)) ([]*stop, error)

type outcome struct{ refusal, violation *stop }

const (
	basePeriod = 100
	// periodDivisor makes the period at least the number of steps so far divided by this, since a longer
	// history costs more to check.
	periodDivisor = 8
	// Each pass that looks for a violation's line cuts the window into this many parts.
	narrowing = 64
)

// walk follows every path. It is the same for both engines, so they name the same lines.
func walk(ctx context.Context, opts Options, paths []*path) ([]outcome, error) {
	follow := engine(followEmbedded)
	if opts.Engine == model.TLC {
		follow = followTLC
	}
	progress := opts.Progress
	if progress == nil {
		progress = ignoreProgress
	}
	outcomes := make([]outcome, len(paths))
	owners := map[*path]*outcome{}
	pending := make([]attempt, len(paths))
	for i, p := range paths {
		owners[p] = &outcomes[i]
		pending[i] = attempt{path: p, length: len(p.steps), properties: true, due: schedule(len(p.steps), opts.Period)}
	}
	for len(pending) > 0 {
		stops, err := follow(ctx, pending, progress)
		if err != nil {
			return nil, err
		}
		var next []attempt
		for i, a := range pending {
			switch stop, o := stops[i], owners[a.path]; {
			case stop == nil:
			case stop.property == "":
				o.refusal = stop
			default:
				if opts.KeepGoing && o.violation == nil {
					next = append(next, attempt{path: a.path, length: len(a.steps)})
				}
				o.violation = stop
				if stop.at > 0 && !a.due[stop.at-1] && len(a.periodic) > 0 {
					next = append(next, a.narrowed(stop.at))
				}
			}
		}
		pending = next
	}
	return outcomes, nil
}

// schedule returns the value for attempt.due: after which steps the periodic invariants are checked.
func schedule(steps, period int) []bool {
	due := make([]bool, steps+1)
	for n := 0; n < steps; {
		due[n] = true
		if period > 0 {
			n += period
		} else {
			n += max(basePeriod, n/periodDivisor)
		}
	}
	due[steps] = true
	return due
}

// narrowed returns an attempt that checks the periodic invariants more often between
// a violation and the last check that they passed, to find where they began to fail.
func (a attempt) narrowed(failed int) attempt {
	held := failed - 1
	for !a.due[held] {
		held--
	}
	a.length, a.due = failed, make([]bool, failed+1)
	for n := held; n < failed; n += max(1, (failed-held)/narrowing) {
		a.due[n] = true
	}
	a.due[failed] = true
	return a
}
