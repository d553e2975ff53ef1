package tracecheck

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/tidemark-project/tidemark/internal/tla/eval"
	"github.com/tidemark-project/tidemark/internal/tla/value"
)

const (
	// What is not logged may be open to choice, so a trace fits a set of states.
	maxCandidates = 1024
	progressBatch = 256
)

var errNoInitialState = errors.New("the specification has no initial state with these constants")

var errTooOpen = fmt.Errorf("more than %d states fit the trace here; log more variables, or make the choice a parameter", maxCandidates)

func followEmbedded(ctx context.Context, attempts []attempt, progress func(int)) ([]*stop, error) {
	stops := make([]*stop, len(attempts))
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(runtime.GOMAXPROCS(0))
	for i, a := range attempts {
		group.Go(func() (err error) {
			_, stops[i], err = a.follow(ctx, progress)
			return err
		})
	}
	return stops, group.Wait()
}

// walker takes a path's steps on the embedded checker.
type walker struct {
	attempt
	machine    *eval.Machine
	states     []eval.State // all that fit the steps so far
	bound      eval.State
	successors []eval.State
	isPeriodic []bool // by invariant
}

func (a attempt) follow(ctx context.Context, progress func(int)) (*walker, *stop, error) {
	w, stop, err := a.start()
	for n := 1; n <= a.length && stop == nil && err == nil; n++ {
		if stop = w.advance(n); len(w.states) > maxCandidates {
			return nil, nil, a.errorAt(a.steps[n-1].file, a.steps[n-1].Line, errTooOpen)
		}
		if n%progressBatch == 0 {
			progress(progressBatch)
		}
		err = ctx.Err()
	}
	return w, stop, err
}

func (a attempt) start() (_ *walker, _ *stop, err error) {
	model := a.spec.model
	w := &walker{attempt: a, bound: make(eval.State, len(model.Variables))}
	for _, invariant := range model.Invariants {
		w.isPeriodic = append(w.isPeriodic, slices.Contains(a.periodic, invariant.Name))
	}
	if w.machine, err = model.NewMachine(a.constants); err != nil {
		return nil, nil, a.errorInHeader(err)
	}
	switch err = w.machine.Initial(collectInto(&w.states)); {
	case err != nil:
		return nil, nil, a.errorInHeader(err)
	case len(w.states) == 0:
		return nil, nil, a.errorInHeader(errNoInitialState)
	case len(w.states) > maxCandidates:
		return nil, nil, a.errorInHeader(errTooOpen)
	}
	for _, state := range w.states {
		if stop := w.check(0, nil, state); stop != nil && stop.err != nil {
			return nil, nil, a.errorInHeader(stop.err)
		} else if stop != nil {
			return w, stop, nil
		}
	}
	return w, nil, nil
}

func collectInto(states *[]eval.State) func(eval.State) bool {
	return func(s eval.State) bool {
		if !slices.ContainsFunc(*states, func(known eval.State) bool { return slices.EqualFunc(known, s, value.Equal) }) {
			*states = append(*states, slices.Clone(s))
		}
		return len(*states) <= maxCandidates
	}
}

// advance takes step n. If that is refused, the states stay as they were.
func (w *walker) advance(n int) *stop {
	s := &w.steps[n-1]
	action := w.spec.action(s)
	if action == nil {
		return &stop{at: n}
	}
	var next []eval.State
	keep := collectInto(&next)
	for _, from := range w.states {
		w.successors = w.successors[:0]
		err := w.bind(s, from)
		if err == nil {
			err = w.machine.Successors(eval.Step{Action: action, Args: s.args, From: from, Bound: w.bound}, collectInto(&w.successors))
		}
		if err != nil {
			return &stop{at: n, err: err}
		}
		for _, to := range w.successors {
			if stop := w.check(n, from, to); stop != nil {
				return stop
			}
			if !keep(to) {
				break
			}
		}
	}
	if len(next) == 0 {
		return &stop{at: n}
	}
	w.states = next
	return nil
}

// action returns nil unless the step names an action of Next and fits its parameters.
func (s *spec) action(st *step) *eval.Action {
	if action := s.actions[st.Action]; action != nil && len(action.Params) == len(st.args) {
		return action
	}
	return nil
}

// bind sets w.bound to what the trace says of the state after s.
func (w *walker) bind(s *step, from eval.State) (err error) {
	for _, variable := range w.logged {
		w.bound[variable] = from[variable]
	}
	for i := range s.changes {
		c := &s.changes[i]
		if w.bound[c.variable], err = c.Apply(w.bound[c.variable]); err != nil {
			return fmt.Errorf("change %d does not fit the state: %w", i+1, err)
		}
	}
	if net := w.spec.net; net >= 0 {
		if w.bound[net] = from[net]; from[net].Kind() != value.KindSet {
			return fmt.Errorf("%s is not a set", netVariable)
		}
		if s.consume {
			w.bound[net] = w.bound[net].Remove(s.recv)
		}
		if len(s.send) > 0 {
			w.bound[net] = w.bound[net].Add(s.send...)
		}
	}
	return nil
}

// check goes through the properties in TLC's order: invariants first.
func (w *walker) check(n int, from, to eval.State) *stop {
	if !w.properties {
		return nil
	}
	model := w.spec.model
	for i, invariant := range model.Invariants {
		if w.due[n] || !w.isPeriodic[i] {
			if stop := w.require(n, invariant, to, nil); stop != nil {
				return stop
			}
		}
	}
	properties := model.StepProperties
	if n == 0 {
		properties, from, to = model.InitProperties, to, nil
	}
	for _, property := range properties {
		if stop := w.require(n, property, from, to); stop != nil {
			return stop
		}
	}
	return nil
}

func (w *walker) require(n int, property *eval.Operator, state, next eval.State) *stop {
	switch holds, err := w.machine.HoldsStep(property, state, next); {
	case err != nil:
		return &stop{at: n, err: err}
	case !holds:
		return &stop{at: n, property: property.Name}
	}
	return nil
}
