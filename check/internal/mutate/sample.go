package mutate

import (
	"context"
	"slices"

	"github.com/tidemark-project/tidemark/check/internal/eval"
	"github.com/tidemark-project/tidemark/check/internal/search"
)

// sample is the walks that a model takes from one seed, with no mutant in it.
type sample struct {
	walks   [][]eval.State
	reached tally
}

func (j *judge) sample(ctx context.Context, seed uint64) (*sample, error) {
	return j.samples.get(seed, func() (*sample, error) {
		s := &sample{reached: tally{}}
		count, err := j.counter(ctx, j.Model.Model, s.reached)
		if err != nil {
			return nil, err
		}
		walks := j.walks(seed)
		walks.Each = func(walk []search.Step) error {
			states := make([]eval.State, len(walk))
			for i, step := range walk {
				states[i] = step.State
			}
			s.walks = append(s.walks, states)
			return count(walk)
		}
		result, err := search.Simulate(ctx, j.Model.Model, search.Options{Workers: 1}, walks)
		return s, j.requirePass(ctx, seed, result, err)
	})
}

func (j *judge) walks(seed uint64) search.Walks {
	return search.Walks{Seed: seed, Steps: j.plan.Steps, Depth: j.Depth, Unshrunk: true}.WithDefaults()
}

// tally counts, for each action and each "sometimes" check, the walks that reach it.
// A step that changes only ghosts or the model's own variables does not count for its action.
type tally map[string]int

// counter returns a function that adds a walk of the model to the tally.
func (j *judge) counter(ctx context.Context, model *eval.Model, t tally) (func([]search.Step) error, error) {
	machine, err := model.NewMachineContext(ctx, nil)
	if err != nil {
		return nil, err
	}
	actions := machine.Labeller().Actions()
	var predicates []*eval.Operator
	for _, name := range j.Sometimes {
		if slices.Contains(actions, name) {
			continue
		}
		predicate, err := model.Operator(name)
		if err != nil {
			return nil, err
		}
		predicates = append(predicates, predicate)
	}
	return func(walk []search.Step) error {
		reached := map[string]bool{}
		for i, step := range walk[1:] {
			if j.Changes(walk[i].State, step.State, false) {
				reached[step.Action.Name] = true
			}
			for _, predicate := range predicates {
				if reached[predicate.Name] {
					continue
				}
				from := step.State
				if predicate.Primed {
					from = walk[i].State
				}
				reached[predicate.Name], err = machine.HoldsStep(predicate, from, step.State)
				if err != nil {
					return err
				}
			}
		}
		for name, holds := range reached {
			if holds {
				t[name]++
			}
		}
		return nil
	}, nil
}
