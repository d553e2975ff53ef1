package check_test

import (
	"context"
	"encoding/json"
	"html"
	"io"
	"io/fs"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tidemark-project/tidemark/check"
	"github.com/tidemark-project/tidemark/check/view"
)

// spec loads a module M from its definitions and its configuration.
func spec(t *testing.T, definitions, config string) *check.Model {
	m, err := check.Load(fstest.MapFS{
		"dir/M.tla": {Data: []byte("---- MODULE M ----\nEXTENDS Integers\n" + definitions + "\n====\n")},
		"dir/M.cfg": {Data: []byte(config)},
	}, "dir/M.tla", check.Config{})
	require.NoError(t, err)
	return m
}

func failureOf(t *testing.T, err error) *check.Failure {
	var failure *check.Failure
	require.ErrorAs(t, err, &failure)
	return failure
}

func actions(run check.Run) string {
	var names []string
	for _, step := range run.Steps {
		names = append(names, step.String())
	}
	return strings.Join(names, " ")
}

// requireDrawn draws a failure directly, and after it was saved.
func requireDrawn(t *testing.T, failure *check.Failure, verdict string) {
	var page strings.Builder
	require.NoError(t, failure.WriteHTML(&page))
	assert.Contains(t, page.String(), ">"+html.EscapeString(verdict)+"</button>")
	saved, err := json.Marshal(failure)
	require.NoError(t, err)
	drawn, err := view.Saved(saved)
	require.NoError(t, err)
	assert.Equal(t, verdict, drawn.Verdict())
}

const clock = `VARIABLE x
Init == x = 0
Tick == x < 2 /\ x' = x + 1
Back == x = 2 /\ x' = 1
Never == x > 2 /\ x' = 0
Next == Tick \/ Back \/ Never
Spec == Init /\ [][Next]_x /\ WF_x(Next)
Low == x < 2
Rises == [][x' > x]_x
Returns == []<>(x = 0)
Plus(n) == x' + n`

func TestEachKindOfFaultIsAFailure(t *testing.T) {
	for _, c := range []struct {
		config, run, verdict string
		cause                check.Cause
		cycle                int
	}{
		{"SPECIFICATION Spec INVARIANT Low", "Tick Tick", "Low is violated", check.Invariant, 0},
		{"SPECIFICATION Spec PROPERTY Rises", "Tick Tick Back", "Rises is violated", check.Safety, 0},
		{"SPECIFICATION Spec PROPERTY Returns", "Tick Tick Back", "Returns is violated", check.Liveness, 2},
		{"INIT Init NEXT Tick", "Tick Tick", "Deadlock", check.Deadlock, 0},
	} {
		t.Run(string(c.cause), func(t *testing.T) {
			_, err := spec(t, clock, c.config).Check(t.Context(), check.Options{})
			failure := failureOf(t, err)
			assert.Equal(t, c.cause, failure.Cause)
			assert.Equal(t, c.run, actions(failure.Run))
			assert.Equal(t, c.cycle, failure.Cycle)
			requireDrawn(t, failure, c.verdict)
		})
	}
}

func TestAPassSaysWhatItLeftOut(t *testing.T) {
	m := spec(t, clock, "SPECIFICATION Spec PROPERTY Returns")
	result, err := m.Check(t.Context(), check.Options{Walks: 5, Depth: 10})
	require.NoError(t, err)
	assert.Equal(t, []string{"Returns"}, result.Unchecked)
	assert.Equal(t, []string{"Never"}, result.Actions.Never())
	assert.EqualValues(t, 50, result.Transitions)

	result, err = spec(t, clock, "SPECIFICATION Spec CONSTRAINT Low").Check(t.Context(), check.Options{Coverage: true})
	require.NoError(t, err)
	assert.Equal(t, []string{"Low"}, result.Narrowed)
	assert.Equal(t, []string{"Back", "Never"}, result.Actions.Never())
}

func TestAStoppedCheckIsNoPass(t *testing.T) {
	m := spec(t, "VARIABLE x\nInit == x = 0\nNext == x' = x + 1", "INIT Init NEXT Next")
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	for _, opts := range []check.Options{{}, {Walks: 10}} {
		_, checked := m.Check(ctx, opts)
		_, driven := m.Drive(ctx, stateless(nil), opts)
		for _, err := range []error{checked, driven} {
			require.ErrorIs(t, err, check.ErrIncomplete)
			require.ErrorIs(t, err, context.Canceled)
			assert.Nil(t, check.AsFailure(err))
		}
	}
}

func TestBadInputIsNoFailure(t *testing.T) {
	_, err := spec(t, "VARIABLE x\nInit == x = y\nNext == x' = x", "INIT Init NEXT Next").Check(t.Context(), check.Options{})
	var inSpec *check.SpecError
	require.ErrorAs(t, err, &inSpec)
	assert.Equal(t, "dir/M.tla", inSpec.File)
	assert.Equal(t, 4, inSpec.Line)

	_, err = check.Load(fstest.MapFS{}, "M.tla", check.Config{})
	require.ErrorIs(t, err, fs.ErrNotExist)
	_, err = check.Load(testdata, "Queue.tla", check.Config{Constants: map[string]any{"Size": 1}})
	require.ErrorContains(t, err, `no constant "Size"`)
	_, err = check.Load(testdata, "Queue.tla", check.Config{Constants: map[string]any{"Capacity": 1.5}})
	require.ErrorContains(t, err, "constant Capacity: a float64")

	for message, opts := range map[string]check.Options{"set Walks": {Seed: 1}, "negative": {Walks: -1}, "no engine": {Engine: "apalache"}} {
		_, err = loadQueue(nil).Check(t.Context(), opts)
		assert.ErrorContains(t, err, message)
	}
}

func TestModulesComeFromTheLibraryToo(t *testing.T) {
	files := fstest.MapFS{
		"M.tla": {Data: []byte("---- MODULE M ----\nEXTENDS Queue\n====\n")},
		"M.cfg": {Data: []byte("CONSTANTS Producers = {a} Capacity = 1 INIT Init NEXT Next CONSTRAINT FewTaken")},
	}
	m, err := check.Load(files, "M.tla", check.Config{Library: []fs.FS{testdata}})
	require.NoError(t, err)
	result, err := m.Check(t.Context(), check.Options{})
	require.NoError(t, err)
	assert.EqualValues(t, 10, result.States)
}

func TestAFailureMayHaveNoRun(t *testing.T) {
	_, err := spec(t, clock+"\nLarge == 1 > 2", "SPECIFICATION Spec POSTCONDITION Large").Check(t.Context(), check.Options{})
	failure := failureOf(t, err)
	assert.Equal(t, "M: Large is violated", failure.Error())
	assert.ErrorContains(t, failure.WriteHTML(io.Discard), "no run to draw")
}

func TestEval(t *testing.T) {
	capacity, err := loadQueue(map[string]any{"Capacity": 7}).Eval("Capacity")
	require.NoError(t, err)
	assert.Equal(t, 7, capacity.Int())

	m := spec(t, clock, "SPECIFICATION Spec INVARIANT Low")
	_, err = m.Eval("Low")
	require.ErrorAs(t, err, new(*check.SpecError), "it reads a variable")
	_, err = m.Check(t.Context(), check.Options{})
	sum, err := failureOf(t, err).Steps[1].Eval("Plus", 10)
	require.NoError(t, err)
	assert.Equal(t, 12, sum.Int())
}
