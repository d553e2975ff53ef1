package search_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/tidemark-project/tidemark/check/internal/eval"
	"github.com/tidemark-project/tidemark/check/internal/search"
	"github.com/tidemark-project/tidemark/check/internal/syntax"
)

// These tests hold the liveness search against the meaning of temporal
// formulas, worked out directly on the lassos of small random systems.

const systemSize = 3

// lasso is the behaviour states[0], states[1], ... that returns to states[loop].
type lasso struct {
	states []int
	loop   int
}

func (l lasso) after(i int) int {
	if i+1 < len(l.states) {
		return i + 1
	}
	return l.loop
}

type formula struct {
	text  string
	holds func(l lasso, at int) bool
}

func not(f formula) formula {
	return formula{"~(" + f.text + ")", func(l lasso, i int) bool { return !f.holds(l, i) }}
}

func or(f, g formula) formula {
	return formula{"(" + f.text + `) \/ (` + g.text + ")", func(l lasso, i int) bool { return f.holds(l, i) || g.holds(l, i) }}
}

func and(f, g formula) formula {
	return formula{"(" + f.text + `) /\ (` + g.text + ")", not(or(not(f), not(g))).holds}
}

func eventually(f formula) formula {
	return formula{"<>(" + f.text + ")", func(l lasso, at int) bool {
		for i := min(at, l.loop); i < len(l.states); i++ {
			if f.holds(l, i) {
				return true
			}
		}
		return false
	}}
}

func always(f formula) formula { return formula{"[](" + f.text + ")", not(eventually(not(f))).holds} }

func leadsTo(f, g formula) formula {
	return formula{"(" + f.text + ") ~> (" + g.text + ")", always(or(not(f), eventually(g))).holds}
}

func predicate(t *rapid.T) formula {
	n := rapid.IntRange(0, systemSize-1).Draw(t, "state")
	is := formula{fmt.Sprint("x = ", n), func(l lasso, i int) bool { return l.states[i] == n }}
	return rapid.SampledFrom([]formula{is, not(is)}).Draw(t, "predicate")
}

// action is a set of steps that change the state.
type action [][2]int

func drawAction(t *rapid.T) (a action) {
	for range rapid.IntRange(1, 3).Draw(t, "steps") {
		from := rapid.IntRange(0, systemSize-1).Draw(t, "from")
		a = append(a, [2]int{from, (from + rapid.IntRange(1, systemSize-1).Draw(t, "by")) % systemSize})
	}
	return a
}

func (a action) String() string {
	var steps []string
	for _, s := range a {
		steps = append(steps, fmt.Sprintf(`(x = %d /\ x' = %d)`, s[0], s[1]))
	}
	return strings.Join(steps, ` \/ `)
}

func (a action) taken() formula {
	return formula{fmt.Sprintf("<<%s>>_x", a), func(l lasso, i int) bool {
		return slices.Contains(a, [2]int{l.states[i], l.states[l.after(i)]})
	}}
}

func (a action) fairness(t *rapid.T) formula {
	disabled := formula{holds: func(l lasso, i int) bool {
		return !slices.ContainsFunc(a, func(s [2]int) bool { return s[0] == l.states[i] })
	}}
	often := always(eventually(a.taken()))
	return rapid.SampledFrom([]formula{
		{fmt.Sprintf("WF_x(%s)", a), or(always(eventually(disabled)), often).holds},
		{fmt.Sprintf("SF_x(%s)", a), or(eventually(always(disabled)), often).holds},
	}).Draw(t, "fairness")
}

func drawProperty(t *rapid.T) formula {
	p, q, a := predicate(t), predicate(t), drawAction(t)
	return rapid.SampledFrom([]formula{
		eventually(p), always(eventually(p)), eventually(always(p)), leadsTo(p, q), leadsTo(p, always(q)),
		always(or(p, always(q))), or(p, eventually(q)), or(always(p), always(q)), or(eventually(p), eventually(always(q))),
		or(not(always(eventually(p))), always(eventually(q))), eventually(a.taken()), always(eventually(a.taken())), a.fairness(t),
	}).Draw(t, "property")
}

// someLasso reports whether a short lasso that extends the states is wanted.
func someLasso(states []int, wanted func(lasso) bool) bool {
	for loop := range states {
		if wanted(lasso{states, loop}) {
			return true
		}
	}
	for next := 0; next < systemSize && len(states) < 7; next++ {
		if next != states[len(states)-1] && someLasso(append(states, next), wanted) {
			return true
		}
	}
	return false
}

func TestLivenessAgreesWithTheSemantics(t *testing.T) {
	verdicts := map[search.Verdict]int{}
	rapid.Check(t, func(t *rapid.T) {
		a, b, c := drawAction(t), drawAction(t), drawAction(t)
		next, fair := slices.Concat(a, b, c), and(a.fairness(t), b.fairness(t))
		for range 20 {
			property := drawProperty(t)
			if rapid.Bool().Draw(t, "disjunction") {
				property = or(property, drawProperty(t))
			}
			moves := formula{holds: func(l lasso, i int) bool { return l.states[i] != l.states[l.after(i)] }}
			violation := and(and(always(or(not(moves), next.taken())), fair), not(property))
			violates := func(l lasso) bool { return violation.holds(l, 0) }

			result := checkText(t, fmt.Sprintf(`VARIABLE x Spec == x = 0 /\ [][%s]_x /\ %s P == %s`, next, fair.text, property.text))
			verdicts[result.Verdict]++
			if result.Verdict == search.OK {
				require.False(t, someLasso([]int{0}, violates), property.text)
				continue
			}
			found := lasso{loop: result.Loop.To}
			for _, step := range result.Trace {
				found.states = append(found.states, step.State[0].Int())
			}
			require.True(t, found.states[0] == 0 && violates(found), "%s on %v", property.text, found)
		}
	})
	require.Greater(t, verdicts[search.OK], 200)
	require.Greater(t, verdicts[search.Violated], 200)
}

func loadText(t require.TestingT, body string) *eval.Model {
	cfg, err := syntax.ParseConfig("M.cfg", []byte("SPECIFICATION Spec PROPERTY P CHECK_DEADLOCK FALSE"))
	require.NoError(t, err)
	model, err := eval.Load(fstest.MapFS{"M.tla": {Data: []byte("---- MODULE M ---- " + body + " ====")}}, "M.tla", cfg)
	require.NoError(t, err)
	return model
}

func checkText(t *rapid.T, body string) *search.Result {
	result, err := search.Check(t.Context(), loadText(t, body), search.Options{Workers: 1})
	require.NoError(t, err)
	return result
}

func TestOtherShapesAreRefused(t *testing.T) {
	model := loadText(t, `VARIABLE x Spec == x = 0 /\ [][x' = 1]_x P == <>(x = 0 /\ [](x = 1))`)
	_, err := search.Check(t.Context(), model, search.Options{})
	require.ErrorContains(t, err, "M.tla:1:69: the embedded checker does not support a temporal formula of this shape; use TLC")
}
