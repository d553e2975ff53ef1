package check

import (
	"context"
	"errors"
	"slices"

	"github.com/tidemark-project/tidemark/check/internal/search"
	"github.com/tidemark-project/tidemark/check/internal/value"
)

// shortenBudget bounds the states that each search for a shorter run may visit
// or replay. It counts states, not time, so that the result is repeatable.
const shortenBudget = 50_000

// After walks the budget is smaller. A model that is walked tends to have so many steps from
// each state that the searches would only start the program again and again.
const shortenBudgetAfterWalks = shortenBudget / 10

// shorten returns a failure with as short a run as it can find. Any failure of
// the program counts, not only one like the first.
//
// It first removes steps from the run. That finds a short run, but only one that
// resembles the first. So it then searches the shorter runs breadth first:
// those that take a shortest way to their last step, which are few, and then all,
// because a program can keep state that the model does not have.
func (d *driver) shorten(ctx context.Context, best *Failure, budget int) *Failure {
	fails := func(behaviour []search.Step) (states int) {
		_, err := d.follow(behaviour)
		failure, failed := errors.AsType[*Failure](err)
		if !failed {
			return 0
		}
		if len(failure.Steps) < len(best.Steps) {
			best = failure
		}
		return len(failure.Steps) + 1
	}
	search.Shrink(ctx, d.compiled, search.Options{}, best.found.Trace, fails)
	d.searchShorter(ctx, len(best.Steps), budget, true, fails)
	triedAll := d.searchShorter(ctx, len(best.Steps), budget, false, fails)
	best.Shortest = triedAll
	return best
}

// searchShorter tries the behaviours with fewer steps than limit, shortest first,
// until one fails. With oneWay, it extends only the first that reaches each state.
// It returns false if it had to give up.
func (d *driver) searchShorter(ctx context.Context, limit, budget int, oneWay bool, fails func([]search.Step) int) bool {
	seen := map[uint64]bool{}
	for queue := [][]search.Step{nil}; len(queue) > 0 && len(queue[0]) < limit; queue = queue[1:] {
		steps, _, err := d.space.Next(queue[0])
		if err != nil {
			return false
		}
		for _, step := range steps {
			behaviour := append(slices.Clip(queue[0]), step)
			budget -= len(behaviour)
			if budget < 0 || ctx.Err() != nil {
				return false
			}
			if fails(behaviour) > 0 {
				return true
			}
			if key := value.Fingerprint(step.State); !oneWay || !seen[key] {
				seen[key] = true
				queue = append(queue, behaviour)
			}
		}
	}
	return true
}
