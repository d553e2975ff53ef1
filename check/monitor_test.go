package check_test

import (
	"strings"
	"testing"
	"testing/fstest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tidemark-project/tidemark/check"
	"github.com/tidemark-project/tidemark/check/trace"
)

func monitor(t *testing.T, m *check.Model, state any) *check.Monitor {
	monitor, err := m.Monitor(state)
	require.NoError(t, err)
	return monitor
}

func TestAMonitorGoesPastTheModelsConstraints(t *testing.T) {
	q := &queue{}
	m := monitor(t, loadQueue(nil), q)
	for range 100 {
		q.Items = []string{"a"}
		require.NoError(t, m.Step(q, "Put", "a"))
		q.Items, q.Taken = nil, q.Taken+1
		require.NoError(t, m.Step(q, "Take"))
	}
	failure := failureOf(t, m.Step(q, "Take"))
	assert.Len(t, failure.Steps, 201)
	assert.Contains(t, failure.Error(), "(152 earlier states are left out)\n153. Take")
}

func TestAMonitorRefusesWhatNextDoesNotAllow(t *testing.T) {
	for name, c := range map[string]struct {
		state  any
		action string
		args   []any
		want   string
	}{
		"a false condition":     {nil, "Take", nil, "items # <<>>"},
		"an argument not in it": {nil, "Put", []any{"c"}, "Put(\"c\")"},
		"another action":        {nil, "Peek", nil, "not an action"},
		"another state":         {queue{Items: []string{"b"}}, "Put", []any{"a"}, "items[1]\n    model    a\n    program  b"},
	} {
		t.Run(name, func(t *testing.T) {
			m := monitor(t, loadQueue(nil), nil)
			err := m.Step(c.state, c.action, c.args...)
			failure := failureOf(t, err)
			assert.Equal(t, check.Refused, failure.Cause)
			assert.Contains(t, failure.Summary(), c.want)
			assert.Same(t, failure, m.Step(nil, "Put", "a"), "the failure is final")
			assert.Same(t, failure, m.Err())
			requireDrawn(t, failure, "The specification refuses "+failure.Steps[0].String())
		})
	}
}

func TestAMonitorChecksPropertiesAndWorksOutWhatIsLeftOut(t *testing.T) {
	m := monitor(t, loadQueue(map[string]any{"Capacity": 3}), nil)
	require.NoError(t, m.Step(map[string]any{"items": []string{"b"}}, "Put"))
	require.NoError(t, m.Step(map[string]any{"items": []string{"b", "a"}}, "Put", nil))
	failure := failureOf(t, m.Step(nil, "Put", "a"))
	assert.Equal(t, check.Invariant, failure.Cause)
	assert.Equal(t, "Put(b) Put(a) Put(a)", actions(failure.Run))
	requireDrawn(t, failure, "Short is violated")
}

func TestAMonitorRefusesAWrongFirstState(t *testing.T) {
	_, err := loadQueue(nil).Monitor(queue{Taken: 1})
	failure := failureOf(t, err)
	assert.Equal(t, check.Refused, failure.Cause)
	requireDrawn(t, failure, "The specification refuses the initial state")
}

func TestSilentStepsNeedNotBeReported(t *testing.T) {
	model, err := check.Load(testdata, "Queue.tla", check.Config{Silent: []string{"Put"}})
	require.NoError(t, err)
	m := monitor(t, model, nil)
	require.NoError(t, m.Step(queue{Taken: 1}, "Take"))
	failure := failureOf(t, m.Step(queue{Taken: 3}, "Take"))
	assert.Equal(t, "Put", failure.Steps[0].Action)
}

func TestAStateWithAMisspeltVariableIsAnError(t *testing.T) {
	err := monitor(t, loadQueue(nil), nil).Step(struct{ Item []string }{}, "Put", "a")
	require.ErrorContains(t, err, "none of the variables")
	assert.Nil(t, check.AsFailure(err))
}

func TestARejectedTraceIsAFailure(t *testing.T) {
	checker := check.NewTraceChecker(fstest.MapFS{
		"M.tla": {Data: []byte("---- MODULE M ----\nEXTENDS Integers\n" + clock + "\n====\n")},
		"M.cfg": {Data: []byte("INIT Init NEXT Next")},
	})
	run := func(actions ...string) (check.TraceResult, error) {
		steps := make([]trace.Step, len(actions))
		for i, action := range actions {
			steps[i].Action = action
		}
		return checker.Check(t.Context(), check.TraceOptions{}, trace.InMemory("run", trace.Header{Spec: "M"}, steps))
	}
	result, err := run("Tick", "Tick", "Back")
	require.NoError(t, err)
	assert.Equal(t, []string{"Never"}, result.Actions.Never())

	result, err = run("Tick", "Back")
	failure := failureOf(t, err)
	assert.Same(t, result.Refusal, failure)
	assert.Equal(t, 3, failure.Line)
	var page strings.Builder
	require.NoError(t, failure.WriteHTML(&page))
	assert.Contains(t, page.String(), "The specification refuses Back")
}

func BenchmarkMonitor(b *testing.B) {
	model := loadQueue(nil)
	for b.Loop() {
		q := &queue{}
		m, err := model.Monitor(q)
		for i := 0; i < 10 && err == nil; i++ {
			q.Items = []string{"a"}
			_ = m.Step(q, "Put", "a") // the next step returns its error too
			q.Items, q.Taken = nil, q.Taken+1
			err = m.Step(q, "Take")
		}
		require.NoError(b, err)
	}
}
