package check

import (
	"context"
	"slices"

	"github.com/tidemark-project/tidemark/check/internal/eval"
	"github.com/tidemark-project/tidemark/check/internal/search"
	"github.com/tidemark-project/tidemark/check/internal/value"
)

// maxNewSteps ends a run in a model whose behaviours never repeat a state.
const maxNewSteps = 1000

// tour covers a model's transitions with runs from its initial states. A program
// cannot be copied, so each run takes a shortest way to a transition that is new,
// and then new transitions for as long as there are any.
//
// The graph is explored as the tour goes, and only along transitions that the
// program has followed.
type tour struct {
	space  *search.Space
	states map[uint64]*vertex // by fingerprint
}

// vertex is a state of the model. The root stands before the initial states.
type vertex struct {
	state    eval.State
	edges    []edge
	expanded bool // edges is set
	tried    int  // how many of the edges some run has offered to the program

	// The last edge of a shortest way here. It is set when the vertex is queued.
	parent *vertex
	way    *edge
}

type edge struct {
	search.Step
	to       *vertex
	followed bool
}

// followEveryTransition visits the states breadth first, and tries each one's edges.
func (d *driver) followEveryTransition(ctx context.Context) error {
	t := &tour{space: d.space, states: map[uint64]*vertex{}}
	root := &vertex{}
	for queue := []*vertex{root}; len(queue) > 0; queue = queue[1:] {
		v := queue[0]
		for !v.expanded || v.tried < len(v.edges) {
			if ctx.Err() != nil {
				return incomplete(context.Cause(ctx))
			}
			if err := d.runFrom(t, v); err != nil {
				return err
			}
		}
		for i := range v.edges {
			if e := &v.edges[i]; e.followed && e.to.way == nil {
				e.to.parent, e.to.way = v, e
				queue = append(queue, e.to)
				d.result.States++
			}
		}
	}
	if len(root.edges) == 0 {
		return search.NoInitialState(d.compiled.Config.File)
	}
	return nil
}

// runFrom makes one run that goes to v and then takes new edges.
func (d *driver) runFrom(t *tour, v *vertex) error {
	behaviour := v.shortestWay()
	known := len(behaviour)
	var sources []*vertex // of the new edges
	var edges []*edge
	for at := v; len(edges) < maxNewSteps; {
		if err := t.expand(at, behaviour); err != nil {
			return err
		}
		if at.tried == len(at.edges) {
			break
		}
		e := &at.edges[at.tried]
		at.tried++
		sources, edges, behaviour = append(sources, at), append(edges, e), append(behaviour, e.Step)
		at = e.to
	}
	if len(edges) == 0 {
		return nil
	}
	reached, err := d.follow(behaviour)
	d.count(behaviour, max(known, 1), reached, err)
	// The edge that the program avoided stays tried. Those after it were never offered.
	avoided := max(reached-known, 0)
	for i, e := range edges {
		e.followed = i < avoided
		if i > avoided {
			sources[i].tried--
		}
	}
	return err
}

func (v *vertex) shortestWay() (behaviour []search.Step) {
	for ; v.way != nil; v = v.parent {
		behaviour = append(behaviour, v.way.Step)
	}
	slices.Reverse(behaviour)
	return behaviour
}

// expand finds the edges of the vertex at which a behaviour ends.
func (t *tour) expand(v *vertex, behaviour []search.Step) error {
	if v.expanded {
		return nil
	}
	steps, _, err := t.space.Next(behaviour)
	if err != nil {
		return publicError(err)
	}
	v.expanded, v.edges = true, make([]edge, len(steps))
	for i, step := range steps {
		key := value.Fingerprint(step.State)
		if t.states[key] == nil {
			t.states[key] = &vertex{state: step.State}
		}
		to := t.states[key]
		v.edges[i] = edge{Step: search.Step{Action: step.Action, State: to.state}, to: to} // one copy of each state
	}
	return nil
}
