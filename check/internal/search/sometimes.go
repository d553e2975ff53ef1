package search

import (
	"fmt"
	"slices"

	"github.com/tidemark-project/tidemark/check/internal/eval"
)

// A property says nothing of states that the run never reaches. So Options.Sometimes
// names what it must reach, and a run that violates nothing but misses one of those fails.

// target is a definition among Options.Sometimes, as one stepper looks for it.
type target struct {
	*eval.Operator
	settled bool // it was reached, and nobody wants it counted
}

// findTargets compiles the names that are not among the actions, whose steps are counted anyway.
func findTargets(model *eval.Model, names, actions []string) (targets []target, err error) {
	for i, name := range names {
		if slices.Contains(actions, name) || slices.Contains(names[:i], name) {
			continue
		}
		if !model.HasDefinition(name) {
			return nil, fmt.Errorf("sometimes %q: the module has no such definition or action", name)
		}
		predicate, err := model.Operator(name)
		if err != nil {
			return nil, err
		}
		if predicate.Arity > 0 {
			return nil, fmt.Errorf("%s: sometimes %s: it has parameters, and is not an action of the model", predicate.Pos, name)
		}
		targets = append(targets, target{Operator: predicate})
	}
	return targets, nil
}

// lookFor makes reached look for the targets: always if they are counted, and else until it has found each.
func (st *stepper) lookFor(targets []target, counted bool) {
	st.targets, st.countsTargets = slices.Clone(targets), counted
}

// reached appends the names of the targets that hold of a step, or of an initial state if from is nil.
func (st *stepper) reached(names []string, from, to eval.State) ([]string, error) {
	for i := range st.targets {
		var holds bool
		var err error
		t := &st.targets[i]
		switch {
		case t.settled:
		case !t.Primed:
			holds, err = st.onState.Holds(t.Operator, to)
		case from != nil:
			holds, err = st.onStep.HoldsStep(t.Operator, from, to)
		}
		if err != nil {
			return names, err
		}
		if holds {
			names, t.settled = append(names, t.Name), !st.countsTargets
		}
	}
	return names, nil
}

// requireReached fails a result that is otherwise OK, if it missed one of opts.Sometimes.
// actions may be nil if none of those is an action.
func (r *Result) requireReached(opts Options, actions, targets *coverage) {
	for i, name := range opts.Sometimes {
		if slices.Contains(opts.Sometimes[:i], name) {
			continue
		}
		count := actions.of(name) + targets.of(name)
		if opts.Coverage {
			r.Sometimes = append(r.Sometimes, ActionCount{name, count})
		}
		if count == 0 && r.Verdict == OK {
			r.Unreached = append(r.Unreached, name)
		}
	}
	if r.Unreached != nil {
		r.Verdict, r.Property = Unreached, r.Unreached[0]
	}
}
