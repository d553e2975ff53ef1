package search

import (
	"cmp"
	"context"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/tidemark-project/tidemark/check/internal/eval"
	"github.com/tidemark-project/tidemark/check/internal/value"
)

// walk is one random behaviour.
type walk struct {
	steps    []Step
	found    *finding // what ended it early, in its last state
	narrowed constraintSet
}

// mix is the weights that one walk gives to actions. With equal weights all
// walks look alike: what adds and what removes cancel out, and a queue never
// fills. So each walk favours some actions and shuns others, which is known as
// swarm testing.
type mix struct {
	spread  float64 // weights lie between 1 and 2^spread
	shunned float64 // the chance that an action is taken only when no other can be
	weights map[string]float64
}

const shunnedWeight = 1e-9

func drawMix(random *rand.Rand) mix {
	spreads, shunned := []float64{0, 3, 6}, []float64{0, 0.1, 0.25, 0.5}
	return mix{spreads[random.IntN(len(spreads))], shunned[random.IntN(len(shunned))], map[string]float64{}}
}

func (m mix) weight(random *rand.Rand, action string) float64 {
	weight, drawn := m.weights[action]
	if !drawn {
		weight = math.Exp2(m.spread * random.Float64())
		if random.Float64() < m.shunned {
			weight = shunnedWeight
		}
		m.weights[action] = weight
	}
	return weight
}

// rank orders the successors of a state at random, and the walk takes the least.
//
// An action's rank is exponentially distributed with its weight as the rate, so
// an enabled action comes first in proportion to its weight. Then one of its
// calls, and one of that call's states, are picked uniformly. A call's rank is
// known before it is evaluated, so most calls lose without being evaluated.
type rank struct{ action, call, state float64 }

func (r rank) less(other rank) bool {
	return cmp.Or(cmp.Compare(r.action, other.action), cmp.Compare(r.call, other.call), cmp.Compare(r.state, other.state)) < 0
}

// walker takes walks on one goroutine.
type walker struct {
	*stepper
	simulation *simulation

	random      *rand.Rand
	mix         mix
	actionRanks map[string]float64 // in this step
}

func newWalker(s *simulation, machine *eval.Machine) *walker {
	return &walker{stepper: newStepper(s.model, machine), simulation: s, actionRanks: map[string]float64{}}
}

// walk takes the simulation's walk of that number, which nothing else affects.
func (w *walker) walk(ctx context.Context, number int) *walk {
	s := w.simulation
	w.random = rand.New(rand.NewPCG(s.walks.Seed, uint64(number)))
	w.mix = drawMix(w.random)
	current := &walk{steps: []Step{{State: s.initial[w.random.IntN(len(s.initial))]}}}
	for len(current.steps) <= s.walks.Depth && current.found == nil {
		current.found = cancelled(ctx)
		if current.found != nil || !w.step(current) {
			break
		}
	}
	return current
}

// step extends the walk by a random step, and reports whether there was one.
func (w *walker) step(current *walk) bool {
	last := len(current.steps) - 1
	from := current.steps[last].State
	w.setLevel(len(current.steps))
	// A step that changes nothing is worth taking, since a program may get it
	// wrong. Two in a row are not, and would fill the walks of a model that ends.
	mustChange := last > 0 && sameState(current.steps[last-1].State, from)

	var (
		chosen    Step
		best      = rank{action: math.Inf(1)}
		candidate rank
		enabled   bool
	)
	clear(w.actionRanks)
	wanted := func(action string) bool {
		candidate = rank{action: w.actionRank(action), call: w.random.Float64()}
		return candidate.less(best)
	}
	err := w.labeller.Successors(from, wanted, func(to eval.State, _ string) bool {
		enabled = true
		candidate.state = w.random.Float64()
		if !candidate.less(best) || (mustChange && sameState(from, to)) {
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
		best, chosen = candidate, Step{w.labeller.Call(), append(chosen.State[:0], to...)}
		return current.found == nil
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
	return true
}

func (w *walker) actionRank(action string) float64 {
	r, drawn := w.actionRanks[action]
	if !drawn {
		r = w.random.ExpFloat64() / w.mix.weight(w.random, action)
		w.actionRanks[action] = r
	}
	return r
}

func sameState(a, b eval.State) bool { return slices.EqualFunc(a, b, value.Equal) }
