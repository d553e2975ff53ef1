package mutate

import (
	"cmp"
	"context"
	"slices"

	"github.com/tidemark-project/tidemark/check/internal/mutant"
)

// candidate is a mutant on trial. It belongs to one goroutine.
type candidate struct {
	*mutant.Mutant
	*family
	study *Study
	only  string // if not empty, the one property to check

	variants memo[*judge, *mutant.Variant]
	tried    []Trial
	Difference
}

// in compiles a model with the mutant in it.
func (c *candidate) in(j *judge) (*mutant.Variant, error) {
	return c.variants.get(j, func() (*mutant.Variant, error) {
		config := keeping(j.config, func(property string) bool { return c.only == "" || property == c.only })
		variant, err := j.With(c.Mutant, config)
		if err == nil {
			variant.InitProperties = nil // walks start from forks, which are not initial states
		}
		return variant, err
	})
}

// run takes a trial, unless the candidate has had it. The error is never the mutant's doing.
func (c *candidate) run(ctx context.Context, trial Trial) (*Kill, error) {
	if slices.Contains(c.tried, trial) {
		return nil, nil
	}
	c.tried = append(c.tried, trial)
	return c.on(ctx, trial, func(j *judge) (*Kill, error) {
		if trial.Seed == 0 {
			return c.search(ctx, j)
		}
		return c.walk(ctx, j, trial.Seed)
	})
}

// runReach is run for the check of reach, which takes every seed up to the trial's.
func (c *candidate) runReach(ctx context.Context, trial Trial) (*Kill, error) {
	return c.on(ctx, trial, func(j *judge) (*Kill, error) { return c.reach(ctx, j, trial.Seed) })
}

func (c *candidate) on(ctx context.Context, trial Trial, try func(*judge) (*Kill, error)) (*Kill, error) {
	j, err := c.study.judge(trial.Model)
	if err != nil {
		return nil, err
	}
	kill, err := try(j)
	// An interrupted evaluation fails too, and must not pass for a kill.
	if err := cmp.Or(ctx.Err(), err); err != nil || kill == nil {
		return nil, err
	}
	kill.Trial = trial
	return kill, nil
}

// repeat takes the trial of a hint again, if the plan still has it.
func (c *candidate) repeat(ctx context.Context, hint Kill) (*Kill, error) {
	plan := c.study.Plan
	switch {
	case !slices.Contains(plan.trials(), hint.Trial):
		return nil, nil
	case hint.Seed != 0 && hint.Cause == Unreached && plan.causeOf(hint.Property) != Unreached:
		return c.runReach(ctx, hint.Trial)
	}
	return c.run(ctx, hint.Trial)
}

// spend takes the trials of a budget until one kills.
func (c *candidate) spend(ctx context.Context, budget Budget) (*Kill, error) {
	for _, trial := range budget.trials() {
		if kill, err := c.run(ctx, trial); kill != nil || err != nil {
			return kill, err
		}
	}
	// What the original reaches stays in reach of a mutant that keeps all its steps.
	if len(budget.Walks) == 0 || (!c.Removes && !c.Uncompared) {
		return nil, nil
	}
	return c.runReach(ctx, Trial{budget.Walks[0], budget.Seeds})
}
