// Package replay drives the Go replica from a model of Convergence: it takes
// the model's steps one by one on real replicas, and compares the two states
// after each. It is the converse of trace checking, which shows that the code
// does only what the specification allows. This shows that the code can do what
// the specification does, and with the same result.
//
// The model must be built on tla/MCMoves.tla, which chooses parameters that the
// code can be made to choose too.
package replay

import (
	"fmt"
	"slices"

	"github.com/tidemark-project/tidemark/impl/hlc"
	"github.com/tidemark-project/tidemark/impl/mst"
	"github.com/tidemark-project/tidemark/impl/oplog"
	"github.com/tidemark-project/tidemark/impl/trace"
	"github.com/tidemark-project/tidemark/internal/tla/eval"
	"github.com/tidemark-project/tidemark/internal/tla/search"
	"github.com/tidemark-project/tidemark/internal/tla/value"
	"github.com/tidemark-project/tidemark/internal/tracecheck/convert"
)

// A write raises the clock by one, and no model that can be searched has this many.
const maxTimestamp = 64

// Step is a transition of a model.
type Step struct {
	Action   eval.Call
	From, To eval.State
}

// Steps returns a counterexample's transitions, the one that closes a loop included.
func Steps(found *search.Result) []Step {
	var steps []Step
	for i := 1; i < len(found.Trace); i++ {
		steps = append(steps, Step{found.Trace[i].Action, found.Trace[i-1].State, found.Trace[i].State})
	}
	if last, loop := len(found.Trace)-1, found.Loop; loop != nil && loop.To != last {
		steps = append(steps, Step{loop.Action, found.Trace[last].State, found.Trace[loop.To].State})
	}
	return steps
}

// Spec is what clusters need to know of a model. It and its clusters belong to one goroutine.
type Spec struct {
	replica, disk, net int // where these variables are in a state

	machine *eval.Machine
	unsaved *eval.Operator
	tree    mst.Options
	// The names that traces define are hashes of content, so all runs can share them.
	converter *convert.Converter
}

// NewSpec prepares a compiled model for replay.
func NewSpec(compiled *eval.Model) (_ *Spec, err error) {
	s := &Spec{
		replica:   slices.Index(compiled.Variables, "replica"),
		disk:      slices.Index(compiled.Variables, "disk"),
		net:       slices.Index(compiled.Variables, "net"),
		converter: convert.New(numberOf),
	}
	if min(s.replica, s.disk, s.net) < 0 {
		return nil, fmt.Errorf("%s is not a model of Convergence", compiled.Files[0])
	}
	if s.machine, err = compiled.NewMachine(nil); err != nil {
		return nil, err
	}
	if s.unsaved, err = compiled.Operator("Unsaved"); err != nil {
		return nil, err
	}
	return s, s.shareLevels(compiled)
}

// shareLevels gives the real tree the model's shape, in place of one that hashes decide.
func (s *Spec) shareLevels(compiled *eval.Model) error {
	levelOf, err := compiled.Operator("LevelOf")
	if err != nil {
		return err
	}
	levels := map[hlc.Timestamp]int{}
	for t := 1; t <= maxTimestamp; t++ {
		level, err := s.machine.Eval(levelOf, nil, value.Int(t))
		if err != nil {
			return err
		}
		levels[hlc.Timestamp(t)] = level.Int()
	}
	s.tree.Level = func(key []byte) int {
		record, _ := oplog.FromEntry(key, nil) // only operations' keys enter these trees
		return levels[record.Key.Time]
	}
	return nil
}

// declare makes known the names that a step of the code defines.
func (s *Spec) declare(step *trace.Step) {
	for _, definition := range step.Define {
		s.converter.Declare(definition)
	}
}
