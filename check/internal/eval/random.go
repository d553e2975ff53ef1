package eval

import (
	"math/rand/v2"
	"slices"

	"github.com/tidemark-project/tidemark/check/internal/syntax"
	"github.com/tidemark-project/tidemark/check/internal/value"
)

// Random draws are seeded by the current state, so a state has the same successors
// on every machine and in every run, and a counterexample can be computed again.

func randomization() []builtin {
	return []builtin{
		withEffects(drawsRandom, binary("RandomSubset", randomSubset)),
		withEffects(drawsRandom, higherOrder("RandomSetOfSubsets", []int{0, 0, 0}, randomSetOfSubsets)),
		unsupported("TestRandomSetOfSubsets", 3, "TestRandomSetOfSubsets"),
	}
}

// randomSource is a machine's generator.
type randomSource struct {
	pcg    rand.PCG
	seeded bool // since this evaluation began
}

func (m *Machine) seed(seed uint64) { m.random = randomSource{*rand.NewPCG(seed, seed), true} }

// draw returns a random number in 0..n-1.
func (m *Machine) draw(n int) int {
	if !m.random.seeded {
		m.seed(value.Fingerprint(m.cur))
	}
	return rand.New(&m.random.pcg).IntN(n) //nolint:gosec // a sample of a model needs no secrecy
}

// drawnOnce gives a definition that reads no variable its own seed. It is then a
// constant, as in TLC, whichever state is the first to need it.
func drawnOnce(name string, run code) code {
	seed := value.String(name).Hash()
	return func(m *Machine) value.Value {
		outer := m.random
		m.seed(seed)
		m.expire(stateLevel)
		v := run(m)
		m.random = outer
		return v
	}
}

func randomElement(m *Machine, a operand) value.Value {
	set := a.set(m)
	if set.Len() == 0 {
		mismatch(a.expr, set, "a set that is not empty")
	}
	return set.Elems()[m.draw(set.Len())]
}

func randomSubset(m *Machine, size, set operand) value.Value {
	members := slices.Clone(set.set(m).Elems())
	k := min(size.natural(m), len(members))
	for i := range k {
		j := i + m.draw(len(members)-i)
		members[i], members[j] = members[j], members[i]
	}
	return value.Set(members[:k]...)
}

// randomSetOfSubsets draws k subsets of S, which have n members on average.
func randomSetOfSubsets(m *Machine, args []operand) value.Value {
	k, n, set := args[0].natural(m), args[1].natural(m), args[2].set(m)
	if n > set.Len() || (set.Len() < 31 && k > 1<<set.Len()) {
		syntax.Fail(args[0].expr.Pos, "%s does not have %d subsets of %d members on average", set.Brief(), k, n)
	}
	checkSize(args[0].expr.Pos, k)
	subsets := make([]value.Value, k)
	for i := range subsets {
		m.poll()
		kept := slices.DeleteFunc(slices.Clone(set.Elems()), func(value.Value) bool { return m.draw(set.Len()) >= n })
		subsets[i] = value.Set(kept...)
	}
	return value.Set(subsets...)
}
