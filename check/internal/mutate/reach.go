package mutate

import (
	"context"
	"maps"
	"slices"

	"github.com/tidemark-project/tidemark/check/internal/search"
)

// convincingWalks is how many walks of the control must reach something that no walk
// of the mutant does. If both could reach it alike, the chance of that is 2^-20.
// From suspiciousWalks on, it is worth taking more walks to find out.
const (
	convincingWalks = 20
	suspiciousWalks = 4
)

// reach looks for an action or a "sometimes" check that the mutant puts out of
// reach. It takes as many plain walks as the control, from the seeds up to `seeds`,
// and from further seeds of the plan while it has a suspicion.
func (c *candidate) reach(ctx context.Context, j *judge, seeds uint64) (*Kill, error) {
	variant, err := j.With(c.Mutant, keeping(j.config, func(string) bool { return false }))
	if err != nil {
		return j.verdict(nil, err), nil
	}
	reached, expected := tally{}, tally{}
	count, err := j.counter(ctx, variant.Model, reached)
	if err != nil {
		return j.verdict(nil, err), nil
	}
	suspicious := false
	for seed := uint64(1); seed <= seeds || (suspicious && seed <= j.plan.Thorough.Seeds); seed++ {
		control, err := j.sample(ctx, seed)
		if err != nil {
			return nil, err
		}
		walks := j.walks(seed)
		walks.Each, walks.Steps, walks.Count = count, 0, len(control.walks)
		if kill := j.verdict(search.Simulate(ctx, variant.Model, search.Options{Workers: 1}, walks)); kill != nil {
			return kill, nil
		}
		for name, walks := range control.reached {
			expected[name] += walks
		}
		missed := expected.commonestOutside(reached)
		if expected[missed] >= convincingWalks {
			return &Kill{Cause: Unreached, Property: missed}, nil
		}
		suspicious = expected[missed] >= suspiciousWalks
	}
	return nil, nil
}

// commonestOutside returns the name that most walks of t reach and none of other, or "".
func (t tally) commonestOutside(other tally) (commonest string) {
	for _, name := range slices.Sorted(maps.Keys(t)) {
		if other[name] == 0 && t[name] > t[commonest] {
			commonest = name
		}
	}
	return commonest
}
