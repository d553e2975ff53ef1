package mutate

import (
	"context"
	"errors"
	"slices"

	"github.com/tidemark-project/tidemark/check/internal/mutant"
	"github.com/tidemark-project/tidemark/check/internal/search"
)

// A mutant may make a model infinite. So its search ends at this many times the
// states of the control, or at minStates if that is more.
const (
	stateFactor = 3
	minStates   = 2000
)

func (j *judge) controlSearch(ctx context.Context) (*search.Result, error) {
	return j.searched.get(struct{}{}, func() (*search.Result, error) {
		result, err := search.Check(ctx, j.Model.Model, search.Options{Workers: 1, Coverage: true, Sometimes: j.Sometimes})
		return result, j.requirePass(ctx, 0, result, err)
	})
}

// takes reports whether the control took an action that the mutant changes.
func (j *judge) takes(control *search.Result, m *mutant.Mutant) bool {
	return slices.ContainsFunc(control.Actions, func(action search.ActionCount) bool {
		return action.Count > 0 && j.Affects(m, action.Name)
	})
}

// search explores all the states of the model with the mutant in it.
func (c *candidate) search(ctx context.Context, j *judge) (*Kill, error) {
	control, err := j.controlSearch(ctx)
	if err != nil || !j.takes(control, c.Mutant) {
		return nil, err
	}
	variant, err := c.in(j)
	if err != nil {
		return j.verdict(nil, err), nil
	}
	opts := search.Options{Workers: 1, Sometimes: j.Sometimes, MaxStates: max(stateFactor*control.Distinct, minStates)}
	result, err := search.Check(ctx, variant.Model, opts)
	if errors.Is(err, search.ErrNoFairBehaviour) {
		return &Kill{Cause: Unreached, Property: "a fair behaviour"}, nil
	}
	return j.verdict(result, err), nil
}
