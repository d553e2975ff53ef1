package search

import (
	"slices"

	"github.com/tidemark-project/tidemark/check/internal/eval"
	"github.com/tidemark-project/tidemark/check/internal/syntax"
	"github.com/tidemark-project/tidemark/check/internal/value"
)

const maxGroup = 50_000

// symmetryGroup returns every permutation that those of SYMMETRY generate.
func symmetryGroup(model *eval.Model, m *eval.Machine) (group []value.Value, err error) {
	if model.Symmetry == nil {
		return nil, nil
	}
	given, err := m.Eval(model.Symmetry, nil)
	if err != nil {
		return nil, err
	}
	defer syntax.Catch(&err)
	if given.Kind() != value.KindSet || slices.ContainsFunc(given.Elems(), notPermutation) {
		syntax.Fail(model.Symmetry.Pos, "a symmetry must be a set of permutations of model values")
	}
	var generators []value.Value
	group = []value.Value{value.Seq()}
	known := map[uint64]bool{group[0].Hash(): true}
	for _, p := range given.Elems() {
		if known[compose(p, group[0]).Hash()] {
			continue
		}
		generators = append(generators, p)
		for i := 0; i < len(group); i++ {
			for _, g := range generators {
				if q := compose(g, group[i]); !known[q.Hash()] {
					known[q.Hash()], group = true, append(group, q)
				}
			}
			if len(group) > maxGroup {
				syntax.Refuse(model.Symmetry.Pos, "a symmetry of more than 50,000 permutations")
			}
		}
	}
	return group, nil
}

func notPermutation(p value.Value) bool {
	return !p.HasDomain(value.Set(p.Elems()...)) ||
		slices.ContainsFunc(p.Elems(), func(v value.Value) bool { return v.Kind() != value.KindModel })
}

// compose returns p after q, on just the points that it moves.
func compose(p, q value.Value) value.Value {
	var moves []value.Pair
	for _, x := range value.Union(p.Domain(), q.Domain()).Elems() {
		y := x
		for _, f := range []value.Value{q, p} {
			if image, ok := f.Get(y); ok {
				y = image
			}
		}
		if !value.Equal(x, y) {
			moves = append(moves, value.Pair{Key: x, Value: y})
		}
	}
	return value.Func(moves...)
}
