package tracecheck

import (
	"io/fs"
	"os"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tidemark-project/tidemark/check/internal/value"
)

type seen = map[string]value.Value

func monitorOf(t *testing.T, files fs.FS, name string, opts MonitorOptions) *Monitor {
	s, err := New(files).spec(name)
	require.NoError(t, err)
	m, err := NewMonitor(s.model, opts)
	require.NoError(t, err)
	return m
}

func mustStep(t *testing.T, m *Monitor, action string, args []value.Value, after seen) *Fault {
	fault, err := m.Step(action, args, after)
	require.NoError(t, err)
	return fault
}

func actionsOf(m *Monitor) (calls []string) {
	for _, step := range m.Path()[1:] {
		calls = append(calls, step.Action.String())
	}
	return calls
}

func TestAMonitorHoldsEachStepToNext(t *testing.T) {
	a, b, none := value.String("a"), value.String("b"), value.String("nil")
	constants := seen{"Node": value.Set(a, b), "Nil": none, "MaxTime": value.Int(9)}
	for name, silent := range map[string][]string{"logged ticks": nil, "silent ticks": {"Tick"}} {
		t.Run(name, func(t *testing.T) {
			m := monitorOf(t, os.DirFS(leaseDir), "Lease", MonitorOptions{Constants: constants, Silent: silent})
			require.Nil(t, mustStep(t, m, "Grant", nil, seen{"holder": a}))
			if silent == nil {
				require.Nil(t, mustStep(t, m, "Tick", nil, nil))
			}
			require.Nil(t, mustStep(t, m, "Expire", nil, seen{"holder": none, "now": value.Int(1)}))
			require.Nil(t, mustStep(t, m, "Grant", []value.Value{b, value.Int(2)}, nil))
			want := []string{`Grant("a", 1)`, "Tick", "Expire", `Grant("b", 2)`}
			assert.Equal(t, want, actionsOf(m))

			fault := mustStep(t, m, "Grant", []value.Value{a}, nil)
			require.NotNil(t, fault)
			assert.Contains(t, fault.Reason, "holder = Nil")
			assert.Same(t, fault, mustStep(t, m, "Tick", nil, nil))
			assert.Equal(t, want, actionsOf(m))
		})
	}
}

func TestAMonitorsPathEndsInTheViolation(t *testing.T) {
	for _, silent := range [][]string{nil, {"Start"}} {
		m := monitorOf(t, counters, "Counters", MonitorOptions{Silent: silent})
		for range 3 {
			require.Nil(t, mustStep(t, m, "Count", nil, nil))
		}
		fault := mustStep(t, m, "Count", nil, nil)
		require.NotNil(t, fault)
		assert.Equal(t, "step:4: Count: NetIsSmall is violated", fault.String())
		assert.Len(t, m.Path(), 5)
	}
}

func TestARecordMayLackFieldsButAFunctionNoKeys(t *testing.T) {
	count := func(n int) value.Value { return value.Record(seen{"count": value.Int(n)}) }
	constants := seen{"Node": value.Set(value.String("a"), value.String("b"))}
	for want, nodes := range map[string]seen{
		"":             {"a": count(1), "b": count(0)},
		"node.a.count": {"a": count(2), "b": count(0)},
		"node.b":       {"a": count(1)},
	} {
		m := monitorOf(t, counters, "Counters", MonitorOptions{Constants: constants})
		fault := mustStep(t, m, "Count", []value.Value{value.String("a")}, seen{"node": value.Record(nodes)})
		if want == "" {
			assert.Nil(t, fault)
		} else if assert.NotNil(t, fault, want) {
			assert.Equal(t, want, fault.Differences[0].Path)
		}
	}
}

func TestAMonitorChecksTheFirstState(t *testing.T) {
	for _, silent := range [][]string{nil, {"Start"}} {
		assert.Nil(t, monitorOf(t, counters, "Counters", MonitorOptions{Initial: seen{"net": value.Int(0)}, Silent: silent}).Fault())

		m := monitorOf(t, counters, "Counters", MonitorOptions{Initial: seen{"net": value.Int(1)}, Silent: silent})
		require.NotNil(t, m.Fault())
		assert.Contains(t, m.Fault().Reason, "no initial state")
		assert.Empty(t, m.Path())
	}
	_, err := monitorOf(t, counters, "Counters", MonitorOptions{}).Step("Count", nil, seen{"nets": value.Int(1)})
	assert.ErrorContains(t, err, `no variable "nets"`)
}
