package search

import (
	"slices"

	"github.com/tidemark-project/tidemark/check/internal/eval"
)

// keptStep is a step of a stateful model, which may not come out the same way twice.
type keptStep struct {
	Step
	key uint64 // of its state
}

// replay turns a path of choices into steps, by generating them again.
func (s *search) replay(path []uint32) (trace []Step, err error) {
	w := s.workers[0]
	if s.model.Stateful {
		return w.keptPath(path), nil
	}
	for i, choice := range path {
		var generated uint32
		chosen := func() bool {
			generated++
			return generated > choice
		}
		w.setLevel(i)
		if i == 0 {
			err = initialStates(w.generator, s.opts, func(first eval.State) bool {
				if chosen() {
					trace = append(trace, Step{State: slices.Clone(first)})
				}
				return len(trace) == i
			})
		} else {
			err = w.labeller.Successors(trace[i-1].State, nil, func(to eval.State, _ string) bool {
				if chosen() {
					trace = append(trace, Step{w.labeller.Call(), slices.Clone(to)})
				}
				return len(trace) == i
			})
		}
		if err != nil {
			return nil, err
		}
	}
	return trace, nil
}

// keep records the step that is being generated, if the model is stateful.
func (w *worker) keep(at link, to eval.State, key uint64) {
	if w.kept == nil {
		return
	}
	step := Step{State: slices.Clone(to)}
	if at.parent != noNode {
		step.Action = w.labeller.Call()
	}
	w.kept[at] = keptStep{step, key}
}

func (w *worker) keptPath(path []uint32) (trace []Step) {
	parent := node(noNode)
	for _, choice := range path {
		kept := w.kept[link{parent, choice}]
		trace, parent = append(trace, kept.Step), w.seen.node(kept.key)
	}
	return trace
}
