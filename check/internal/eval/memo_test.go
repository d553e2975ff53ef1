package eval_test

import (
	"math/rand/v2"
	"os"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/tidemark-project/tidemark/check/internal/eval"
	"github.com/tidemark-project/tidemark/check/internal/syntax"
	"github.com/tidemark-project/tidemark/check/internal/value"
)

func parts() *eval.Model {
	return must(eval.Load(os.DirFS("testdata"), "Parts.tla", must(syntax.ParseConfig("Parts.cfg", []byte("NEXT Next")))))
}

// randomNodes returns a function from some keys to records, which link to more of them.
func randomNodes(random *rand.Rand, depth int) value.Value {
	var nodes []value.Pair
	for _, key := range []string{"p", "q"} {
		fields := map[string]value.Value{"a": value.Int(random.IntN(2)), "b": value.Int(random.IntN(2))}
		if depth > 0 {
			fields["links"] = randomNodes(random, depth-1)
		}
		if random.IntN(3) > 0 {
			nodes = append(nodes, value.Pair{Key: value.String(key), Value: value.Record(fields)})
		}
	}
	return value.Func(nodes...)
}

func randomState(random *rand.Rand) eval.State {
	return eval.State{randomNodes(random, 1), value.Int(random.IntN(2))}
}

func TestWhatAMachineHasSeenChangesNoResult(t *testing.T) {
	model, random := parts(), rand.New(rand.NewPCG(1, 1))
	report, used := must(model.Operator("Report")), must(model.NewMachine(nil))
	used.MemoizeValues()
	for range 2000 {
		from, to := randomState(random), randomState(random)
		want := must(used.Fork().EvalStep(report, from, to))
		require.Equal(t, want.String(), must(used.EvalStep(report, from, to)).String(), "%v to %v", from, to)
	}
}

func TestAnExceptComparesAlikeWhetherOrNotItIsBuilt(t *testing.T) {
	model, random := parts(), rand.New(rand.NewPCG(1, 1))
	comparisons, m := must(model.Operator("Comparisons")), must(model.NewMachine(nil))
	matched := 0
	for range 2000 {
		from := randomState(random)
		to := slices.Clone(from)
		for i, node := range from[0].Elems() {
			field := value.String([]string{"a", "b"}[random.IntN(2)])
			to[0] = to[0].Replace(i, node.Put(field, value.Int(random.IntN(2))))
		}
		pairs := must(m.EvalStep(comparisons, from, to))
		require.True(t, pairs.SubsetOf(value.Set(values("<<TRUE, TRUE>>, <<FALSE, FALSE>>")...)), "%v to %v", from, to)
		matched += pairs.Len() - 1
	}
	require.Positive(t, matched)
}

// everyMove is dice that name each move once, and skip nothing.
type everyMove struct {
	random *rand.Rand
	left   int
}

func (d *everyMove) Move() (int, bool)      { d.left--; return d.left, d.left >= 0 }
func (d *everyMove) Skips(value.Value) bool { return false }

func (d *everyMove) Pick(_ int, _ []value.Value, untried []int32) int {
	return d.random.IntN(len(untried))
}

func TestTheMovesTogetherHaveJustTheSuccessorsOfNext(t *testing.T) {
	model, random := parts(), rand.New(rand.NewPCG(1, 1))
	m := must(model.NewMachine(nil))
	m.MemoizeValues()
	sampler := m.Labeller().Sampler()
	require.Greater(t, sampler.Moves(), 5)
	into := func(states map[uint64]bool) func(eval.State) bool {
		return func(to eval.State) bool {
			states[value.Fingerprint(to)] = true
			return true
		}
	}
	for range 2000 {
		from, want, got := randomState(random), map[uint64]bool{}, map[uint64]bool{}
		require.NoError(t, m.Fork().Successors(eval.Step{Action: model.Next, From: from}, into(want)))
		require.NoError(t, sampler.Successors(from, &everyMove{random, sampler.Moves()}, nil, into(got)))
		require.Equal(t, want, got, "from %v", from)
	}
}
