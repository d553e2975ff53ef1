// Package designs judges each design of a bootstrap against each property. It
// checks the models of tla/MCSynchro.tla with the variant changed, and replays
// every counterexample on the Go code.
package designs

import (
	"context"
	"fmt"
	"io/fs"
	"strconv"

	"github.com/tidemark-project/tidemark/impl/synchro/sim"
	"github.com/tidemark-project/tidemark/internal/catalogue"
	"github.com/tidemark-project/tidemark/internal/model"
	"github.com/tidemark-project/tidemark/internal/tla/search"
	"github.com/tidemark-project/tidemark/internal/tracecheck"
)

// Property is a column: a claim, and the models that must all uphold it.
type Property struct {
	Name   string
	Models []string
}

// Properties lists the columns.
var Properties = []Property{
	{"NoDeadlock", []string{"synchro-deadlock-grow", "synchro-deadlock-degraded", "synchro-deadlock-rebootstrap"}},
	{"WritesAvailable", []string{"synchro-writes-grow", "synchro-writes-degraded"}},
	{"NoCommitLost", []string{"synchro-safety-failover", "synchro-safety-two-joins"}},
	{"StartsWithId", []string{"synchro-startup-grow", "synchro-startup-degraded"}},
	{"RestartFinishes", []string{"synchro-restart-grow", "synchro-restart-degraded"}},
}

// Case is one model's verdict on one variant.
type Case struct {
	Model    string         `json:"model"`
	Verdict  search.Verdict `json:"verdict"`
	Violated string         `json:"violated,omitempty"` // the invariant
	Distinct int64          `json:"distinct"`
	Steps    int            `json:"steps"` // states in the counterexample, its script included
	Bounds   []string       `json:"-"`
	Replay
}

// Cell is the verdict on one variant and one property. Its Steps are those of
// the first counterexample, and Reproduced speaks for all of them.
type Cell struct {
	Variant    string         `json:"variant"`
	Property   string         `json:"property"`
	Verdict    search.Verdict `json:"verdict"`
	Steps      int            `json:"steps"`
	Reproduced bool           `json:"reproduced"`
	Cases      []Case         `json:"cases"`
}

// Matrix computes cells. It is safe for concurrent use.
type Matrix struct {
	specs   fs.FS
	options model.Options
	checker *tracecheck.Checker
}

// New returns a Matrix over the given specifications.
func New(specs fs.FS, options model.Options) *Matrix {
	return &Matrix{specs: specs, options: options, checker: tracecheck.New(specs)}
}

// Cell checks a variant against a property.
func (x *Matrix) Cell(ctx context.Context, variant string, property Property) (Cell, error) {
	cell := Cell{Variant: variant, Property: property.Name, Verdict: search.OK}
	for _, name := range property.Models {
		c, err := x.Case(ctx, name, variant)
		if err != nil {
			return Cell{}, err
		}
		cell.add(c)
	}
	return cell, nil
}

// Held reports whether the cell is as it should be: nothing is violated, or a
// design that the node does not run fails in the model and the code alike.
func (cell *Cell) Held() bool {
	return cell.Verdict == search.OK || (cell.Reproduced && cell.Variant != sim.Ours)
}

func (cell *Cell) add(c Case) {
	cell.Cases = append(cell.Cases, c)
	switch {
	case c.Verdict == search.OK:
	case cell.Verdict == search.OK:
		cell.Verdict, cell.Steps, cell.Reproduced = c.Verdict, c.Steps, c.Reproduced
	default:
		cell.Reproduced = cell.Reproduced && c.Reproduced
	}
}

// Case checks any model of MCSynchro, and replays its counterexample if it has
// one. A variant, if given, comes with the recovery rules that its proposal had.
func (x *Matrix) Case(ctx context.Context, name, variant string) (Case, error) {
	m, err := x.open(name, variant)
	if err != nil {
		return Case{}, err
	}
	result, err := m.Run(ctx, x.options)
	if err != nil {
		return Case{}, fmt.Errorf("%s: %w", name, err)
	}
	if result.Verdict == search.Incomplete {
		return Case{}, context.Cause(ctx)
	}
	c := Case{
		Model: name, Verdict: result.Verdict, Violated: result.Property,
		Distinct: result.Distinct, Steps: len(result.Trace), Bounds: m.Bounds(),
	}
	if result.Verdict != search.OK {
		c.Replay, err = x.replay(ctx, m, result)
	}
	return c, err
}

func (x *Matrix) open(name, variant string) (*model.Model, error) {
	m, err := catalogue.Open(x.specs, name)
	switch {
	case err != nil:
		return nil, err
	case m.Entry.Module != "MCSynchro":
		return nil, fmt.Errorf("%s is not a model of the bootstrap; their names start with synchro-", name)
	case variant == "":
		return m.Model, nil
	}
	design, err := sim.AsProposed(variant)
	if err != nil {
		return nil, err
	}
	return m.With(model.Changes{Constants: map[string]string{"Variant": strconv.Quote(variant)}, Off: design.Off})
}
