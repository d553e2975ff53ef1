package check_test

import (
	"errors"
	"fmt"
	"os"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tidemark-project/tidemark/check"
)

var testdata = os.DirFS("testdata")

// program is a Program made of functions.
type program struct {
	step  func(check.Step) error
	state func() any
}

func (p program) Step(step check.Step) error { return p.step(step) }

func (p program) State() any { return p.state() }

// stateless starts programs that pass each step to a function, if there is one.
func stateless(step func(check.Step) error) check.Start {
	if step == nil {
		step = func(check.Step) error { return nil }
	}
	return func(check.Value) (check.Program, error) { return program{step, func() any { return nil }}, nil }
}

// counter starts programs whose state is one number x. Each gets its own next function.
func counter(newNext func() func(x int, step check.Step) int) check.Start {
	return func(initial check.Value) (check.Program, error) {
		x, next := initial.Get("x").Int(), newNext()
		return program{
			step: func(step check.Step) error {
				x = next(x, step)
				return nil
			},
			state: func() any { return map[string]int{"x": x} },
		}, nil
	}
}

var bothWays = map[string]check.Options{"every transition": {}, "walks": {Walks: 200, Seed: 1}}

func TestDriveFollowsEveryTransitionOnce(t *testing.T) {
	seen := map[string]bool{}
	result, err := loadQueue(nil).Drive(t.Context(), stateless(func(step check.Step) error {
		seen[fmt.Sprint(step.From, step, step.To)] = true
		return nil
	}), check.Options{})
	require.NoError(t, err)
	// For each of the 5 values of taken there are 7 queues, with 6 Put transitions between them.
	// For 4 of those values there are also 6 Take transitions.
	assert.Len(t, seen, 5*6+4*6)
	assert.EqualValues(t, len(seen), result.Transitions)
	assert.EqualValues(t, 35, result.States)
	assert.Equal(t, check.Coverage{"Put": 30, "Take": 24}, result.Actions)
}

func TestACorrectProgramPasses(t *testing.T) {
	for name, opts := range bothWays {
		result, err := loadQueue(nil).Drive(t.Context(), func(check.Value) (check.Program, error) { return &queue{}, nil }, opts)
		require.NoError(t, err, name)
		assert.Empty(t, result.Actions.Never())
		assert.Zero(t, result.Avoided)
	}
}

const ring = `VARIABLE x
Init == x = 0
Up == x' = (x + 1) % 12
Jump == x' = (x + 5) % 12
Next == Up \/ Jump`

func TestTheFailingRunIsAShortestOne(t *testing.T) {
	for name, opts := range bothWays {
		t.Run(name, func(t *testing.T) {
			// The fault is in state 10, which is ten steps up, or two jumps.
			_, err := spec(t, ring, "INIT Init NEXT Next").Drive(t.Context(), counter(func() func(int, check.Step) int {
				return func(x int, step check.Step) int {
					if x == 10 && step.Action == "Up" {
						return 0
					}
					return step.To.Get("x").Int()
				}
			}), opts)
			failure := failureOf(t, err)
			assert.Equal(t, "Jump Jump Up", actions(failure.Run))
			assert.True(t, failure.Shortest)
			assert.Equal(t, []check.Difference{{Path: "x", Model: "11", Program: "0"}}, failure.Differences)
			requireDrawn(t, failure, "The program does not follow Up")
		})
	}
}

func TestTheShortestRunNeedNotBeAShortestWay(t *testing.T) {
	m := spec(t, "VARIABLE x\nInit == x = 0\nFlip == x' = 1 - x\nStay == x' = x\nNext == Flip \\/ Stay", "INIT Init NEXT Next")
	// The program fails on its third flip, which the model's state does not show.
	_, err := m.Drive(t.Context(), counter(func() func(int, check.Step) int {
		flips := 0
		return func(_ int, step check.Step) int {
			if step.Action == "Flip" {
				flips++
			}
			return step.To.Get("x").Int() + flips/3
		}
	}), check.Options{Walks: 10})
	assert.Equal(t, "Flip Flip Flip", actions(failureOf(t, err).Run))
}

func TestAProgramMayTakeAnyStateThatTheActionAllows(t *testing.T) {
	m := spec(t, "VARIABLE x\nInit == x = 0\nGrow == x < 6 /\\ x' \\in {x + 1, x + 2}\nNext == Grow", "INIT Init NEXT Next CHECK_DEADLOCK FALSE")
	growBy := func(n int) check.Start {
		return counter(func() func(int, check.Step) int { return func(x int, _ check.Step) int { return x + n } })
	}
	result, err := m.Drive(t.Context(), growBy(2), check.Options{})
	require.NoError(t, err)
	assert.Equal(t, [3]int64{4, 3, 3}, [3]int64{result.States, result.Transitions, result.Avoided})

	_, err = m.Drive(t.Context(), growBy(3), check.Options{})
	assert.Equal(t, "Grow", actions(failureOf(t, err).Run))

	byOne := check.Run{Initial: parse(t, "[x |-> 0]"), Steps: []check.Step{{Action: "Grow", To: parse(t, "[x |-> 1]")}}}
	require.NoError(t, m.Replay(byOne, growBy(1)))
	assert.Equal(t, check.Diverged, failureOf(t, m.Replay(byOne, growBy(2))).Cause, "a replay needs the very same states")
}

func TestErrorsAndPanicsOfTheProgramAreFailures(t *testing.T) {
	errFull := errors.New("full")
	_, err := loadQueue(nil).Drive(t.Context(), stateless(func(step check.Step) error {
		if step.To.Get("items").Len() == 2 {
			return errFull
		}
		return nil
	}), check.Options{})
	require.ErrorIs(t, err, errFull)
	assert.Len(t, failureOf(t, err).Steps, 2)

	_, err = loadQueue(nil).Drive(t.Context(), stateless(func(step check.Step) error {
		return fmt.Errorf("%v", step.Args[1])
	}), check.Options{})
	assert.Contains(t, failureOf(t, err).Reason, "panic: runtime error: index out of range")
}

func TestAWrongInitialStateIsAFailure(t *testing.T) {
	_, err := loadQueue(nil).Drive(t.Context(), func(check.Value) (check.Program, error) { return &queue{Taken: 1}, nil }, check.Options{})
	failure := failureOf(t, err)
	assert.Empty(t, failure.Steps)
	requireDrawn(t, failure, "The program does not follow the initial state")
}

func TestDriveNeverPassesWithoutChecking(t *testing.T) {
	stuck := spec(t, "VARIABLE x\nInit == x = 0\nNext == x > 0 /\\ x' = x", "INIT Init NEXT Next CHECK_DEADLOCK FALSE")
	misspelt := func(check.Value) (check.Program, error) {
		return program{state: func() any { return map[string]int{"y": 0} }}, nil
	}
	for _, opts := range bothWays {
		_, err := stuck.Drive(t.Context(), stateless(nil), opts)
		require.ErrorContains(t, err, "nothing was checked")
		_, err = stuck.Drive(t.Context(), misspelt, opts)
		require.ErrorContains(t, err, `"y", which is none of the variables [x]`)
	}
}

type closing struct {
	queue
	open *int
}

func (c *closing) State() any { return &c.queue }

func (c *closing) Close() error {
	*c.open--
	return nil
}

func TestEveryProgramIsClosed(t *testing.T) {
	open := 0
	_, err := loadQueue(nil).Drive(t.Context(), func(check.Value) (check.Program, error) {
		require.Zero(t, open)
		open++
		return &closing{queue{lastInFirstOut: true}, &open}, nil
	}, check.Options{})
	require.ErrorAs(t, err, new(*check.Failure))
	assert.Zero(t, open)
}

func BenchmarkDrive(b *testing.B) {
	model := loadQueue(map[string]any{"Capacity": 8, "Producers": check.Set[string]{"a", "b", "c"}})
	var transitions int64
	for b.Loop() {
		result, err := model.Drive(b.Context(), func(check.Value) (check.Program, error) { return &queue{}, nil }, check.Options{})
		require.NoError(b, err)
		transitions += result.Transitions
	}
	b.ReportMetric(float64(transitions)/b.Elapsed().Seconds(), "transitions/s")
}

func TestADrivenPassSaysWhatItLeftOut(t *testing.T) {
	m := spec(t, clock, "SPECIFICATION Spec PROPERTY Rises Returns CONSTRAINT Low")
	obedient := counter(func() func(int, check.Step) int {
		return func(_ int, step check.Step) int { return step.To.Get("x").Int() }
	})
	unchecked := map[string][]string{"every transition": {"Rises", "Returns"}, "walks": {"Returns"}}
	for name, opts := range bothWays {
		result, err := m.Drive(t.Context(), obedient, opts)
		require.NoError(t, err, name)
		assert.Equal(t, []string{"Low"}, result.Narrowed, name)
		assert.Equal(t, unchecked[name], result.Unchecked, name)
		assert.Empty(t, result.Warnings, name)

		result, err = m.Drive(t.Context(), stateless(nil), opts)
		require.NoError(t, err, name)
		assert.Equal(t, []string{"not compared, because the program's State never has them: x"}, result.Warnings, name)
	}
}
