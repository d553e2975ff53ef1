package mutate

import (
	"context"
	"errors"
	"slices"

	"github.com/tidemark-project/tidemark/check/internal/eval"
	"github.com/tidemark-project/tidemark/check/internal/mutant"
	"github.com/tidemark-project/tidemark/check/internal/search"
	"github.com/tidemark-project/tidemark/check/internal/value"
)

// walksPerFork bounds the walks of a mutant that seldom differs.
const walksPerFork = 3

// Harm often follows soon after a fork. So half of the steps go to walks of this depth, which try more forks.
const shortDepth = 30

// walk takes random walks of the model with the mutant in it, from its forks if those can be found.
func (c *candidate) walk(ctx context.Context, j *judge, seed uint64) (*Kill, error) {
	control, err := j.sample(ctx, seed)
	if err != nil {
		return nil, err
	}
	variant, err := c.in(j)
	if err != nil {
		return j.verdict(nil, err), nil
	}
	digests, err := c.originalDigests(ctx, j, seed, control)
	if err != nil {
		return nil, err
	}
	if digests == nil || !startsAlike(ctx, variant, control) {
		c.Uncompared = true
		return j.verdict(search.Simulate(ctx, variant.Model, search.Options{Workers: 1}, j.walks(seed))), nil
	}
	compared := comparison{host: j.Host}
	compared.original, err = c.original(ctx, j)
	if err != nil {
		return nil, err
	}
	compared.mutated, err = newAffected(ctx, variant)
	for i := 0; i < len(control.walks) && err == nil; i++ {
		err = compared.follow(control.walks[i], digests[i])
	}
	if err != nil {
		return j.verdict(nil, err), nil
	}
	c.Adds, c.Removes = c.Adds || compared.Adds, c.Removes || compared.Removes
	return j.verdict(walkFrom(ctx, variant.Model, compared.forks, j.walks(seed))), nil
}

// startsAlike reports whether the mutant has every initial state that the sample used.
func startsAlike(ctx context.Context, variant *mutant.Variant, s *sample) bool {
	machine, err := variant.NewMachineContext(ctx, nil)
	if err != nil {
		return false
	}
	initial, err := (&affected{machine: machine, action: variant.Init}).successors(nil)
	return err == nil && !slices.ContainsFunc(s.walks, func(walk []eval.State) bool { return initial[value.Fingerprint(walk[0])] == nil })
}

// walkFrom checks the step of each fork, and walks on from there.
func walkFrom(ctx context.Context, model *eval.Model, forks []fork, walks search.Walks) (*search.Result, error) {
	machine, err := model.NewMachineContext(ctx, nil)
	if err != nil {
		return nil, err
	}
	opts := search.Options{Workers: 1}
	for _, f := range forks {
		violated, err := f.firstFalse(machine, model.StepProperties)
		if err != nil {
			return nil, err
		}
		if violated != nil {
			return &search.Result{Verdict: search.Violated, Property: violated.Name}, nil
		}
		excluding, err := f.firstFalse(machine, model.ActionConstraints)
		if err != nil {
			return nil, err
		}
		if excluding == nil {
			opts.From = append(opts.From, f.to)
		}
	}
	if opts.From == nil {
		return &search.Result{Verdict: search.OK}, nil
	}
	walks.Count, walks.Steps = walksPerFork*len(opts.From), max(walks.Steps/2, 1)
	short := walks
	short.Depth = min(walks.Depth, shortDepth)
	result, err := search.Simulate(ctx, model, opts, short)
	if err == nil && result.Verdict == search.OK {
		walks.Seed = ^walks.Seed // or they would begin as the short ones did
		result, err = search.Simulate(ctx, model, opts, walks)
	}
	if errors.Is(err, search.ErrNoInitialState) { // every fork is outside the constraints
		return &search.Result{Verdict: search.OK}, nil
	}
	return result, err
}

// firstFalse returns the first of the predicates that the fork's step breaks, or nil.
func (f fork) firstFalse(machine *eval.Machine, predicates []*eval.Operator) (*eval.Operator, error) {
	if f.from == nil {
		return nil, nil
	}
	for _, predicate := range predicates {
		if holds, err := machine.HoldsStep(predicate, f.from, f.to); !holds {
			return predicate, err
		}
	}
	return nil, nil
}
