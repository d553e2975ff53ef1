package search

import (
	"context"
	"slices"

	"github.com/tidemark-project/tidemark/check/internal/eval"
	"github.com/tidemark-project/tidemark/check/internal/value"
)

const (
	// shrinkBudget bounds the steps that shrinking may generate. It counts steps, not
	// time, so that a seed always gives the same counterexample.
	shrinkBudget = 200_000
	// shortcutsPerMove bounds the successors by one move among which a shortcut is sought.
	shortcutsPerMove = 100
)

// Shrink shortens a behaviour that fails for a reason of the caller's. Given a
// behaviour, failsAt returns the number of states in its shortest failing
// prefix, or 0 if it does not fail. Every candidate is a behaviour of the model
// from the same initial state. The result is short, but need not be shortest.
// If ctx ends, it is the best so far.
func Shrink(ctx context.Context, model *eval.Model, opts Options, trace []Step, failsAt func([]Step) int) []Step {
	machine, err := model.NewMachineContext(ctx, opts.Constants)
	if err != nil || model.Next == nil {
		return trace
	}
	if length := failsAt(trace); length > 0 {
		trace = newStepper(model, machine).shrink(ctx, trace[:length], func(candidate []Step, _ int) int { return failsAt(candidate) })
	}
	return trace
}

// shrinkCounterexample keeps the verdict and the property that were found.
func (st *stepper) shrinkCounterexample(ctx context.Context, trace []Step, found *finding) []Step {
	return st.shrink(ctx, trace, func(candidate []Step, unchanged int) int {
		if !st.showsAgain(found, candidate, unchanged) {
			return 0
		}
		for i := unchanged; i < len(candidate); i++ {
			st.setLevel(i)
			if other := st.violation(candidate[i-1].State, candidate[i].State); other != nil {
				if other.verdict == found.verdict && other.property == found.property {
					return i + 1
				}
				return 0
			}
		}
		if found.verdict == Deadlock {
			return len(candidate)
		}
		return 0
	})
}

// showsAgain tests a candidate, after its unchanged states, for the fault that was found and no other.
// That rules out most candidates at a fraction of the cost of all properties.
func (st *stepper) showsAgain(found *finding, candidate []Step, unchanged int) bool {
	if found.verdict == Deadlock {
		return st.endsInDeadlock(candidate)
	}
	another := func(p *eval.Operator) bool { return p.Name != found.property }
	invariants := slices.DeleteFunc(slices.Clone(st.model.Invariants), another)
	stepProperties := slices.DeleteFunc(slices.Clone(st.model.StepProperties), another)
	for i := unchanged; i < len(candidate); i++ {
		st.setLevel(i)
		from, to := candidate[i-1].State, candidate[i].State
		if firstViolated(st.onState, invariants, to, nil) != nil || firstViolated(st.onStep, stepProperties, from, to) != nil {
			return true
		}
	}
	return false
}

func (st *stepper) endsInDeadlock(trace []Step) bool {
	last := len(trace) - 1
	st.setLevel(last)
	if last > 0 && !st.within(trace[last-1].State, trace[last].State) {
		return false
	}
	st.setLevel(len(trace))
	stuck := true
	err := st.labeller.Successors(trace[last].State, nil, func(eval.State, string) bool {
		stuck = false
		return false
	})
	return stuck && err == nil
}

func (st *stepper) within(from, to eval.State) bool {
	excluding, _ := st.excludedBy(from, to) // a constraint that cannot be evaluated also excludes the step
	return excluding == nil
}

type shrinker struct {
	*stepper
	sampler *eval.Sampler
	best    []Step
	recipes []recipe // by index in best
	budget  int
	// failsAt is as for Shrink, and is also told how many states the candidate
	// shares with the start of best.
	failsAt func(candidate []Step, unchanged int) int
}

// shrink takes shortcuts and removes steps, until neither helps.
func (st *stepper) shrink(ctx context.Context, trace []Step, failsAt func([]Step, int) int) []Step {
	if st.model.Stateful {
		return trace // its steps may not come out the same way twice
	}
	s := &shrinker{stepper: st, sampler: st.labeller.Sampler(), best: trace, budget: shrinkBudget, failsAt: failsAt}
	if !s.findRecipes() {
		return trace
	}
	for {
		before := len(s.best)
		for size := len(s.best) / 2; size > 0; size = smallerRun(size) {
			s.removeRuns(ctx, size)
		}
		s.takeShortcuts(ctx)
		if len(s.best) == before {
			return s.best
		}
	}
}

// findRecipes reports whether it found one for each step. An evaluation error can hide one.
func (s *shrinker) findRecipes() bool {
	s.recipes = make([]recipe, len(s.best))
	lastMove := map[string]int{} // by action; the likeliest for its next step
	for i := 1; i < len(s.best); i++ {
		s.setLevel(i)
		step, found := s.best[i], false
		for n := 0; n < s.sampler.Moves() && !found; n++ {
			move := (lastMove[step.Action.Name] + n) % s.sampler.Moves()
			_ = s.sampler.Successors(s.best[i-1].State, &oneMove{move: move}, step.hasAction, func(to eval.State) bool {
				found = sameState(to, step.State) && step.hasAction(s.labeller.Call().Name)
				if found {
					s.recipes[i] = recipe{move, s.sampler.Choices()}
				}
				return !found
			})
		}
		if !found {
			return false
		}
		lastMove[step.Action.Name] = s.recipes[i].move
	}
	return true
}

func (s Step) hasAction(name string) bool { return name == s.Action.Name }

// smallerRun returns the next length of run to try removing. It halves long ones, and tries every
// short length, since a few steps often undo each other and can only be removed together.
func smallerRun(size int) int { return max(size/2, min(size-1, 4)) }

func (s *shrinker) exhausted(ctx context.Context) bool { return s.budget <= 0 || ctx.Err() != nil }

// try builds a candidate from the first unchanged states of best, followed by the closest enabled
// match for each of steps, whose recipes are given. If the candidate still shows the failure, it becomes best.
func (s *shrinker) try(unchanged int, steps []Step, recipes []recipe) bool {
	candidate, made := slices.Clone(s.best[:unchanged]), slices.Clone(s.recipes[:unchanged])
	for i, original := range steps {
		s.budget--
		s.setLevel(len(candidate))
		from, length := candidate[len(candidate)-1].State, len(candidate)
		dice := &imitation{oneMove: oneMove{move: recipes[i].move}, choices: recipes[i].choices}
		// A step that cannot be evaluated is left out, like one that is not enabled.
		_ = s.sampler.Successors(from, dice, original.hasAction, func(to eval.State) bool {
			call := s.labeller.Call()
			if original.hasAction(call.Name) {
				candidate, made = append(candidate, Step{call, slices.Clone(to)}), append(made, recipe{dice.move, s.sampler.Choices()})
			}
			return len(candidate) == length
		})
		if len(candidate) > length && !s.within(from, candidate[length].State) {
			break // such a state can end a counterexample, but has no successors
		}
	}
	length := s.failsAt(candidate, unchanged)
	if length > 0 {
		s.best, s.recipes = candidate[:length], made[:length]
	}
	return length > 0
}

// takeShortcuts skips ahead wherever one step leads to a state that comes later.
func (s *shrinker) takeShortcuts(ctx context.Context) {
	latest := s.latestVisits()
	for i := 0; i+2 < len(s.best) && !s.exhausted(ctx); i++ {
		s.setLevel(i + 1)
		from, target := s.best[i].State, i+1
		var shortcut Step
		var made recipe
		for move := range s.sampler.Moves() {
			seen := 0
			// An evaluation error only means that there are fewer shortcuts to choose from.
			_ = s.sampler.Successors(from, &oneMove{move: move}, nil, func(to eval.State) bool {
				if j := latest[value.Fingerprint(to)]; j > target && sameState(to, s.best[j].State) && s.within(from, to) {
					target, shortcut, made = j, Step{s.labeller.Call(), s.best[j].State}, recipe{move, s.sampler.Choices()}
				}
				seen++
				return seen < shortcutsPerMove
			})
			s.budget -= seen
		}
		if target > i+1 && s.try(i+1, append([]Step{shortcut}, s.best[target+1:]...), append([]recipe{made}, s.recipes[target+1:]...)) {
			latest = s.latestVisits()
		}
	}
}

// latestVisits maps the fingerprint of each state to its last place in best.
func (s *shrinker) latestVisits() map[uint64]int {
	latest := make(map[uint64]int, len(s.best))
	for i, step := range s.best {
		latest[value.Fingerprint(step.State)] = i
	}
	return latest
}

// removeRuns tries to do without each run of size steps, as delta debugging does. It
// starts at the end, so that the steps to be replayed after a run are already few.
func (s *shrinker) removeRuns(ctx context.Context, size int) {
	stride := size
	if size <= 4 {
		stride = 1
	}
	for end := len(s.best); end > size && !s.exhausted(ctx); {
		if s.try(end-size, s.best[end:], s.recipes[end:]) {
			end = min(end-size, len(s.best))
		} else {
			end -= stride
		}
	}
}
