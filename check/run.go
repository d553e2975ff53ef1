package check

import (
	"errors"

	"github.com/tidemark-project/tidemark/check/internal/eval"
	"github.com/tidemark-project/tidemark/check/internal/search"
	"github.com/tidemark-project/tidemark/check/internal/value"
)

// Run is a finite behaviour: an initial state, and the steps from it.
type Run struct {
	Initial Value
	Steps   []Step
}

// Step is a transition of a model.
type Step struct {
	// Action is the definition among the disjuncts of Next that takes the step,
	// and Args are its arguments.
	Action string
	Args   []Value
	// From and To are the states before and after it.
	From, To Value

	model *Model
}

// String returns the action with its arguments.
func (s Step) String() string { return s.call().String() }

func (s Step) call() eval.Call { return eval.Call{Name: s.Action, Args: unwrapAll(s.Args)} }

// Eval returns the value of a definition, applied to args. Unprimed variables
// are those of From, and primed ones those of To.
func (s Step) Eval(name string, args ...any) (Value, error) {
	if s.model == nil {
		return Value{}, errors.New("this step does not come from a model")
	}
	compiled, err := s.model.compile()
	if err != nil {
		return Value{}, err
	}
	return s.model.eval(name, args, stateOf(compiled.Variables, s.From), stateOf(compiled.Variables, s.To))
}

// recordOf turns the checker's form of a state, a list of values, into the public one.
func recordOf(variables []string, state eval.State) Value {
	fields := make([]value.Pair, len(variables))
	for i, name := range variables {
		fields[i] = value.Pair{Key: value.String(name), Value: state[i]}
	}
	return Value(value.Func(fields...))
}

// stateOf is the reverse of recordOf. A missing variable gets the zero value.
func stateOf(variables []string, record Value) eval.State {
	state := make(eval.State, len(variables))
	for i, name := range variables {
		state[i], _ = record.raw().Field(name)
	}
	return state
}

func (m *Model) step(from Value, variables []string, step search.Step) Step {
	return Step{Action: step.Action.Name, Args: wrapAll(step.Action.Args), From: from, To: recordOf(variables, step.State), model: m}
}

func (m *Model) run(variables []string, behaviour []search.Step) (run Run) {
	if len(behaviour) == 0 {
		return run
	}
	run.Initial = recordOf(variables, behaviour[0].State)
	from := run.Initial
	for _, next := range behaviour[1:] {
		step := m.step(from, variables, next)
		run.Steps, from = append(run.Steps, step), step.To
	}
	return run
}
