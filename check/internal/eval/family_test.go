package eval_test

import (
	"context"
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tidemark-project/tidemark/check/internal/eval"
)

// Each of these would run for hours.
func TestTheContextEndsOneLongEvaluation(t *testing.T) {
	for _, endless := range []string{
		`\A a, b, c, d \in 1..1000 : a + b + c + d > 0`,
		`{a \in 1..999 : {b \in 1..999 : {c \in 1..999 : [d \in 1..999 |-> a + b + c][1] = 0} = {}} = {}} = {}`,
		`LET RECURSIVE F(_) F(n) == n = 0 \/ (F(n - 1) /\ F(n - 1)) IN F(60)`,
		`(CHOOSE s \in SUBSET (1..60) : s = 1..60) = {}`,
	} {
		model := must(compile("EXTENDS Naturals X == "+endless, ""))
		ctx, cancel := context.WithTimeout(t.Context(), 10*time.Millisecond)
		_, err := must(model.NewMachineContext(ctx, nil)).Fork().Eval(must(model.Operator("X")), nil)
		cancel()
		require.ErrorIs(t, err, context.DeadlineExceeded, endless)
	}
}

func TestTLCGetTellsOfTheSearch(t *testing.T) {
	model := must(compile(`EXTENDS Naturals, TLC VARIABLE x
		Seen == <<TLCGet("level"), TLCGet("distinct"), TLCGet("stats").diameter, TLCGet("config").mode>>
		Few == TLCGet("distinct") < 9
		Exit == TLCSet("exit", TRUE)`, "POSTCONDITION Few"))
	assert.False(t, model.Stateful, "a postcondition is evaluated after the search")
	m, seen := must(model.NewMachine(nil)), must(model.Operator("Seen"))
	for _, n := range []int{8, 9} {
		m.SetLevel(n)
		m.SetStats(func() eval.Stats { return eval.Stats{Distinct: int64(n), Diameter: 3} })
		assert.Equal(t, fmt.Sprintf(`<<%d, %[1]d, 3, "bfs">>`, n), must(m.Eval(seen, nil)).String())
		assert.Equal(t, n < 9, must(m.Holds(model.Postconditions[0], nil)))
	}
	_, err := m.Eval(must(model.Operator("Exit")), nil)
	require.ErrorIs(t, err, eval.ErrExit)
	assert.True(t, must(compile(`EXTENDS TLC VARIABLE x Inv == TLCSet(1, x)`, "INVARIANT Inv")).Stateful)
}

func TestAlias(t *testing.T) {
	m := must(must(compile(`EXTENDS Naturals, TLC VARIABLE x
		Shown == [step |-> x' - x, half |-> 6 \div x, text |-> ToString(1..x \cup {})]`, "ALIAS Shown")).NewMachine(nil))
	names, shown, ok := m.Alias(values("2"), values("5"))
	require.True(t, ok)
	assert.Equal(t, `[half step text] [3 3 "{1, 2}"]`, fmt.Sprint(names, shown))
	_, _, ok = m.Alias(values("0"), nil)
	assert.False(t, ok)
}

func TestWarnings(t *testing.T) {
	model := must(compile("EXTENDS TLC\nASSUME RandomElement({TRUE})", "CONSTANTS a = a Limt = 3"))
	assert.Equal(t, []string{
		"M.cfg:1:17: the module has no constant or definition Limt, so its value is ignored",
		"M.tla:3:8: the model draws random values, so the result holds for one fixed sample of them",
	}, model.Warnings)
}
