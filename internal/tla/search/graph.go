package search

import (
	"cmp"
	"context"
	"slices"

	"github.com/tidemark-project/tidemark/internal/tla/eval"
	"github.com/tidemark-project/tidemark/internal/tla/value"
)

// Graph is every reachable state of a model and every transition.
type Graph struct {
	States  []eval.State // in breadth-first order
	Initial int          // States[:Initial] are the initial states
	Edges   [][]Edge     // Edges[i] leave States[i]
}

// Edge is a labelled transition to Graph.States[To].
type Edge struct {
	Action eval.Call
	To     int
}

func (e Edge) equal(other Edge) bool {
	return e.To == other.To && e.Action.Name == other.Action.Name &&
		slices.EqualFunc(e.Action.Args, other.Action.Args, value.Equal)
}

// Explore returns the graph of a small model within its constraints. It
// ignores symmetry and views, and checks no property.
func Explore(ctx context.Context, model *eval.Model, opts Options) (*Graph, error) {
	if err := validate(model, opts); err != nil {
		return nil, err
	}
	m, err := model.NewMachine(opts.Constants)
	if err != nil {
		return nil, err
	}
	g, index, judge := &Graph{}, map[uint64]int{}, newStepper(model, m)
	var fault error
	// place returns the index of to, or -1 if it is outside the constraints.
	place := func(from, to eval.State) int {
		var excluding *eval.Operator
		excluding, fault = judge.excludedBy(from, to)
		if excluding != nil {
			return -1
		}
		key := value.Fingerprint(to)
		if _, known := index[key]; !known {
			index[key], g.States = len(g.States), append(g.States, slices.Clone(to))
		}
		return index[key]
	}
	err = initialStates(m, opts, func(s eval.State) bool { place(nil, s); return fault == nil })
	g.Initial = len(g.States)
	for i := 0; i < len(g.States) && cmp.Or(err, fault, ctx.Err()) == nil; i++ {
		var edges []Edge
		err = m.Transitions(eval.Step{Action: model.Next, From: g.States[i]}, func(to eval.State, chain []eval.Call) bool {
			if e := (Edge{model.Label(chain), place(g.States[i], to)}); e.To >= 0 && !slices.ContainsFunc(edges, e.equal) {
				edges = append(edges, e)
			}
			return fault == nil
		})
		g.Edges = append(g.Edges, edges)
	}
	if err := cmp.Or(err, fault, ctx.Err()); err != nil {
		return nil, err
	}
	if g.Initial == 0 {
		return nil, NoInitialState(model.Config.File)
	}
	return g, nil
}

// replay computes the states along a path of choices again, with their labels.
func (s *search) replay(path []uint32) (trace []Step, err error) {
	m := s.workers[0].generator
	for i, choice := range path {
		skip := func(to eval.State, chain []eval.Call) bool {
			if choice > 0 {
				choice--
				return true
			}
			step := Step{State: slices.Clone(to)}
			if i > 0 {
				step.Action = s.model.Label(chain)
			}
			trace = append(trace, step)
			return false
		}
		if i == 0 {
			err = initialStates(m, s.opts, func(first eval.State) bool { return skip(first, nil) })
		} else {
			err = m.Transitions(eval.Step{Action: s.model.Next, From: trace[i-1].State}, skip)
		}
		if err != nil {
			return nil, err
		}
	}
	return trace, nil
}
