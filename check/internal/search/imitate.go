package search

import (
	"slices"

	"github.com/tidemark-project/tidemark/check/internal/value"
)

// recipe is how the sampler made a step: its move, and the option that it picked at each choice.
type recipe struct {
	move    int
	choices []value.Value
}

// oneMove is an eval.Dice that tries all of one move.
type oneMove struct {
	move  int
	tried bool
}

func (d *oneMove) Move() (move int, ok bool) {
	ok, d.tried = !d.tried, true
	return d.move, ok
}

func (*oneMove) Pick(int, []value.Value, []int32) int { return 0 }

func (*oneMove) Skips(value.Value) bool { return false }

// maxSubstitutes bounds the options that an imitation tries in place of the original ones.
const maxSubstitutes = 32

// imitation is an eval.Dice that follows a recipe as closely as another state allows.
// Options often hold counters, which shift when earlier steps are removed.
type imitation struct {
	oneMove
	choices     []value.Value
	substitutes int
}

func (d *imitation) Pick(depth int, options []value.Value, untried []int32) int {
	if depth < len(d.choices) {
		if same := slices.IndexFunc(untried, func(i int32) bool { return value.Equal(options[i], d.choices[depth]) }); same >= 0 {
			return same
		}
	}
	d.substitutes++
	switch {
	case d.substitutes > maxSubstitutes:
		return -1
	case depth >= len(d.choices):
		return 0
	}
	closest, best := -1, 0.0
	for place, i := range untried {
		if score := similarity(d.choices[depth], options[i]); score > best {
			closest, best = place, score
		}
	}
	return closest
}

// similarity compares two values, from 0 for nothing in common to 1 for equal.
func similarity(a, b value.Value) float64 {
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
	for i, result := range a.Elems() {
		if other, ok := b.Get(a.KeyAt(i)); ok {
			sum += similarity(result, other)
		}
	}
	return sum / float64(max(a.Len(), b.Len()))
}
