package search

import (
	"cmp"
	"context"
	"slices"

	"github.com/tidemark-project/tidemark/check/internal/eval"
	"github.com/tidemark-project/tidemark/check/internal/value"
)

// shrinkBudget bounds the steps that shrinking may replay. It counts steps, not
// time, so that a seed always gives the same counterexample.
const shrinkBudget = 200_000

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
		for i := unchanged; i < len(candidate); i++ {
			st.setLevel(i)
			if other := st.violation(candidate[i-1].State, candidate[i].State); other != nil {
				if other.verdict == found.verdict && other.property == found.property {
					return i + 1
				}
				return 0
			}
		}
		if found.verdict == Deadlock && st.endsInDeadlock(candidate) {
			return len(candidate)
		}
		return 0
	})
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
	best   []Step
	budget int
	// failsAt is as for Shrink, and is also told how many states the candidate
	// shares with the start of best.
	failsAt func(candidate []Step, unchanged int) int
}

// shrink takes shortcuts and removes steps, until neither helps.
func (st *stepper) shrink(ctx context.Context, trace []Step, failsAt func([]Step, int) int) []Step {
	if st.model.Stateful {
		return trace // its steps may not come out the same way twice
	}
	s := &shrinker{stepper: st, best: trace, budget: shrinkBudget, failsAt: failsAt}
	for {
		before := len(s.best)
		s.takeShortcuts(ctx)
		for size := len(s.best) / 2; size > 0; size = smallerRun(size) {
			s.removeRuns(ctx, size)
		}
		if len(s.best) == before {
			return s.best
		}
	}
}

// smallerRun returns the next length of run to try removing. It halves long ones, and tries every
// short length, since a few steps often undo each other and can only be removed together.
func smallerRun(size int) int { return max(size/2, min(size-1, 4)) }

func (s *shrinker) exhausted(ctx context.Context) bool { return s.budget <= 0 || ctx.Err() != nil }

// try builds a candidate from the first unchanged states of best, followed by the closest
// enabled match for each of steps. If the candidate still shows the failure, it becomes best.
func (s *shrinker) try(unchanged int, steps []Step) bool {
	candidate := slices.Clone(s.best[:unchanged])
	for _, original := range steps {
		s.budget--
		s.setLevel(len(candidate))
		from := candidate[len(candidate)-1].State
		step, enabled := s.closestStep(from, original)
		if !enabled {
			continue
		}
		candidate = append(candidate, step)
		if !s.within(from, step.State) {
			break // such a state can end a counterexample, but has no successors
		}
	}
	length := s.failsAt(candidate, unchanged)
	if length > 0 {
		s.best = candidate[:length]
	}
	return length > 0
}

// takeShortcuts skips ahead wherever one step leads to a state that comes later.
func (s *shrinker) takeShortcuts(ctx context.Context) {
	latest := s.latestVisits()
	for i := 0; i+2 < len(s.best) && !s.exhausted(ctx); i++ {
		s.budget--
		s.setLevel(i + 1)
		from, target, shortcut := s.best[i].State, i+1, Step{}
		// An evaluation error only means that there are fewer shortcuts to choose from.
		_ = s.labeller.Successors(from, nil, func(to eval.State, _ string) bool {
			if j := latest[value.Fingerprint(to)]; j > target && sameState(to, s.best[j].State) && s.within(from, to) {
				target, shortcut = j, Step{s.labeller.Call(), s.best[j].State}
			}
			return true
		})
		if target > i+1 && s.try(i+1, slices.Concat([]Step{shortcut}, s.best[target+1:])) {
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

// removeRuns tries to do without each run of size steps, as delta debugging does.
func (s *shrinker) removeRuns(ctx context.Context, size int) {
	stride := size
	if size <= 4 {
		stride = 1
	}
	for start := 1; start+size <= len(s.best) && !s.exhausted(ctx); {
		if !s.try(start, s.best[start+size:]) {
			start += stride
		}
	}
}

// closestStep returns the step from a state that is most like the original: one
// of the same action, with the nearest arguments and then the nearest state.
// Arguments often hold counters, which shift when earlier steps are removed.
func (s *shrinker) closestStep(from eval.State, original Step) (closest Step, enabled bool) {
	var bestArgs, bestState float64
	sameAction := func(action string) bool { return action == original.Action.Name }
	err := s.labeller.Successors(from, sameAction, func(to eval.State, _ string) bool {
		call := s.labeller.Call()
		args, state := similarity(original.Action.Args, call.Args), similarity(original.State, to)
		if args > 0 && cmp.Or(cmp.Compare(args, bestArgs), cmp.Compare(state, bestState)) > 0 {
			closest, bestArgs, bestState = Step{call, slices.Clone(to)}, args, state
		}
		return true
	})
	return closest, err == nil && bestArgs > 0
}

// similarity compares two lists, from 0 for nothing in common to 1 for equal.
func similarity(a, b []value.Value) float64 {
	if len(a) != len(b) {
		return 0
	}
	if len(a) == 0 {
		return 1
	}
	var sum float64
	for i := range a {
		sum += valueSimilarity(a[i], b[i])
	}
	return sum / float64(len(a))
}

func valueSimilarity(a, b value.Value) float64 {
	switch {
	case a.Kind() != b.Kind():
		return 0
	case value.Equal(a, b):
		return 1
	case a.IsInt():
		return 1 / (2 + float64(max(a.Int(), b.Int())) - float64(min(a.Int(), b.Int())))
	case a.Kind() == value.KindSet:
		return float64(1+value.Intersection(a, b).Len()) / float64(2+max(a.Len(), b.Len()))
	case a.Kind() != value.KindFunc:
		return 0
	}
	var sum float64
	for _, pair := range a.Pairs() {
		if other, ok := b.Get(pair.Key); ok {
			sum += valueSimilarity(pair.Value, other)
		}
	}
	return sum / float64(max(a.Len(), b.Len()))
}
