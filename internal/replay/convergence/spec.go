// Package convergence lets a model of Convergence drive the Go replicas, through
// [check.Model.Drive] and [check.Model.Replay]. It is the converse of trace
// checking, which shows that the code does only what the specification allows.
// This shows that the code can do what the specification does, and with the same result.
//
// The model must be built on tla/convergence/models/MCMoves.tla, and choose parameters that the
// code can be made to choose too.
package convergence

import (
	"context"
	"fmt"
	"io/fs"
	"maps"

	"github.com/tidemark-project/tidemark/check"
	"github.com/tidemark-project/tidemark/internal/catalogue"
)

// Spec is what clusters need to know of a model. It and its clusters belong to one goroutine.
type Spec struct {
	model *check.Model
	// diskAgreed holds the transitions after which the code's disk has matched the
	// model's. Reading a disk takes a boot, which is too slow to repeat in every run.
	diskAgreed map[transition]bool
	// standIns counts the steps that the code did not take itself; see call.servePages.
	standIns int64
}

type transition struct {
	from, to    uint64 // the hashes of the states
	action, off string
}

// NewSpec prepares a model for driving replicas.
func NewSpec(model *check.Model) (*Spec, error) {
	if _, err := model.Eval("BlankImage"); err != nil {
		return nil, fmt.Errorf("this is not a model of Convergence: %w", err)
	}
	return &Spec{model: model, diskAgreed: map[transition]bool{}}, nil
}

// Walked is the result of [Walk].
type Walked struct {
	check.Result
	// StandIns counts the transitions in which the specification served a page that the code had
	// rightly swept. The page was sent on the code's behalf.
	StandIns int64
}

// Walk follows random walks of a model of the tier free, on replicas with the named guards off.
// The model is narrowed to the parameters that the code can be made to choose.
func Walk(ctx context.Context, specs fs.FS, entry *catalogue.Entry, opts check.Options, off ...string) (Walked, error) {
	narrow := *entry
	narrow.Constants = map[string]string{"Wide": "FALSE"}
	maps.Copy(narrow.Constants, entry.Constants)
	model, err := narrow.Load(specs)
	if err != nil {
		return Walked{}, err
	}
	spec, err := NewSpec(model.Model)
	if err != nil {
		return Walked{}, err
	}
	result, err := model.Drive(ctx, func(initial check.Value) (check.Program, error) { return spec.Start(initial, off) }, opts)
	return Walked{result, spec.standIns}, err
}

// Drive follows every transition of a model, on replicas with the named guards off.
func Drive(ctx context.Context, model *check.Model, off []string) (check.Result, error) {
	spec, err := NewSpec(model)
	if err != nil {
		return check.Result{}, err
	}
	return model.Drive(ctx, func(initial check.Value) (check.Program, error) { return spec.Start(initial, off) }, check.Options{})
}
