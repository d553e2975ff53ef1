package search

import (
	"context"
	"slices"

	"github.com/tidemark-project/tidemark/check/internal/eval"
	"github.com/tidemark-project/tidemark/check/internal/value"
)

// walk is one random behaviour.
type walk struct {
	steps    []Step
	found    *finding // what ended it early, in its last state
	narrowed constraintSet
	reached  []string // a target for each time that one held
}

// walker takes walks on one goroutine.
type walker struct {
	*stepper
	simulation *simulation
	sampler    *eval.Sampler
	mix        *mix
}

func newWalker(s *simulation, machine *eval.Machine) *walker {
	st := newStepper(s.model, machine)
	st.lookFor(s.targets, s.opts.Coverage)
	sampler := st.labeller.Sampler()
	return &walker{stepper: st, simulation: s, sampler: sampler, mix: newMix(sampler.Moves())}
}

// walk takes the simulation's walk of that number, which nothing else affects.
func (w *walker) walk(ctx context.Context, number int) *walk {
	s := w.simulation
	w.mix.startWalk(s.walks.Seed, number)
	current := &walk{steps: make([]Step, 1, min(s.walks.Depth, usualDepth)+1)}
	current.steps[0].State = s.initial[w.mix.intN(len(s.initial))]
	for len(current.steps) <= s.walks.Depth && current.found == nil {
		current.found = cancelled(ctx)
		if current.found != nil || !w.step(current) {
			break
		}
	}
	return current
}

// usualDepth is the most steps that a walk makes room for before it has taken them.
const usualDepth = 1000

// step extends the walk by a random step, and reports whether there was one.
func (w *walker) step(current *walk) bool {
	last := len(current.steps) - 1
	from := current.steps[last].State
	w.setLevel(len(current.steps))
	// A step that changes nothing is worth taking, since a program may get it
	// wrong. Two in a row are not, and would fill the walks of a model that ends.
	mustChange := last > 0 && sameState(current.steps[last-1].State, from)

	var chosen Step
	var enabled bool
	w.mix.startStep()
	err := w.sampler.Successors(from, w.mix, nil, func(to eval.State) bool {
		enabled = true
		if mustChange && sameState(from, to) {
			return true
		}
		excluding, err := w.excludedBy(from, to)
		current.found = failed(err)
		if excluding != nil && err == nil {
			// As in a search, a state outside the constraints is checked but not entered.
			current.narrowed.add(excluding)
			current.found = w.violation(from, to)
			if current.found == nil {
				return true
			}
		}
		chosen = Step{w.labeller.Call(), slices.Clone(to)}
		return false
	})
	switch {
	case err != nil:
		current.found = failed(err)
		return false
	case !enabled && w.model.Config.CheckDeadlock:
		current.found = &finding{verdict: Deadlock}
		return false
	case chosen.Action.Name == "":
		return false
	}
	current.steps = append(current.steps, chosen)
	if current.found == nil {
		current.found = w.violation(from, chosen.State)
	}
	if current.found == nil {
		current.reached, err = w.reached(current.reached, from, chosen.State)
		current.found = failed(err)
	}
	return true
}

func sameState(a, b eval.State) bool { return slices.EqualFunc(a, b, value.Equal) }
