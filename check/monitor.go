package check

import (
	"fmt"
	"slices"

	"github.com/tidemark-project/tidemark/check/internal/eval"
	"github.com/tidemark-project/tidemark/check/internal/model"
	"github.com/tidemark-project/tidemark/check/internal/search"
	"github.com/tidemark-project/tidemark/check/internal/tracecheck"
	"github.com/tidemark-project/tidemark/check/internal/value"
)

// Monitor checks a program's steps against a specification as they happen. It
// is cheap enough to make one for each input of a fuzz test. It is not safe for
// concurrent use, because the order of the steps matters.
type Monitor struct {
	model     *Model
	variables []string
	checker   *tracecheck.Monitor
	err       error // the first, which ends the run
}

// Monitor starts a run of a program. Its first state is given as for
// [Monitor.Step], and must be an initial state of the specification.
func (m *Model) Monitor(state any) (*Monitor, error) {
	compiled, err := m.compile()
	if err != nil {
		return nil, err
	}
	seen, err := m.observation(compiled.Variables, state)
	if err != nil {
		return nil, err
	}
	checker, err := tracecheck.NewMonitor(compiled, tracecheck.MonitorOptions{Initial: seen, Silent: m.silent})
	if err != nil {
		return nil, publicError(err)
	}
	monitor := &Monitor{model: m, variables: compiled.Variables, checker: checker}
	if fault := checker.Fault(); fault != nil {
		return nil, monitor.failure(fault, eval.Call{}, seen)
	}
	return monitor, nil
}

// Step reports that the program has taken an action, and is now in this state.
// The step must be one of Next, and the configuration's invariants and action
// properties must hold after it. Its constraints do not apply.
//
// The state is a struct or a map with any of the variables (see [ValueOf]), or
// nil. What it leaves out, a variable or a field of a record, is worked out from
// the specification. So is an argument that is nil or missing.
//
// If the step is wrong, the error is a [*Failure]. After any error, Step returns
// the same one for ever, so it is enough to look at the last.
func (m *Monitor) Step(state any, action string, args ...any) error {
	if m.err == nil {
		m.err = m.take(state, action, args)
	}
	return m.err
}

// Err returns the error that ended the run, or nil.
func (m *Monitor) Err() error { return m.err }

func (m *Monitor) take(state any, action string, args []any) error {
	seen, err := m.model.observation(m.variables, state)
	if err != nil {
		return fmt.Errorf("%s: %w", action, err)
	}
	call := eval.Call{Name: action}
	known := slices.Clone(args)
	for i, arg := range known {
		if arg == nil {
			known[i] = Value{}
		}
	}
	call.Args, err = m.model.encoder.encodeAll(known)
	if err != nil {
		return fmt.Errorf("%s: %w", action, err)
	}
	fault, err := m.checker.Step(action, call.Args, seen)
	if fault != nil {
		return m.failure(fault, call, seen)
	}
	return publicError(err)
}

// failure describes a fault at the step that was just reported.
func (m *Monitor) failure(fault *tracecheck.Fault, call eval.Call, seen map[string]value.Value) *Failure {
	behaviour := m.checker.Path()
	if fault.Property != "" {
		found := search.Result{Verdict: search.Violated, Property: fault.Property, Trace: behaviour}
		return m.model.violation(&model.Result{Result: found, Variables: m.variables})
	}
	// The specification has no state after a refused step, so the run shows the program's.
	claimed := make(eval.State, len(m.variables))
	if len(behaviour) > 0 {
		copy(claimed, behaviour[len(behaviour)-1].State)
	}
	for i, name := range m.variables {
		claimed[i] = overlaid(claimed[i], seen[name])
	}
	failure := m.model.disagreement(Refused, m.variables, append(behaviour, search.Step{Action: call, State: claimed}))
	failure.explain(fault)
	return failure
}

// overlaid returns what was seen, with the fields that it leaves out taken from before.
func overlaid(before, seen value.Value) value.Value {
	switch {
	case seen.IsZero() && before.IsZero():
		return value.Model("unknown")
	case seen.IsZero():
		return before
	case seen.Kind() != value.KindFunc || before.Kind() != value.KindFunc:
		return seen
	}
	for _, point := range seen.Pairs() {
		old, _ := before.Get(point.Key)
		seen = seen.Put(point.Key, overlaid(old, point.Value))
	}
	if seen.IsRecord() && before.IsRecord() {
		return value.Merge(seen, before)
	}
	return seen
}
