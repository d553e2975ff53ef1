package mutate

import (
	"context"
	"maps"
	"slices"

	"github.com/tidemark-project/tidemark/check/internal/eval"
	"github.com/tidemark-project/tidemark/check/internal/mutant"
	"github.com/tidemark-project/tidemark/check/internal/value"
)

// Most mutants behave like the original in nearly every state, and a plain walk
// would spend its time there. So we go along the control's walks, evaluate only
// the actions that the mutant changes, and note the states in which it has other
// successors. Its own walks start from those.
//
// A walk of the control is followed only as long as the mutant could have taken
// it too. So whatever is found from there is a true behaviour of the mutant.

// Difference says how a mutant's steps were seen to differ from the original's.
type Difference struct {
	Adds    bool // it has a step that the original lacks
	Removes bool // it lacks a step of the original
	// Uncompared means that some walks were taken with no comparison, so the others may be wrongly false.
	Uncompared bool
}

// fork is a place where a mutant leaves the original. It takes a step of its own
// from one state to another, or else it is at `to` with fewer steps, and from is nil.
type fork struct{ from, to eval.State }

// successorsPerStep bounds the work of a comparison, by the size of its sample. An
// action with more successors than that is cheaper to walk than to enumerate.
const successorsPerStep = 10

// affected enumerates the steps that a mutant may change, with or without the mutant.
type affected struct {
	machine   *eval.Machine
	action    *eval.Action
	generated int64
}

func newAffected(ctx context.Context, variant *mutant.Variant) (_ *affected, err error) {
	a := &affected{}
	a.action, err = variant.AffectedSteps()
	if err == nil {
		a.machine, err = variant.NewMachineContext(ctx, nil)
	}
	return a, err
}

// digest is equal for two actions that have the same successors equally often, in any order.
func (a *affected) digest(from eval.State) (sum uint64, err error) {
	err = a.machine.Successors(eval.Step{Action: a.action, From: from}, func(to eval.State) bool {
		sum += value.Fingerprint(to)
		a.generated++
		return true
	})
	return sum, err
}

// successors gives the successors by their fingerprints.
func (a *affected) successors(from eval.State) (map[uint64]eval.State, error) {
	states := map[uint64]eval.State{}
	err := a.machine.Successors(eval.Step{Action: a.action, From: from}, func(to eval.State) bool {
		states[value.Fingerprint(to)] = slices.Clone(to)
		return true
	})
	return states, err
}

// family is what the mutants of one definition share. It is safe for concurrent use.
type family struct {
	originals memo[*judge, *mutant.Variant]
	digests   memo[Trial, [][]uint64]
}

// original returns the steps that any mutant of the family may change.
func (c *candidate) original(ctx context.Context, j *judge) (*affected, error) {
	variant, err := c.originals.get(j, func() (*mutant.Variant, error) {
		bare := keeping(j.config, func(string) bool { return false })
		return j.Without(c.Mutant, bare)
	})
	if err != nil {
		return nil, err
	}
	return newAffected(ctx, variant)
}

// originalDigests returns a digest for each state of the sample, or nil if there are too many successors.
func (c *candidate) originalDigests(ctx context.Context, j *judge, seed uint64, s *sample) ([][]uint64, error) {
	return c.digests.get(Trial{j.name, seed}, func() (digests [][]uint64, err error) {
		original, err := c.original(ctx, j)
		if err != nil {
			return nil, err
		}
		var states int64
		for _, walk := range s.walks {
			row := make([]uint64, len(walk))
			for i, state := range walk {
				row[i], err = original.digest(state)
				states++
				if err != nil || original.generated > successorsPerStep*(states+j.plan.Steps/10) {
					return nil, err
				}
			}
			digests = append(digests, row)
		}
		return digests, nil
	})
}

// comparison finds the forks of one mutant.
type comparison struct {
	host              *mutant.Host
	original, mutated *affected
	forks             []fork
	Difference
}

// maxForksPerWalk keeps a mutant that differs everywhere from being compared everywhere.
const maxForksPerWalk = 32

// follow goes along a walk of the control. An error comes from the mutant.
func (c *comparison) follow(walk []eval.State, digests []uint64) error {
	limit := len(c.forks) + maxForksPerWalk
	for i := 0; i < len(walk) && len(c.forks) < limit; i++ {
		digest, err := c.mutated.digest(walk[i])
		if err != nil {
			return err
		}
		if digest == digests[i] {
			continue
		}
		lost, err := c.compareAt(walk[i])
		if err != nil || (i+1 < len(walk) && lost[value.Fingerprint(walk[i+1])] != nil) {
			return err
		}
	}
	return nil
}

// compareAt notes the fork in a state, if any, and returns the successors that the mutant lacks there.
func (c *comparison) compareAt(state eval.State) (lost map[uint64]eval.State, err error) {
	before, err := c.original.successors(state)
	if err != nil {
		return nil, err
	}
	after, err := c.mutated.successors(state)
	if err != nil {
		return nil, err
	}
	lost = without(before, after)
	added, removed := c.moving(state, without(after, before)), c.moving(state, lost)
	c.Adds, c.Removes = c.Adds || added != nil, c.Removes || removed != nil
	switch {
	case added != nil: // the state's fingerprint picks one, so that all kinds get their turn
		c.forks = append(c.forks, fork{state, added[value.Fingerprint(state)%uint64(len(added))]})
	case removed != nil:
		c.forks = append(c.forks, fork{to: state})
	}
	return lost, nil
}

func without(states, others map[uint64]eval.State) map[uint64]eval.State {
	rest := maps.Clone(states)
	maps.DeleteFunc(rest, func(key uint64, _ eval.State) bool { return others[key] != nil })
	return rest
}

// moving lists the successors in a fixed order, without the stuttering steps, which every specification allows.
func (c *comparison) moving(from eval.State, successors map[uint64]eval.State) (states []eval.State) {
	for _, key := range slices.Sorted(maps.Keys(successors)) {
		if c.host.Changes(from, successors[key], true) {
			states = append(states, successors[key])
		}
	}
	return states
}
