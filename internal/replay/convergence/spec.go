// Package convergence lets a model of Convergence drive the Go replicas, through
// [check.Model.Drive] and [check.Model.Replay]. It is the converse of trace
// checking, which shows that the code does only what the specification allows.
// This shows that the code can do what the specification does, and with the same result.
//
// The model must be built on tla/convergence/models/MCMoves.tla, which chooses parameters that the
// code can be made to choose too.
package convergence

import (
	"context"
	"fmt"

	"github.com/tidemark-project/tidemark/check"
	"github.com/tidemark-project/tidemark/impl/convergence/hlc"
	"github.com/tidemark-project/tidemark/impl/convergence/oplog"
	"github.com/tidemark-project/tidemark/impl/mst"
)

// maxTimestamp is above every timestamp in a model: a write raises the clock by one, and no model
// small enough to search has this many writes.
const maxTimestamp = 64

// Spec is what clusters need to know of a model. It and its clusters belong to one goroutine.
type Spec struct {
	model *check.Model
	tree  mst.Options
	// The names that traces define are hashes of content, so all runs can share a decoder.
	decoder *check.TraceDecoder
	// diskAgreed holds the transitions after which the code's disk has matched the
	// model's. Reading a disk takes a boot, which is too slow to repeat in every run.
	diskAgreed map[transition]bool
}

type transition struct {
	from, to    uint64 // the hashes of the states
	action, off string
}

// NewSpec prepares a model for driving replicas. Their trees take each key's level from the model,
// not from its hash, so that they have the model's shape.
func NewSpec(model *check.Model) (*Spec, error) {
	levels := map[hlc.Timestamp]int{}
	for t := 1; t <= maxTimestamp; t++ {
		level, err := model.Eval("LevelOf", t)
		if err != nil {
			return nil, fmt.Errorf("this is not a model of Convergence: %w", err)
		}
		levels[hlc.Timestamp(t)] = level.Int()
	}
	s := &Spec{model: model, decoder: check.NewTraceDecoder(numberOf), diskAgreed: map[transition]bool{}}
	s.tree.Level = func(key []byte) int {
		record, _ := oplog.FromEntry(key, nil) // only operations' keys enter these trees
		return levels[record.Key.Time]
	}
	return s, nil
}

// Drive follows every transition of a model, on replicas with the named guards off.
func Drive(ctx context.Context, model *check.Model, off []string) (check.Result, error) {
	spec, err := NewSpec(model)
	if err != nil {
		return check.Result{}, err
	}
	return model.Drive(ctx, func(initial check.Value) (check.Program, error) { return spec.Start(initial, off) }, check.Options{})
}
