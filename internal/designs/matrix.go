// Package designs judges each design of Synchro's bootstrap against each property. It
// checks the models of tla/synchro/models/MCSynchro.tla with the variant changed, and replays
// every counterexample on the Go code.
package designs

import (
	"context"
	"fmt"
	"io/fs"
	"strconv"

	"github.com/tidemark-project/tidemark/check"
	"github.com/tidemark-project/tidemark/impl/synchro/sim"
	"github.com/tidemark-project/tidemark/internal/catalogue"
	"github.com/tidemark-project/tidemark/internal/matrix"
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
	Model    string            `json:"model"`
	Verdict  catalogue.Verdict `json:"verdict"`
	Violated string            `json:"violated,omitempty"` // the invariant
	Distinct int64             `json:"distinct"`
	Steps    int               `json:"steps"` // states in the counterexample, its script included
	Bounds   []string          `json:"-"`
	Replay
}

// Cell is the verdict on one variant and one property. Steps is that of the first counterexample,
// and Reproduced is true only if all of them were.
type Cell struct {
	Variant    string            `json:"variant"`
	Property   string            `json:"property"`
	Verdict    catalogue.Verdict `json:"verdict"`
	Steps      int               `json:"steps"`
	Reproduced bool              `json:"reproduced"`
	Cases      []Case            `json:"cases"`
}

// Matrix computes cells. It is safe for concurrent use.
type Matrix struct{ runner *matrix.Runner }

// New returns a Matrix over the given specifications.
func New(specs fs.FS, engine check.Engine) *Matrix {
	return &Matrix{matrix.New(specs, check.Options{Engine: engine})}
}

// Cell checks a variant against a property.
func (x *Matrix) Cell(ctx context.Context, variant string, property Property) (Cell, error) {
	cell := Cell{Variant: variant, Property: property.Name, Verdict: catalogue.OK}
	for _, name := range property.Models {
		c, err := x.Case(ctx, name, variant)
		if err != nil {
			return Cell{}, err
		}
		cell.add(c)
	}
	return cell, nil
}

// Held reports whether the cell is acceptable: either nothing is violated, or the design is not the
// one that real nodes run and it fails in both the model and the code.
func (cell *Cell) Held() bool {
	return cell.Verdict == catalogue.OK || (cell.Reproduced && cell.Variant != sim.Ours)
}

func (cell *Cell) add(c Case) {
	cell.Cases = append(cell.Cases, c)
	switch {
	case c.Verdict == catalogue.OK:
	case cell.Verdict == catalogue.OK:
		cell.Verdict, cell.Steps, cell.Reproduced = c.Verdict, c.Steps, c.Reproduced
	default:
		cell.Reproduced = cell.Reproduced && c.Reproduced
	}
}

// Case checks any model of MCSynchro, and replays its counterexample if it has
// one. A variant, if given, comes with the recovery rules that its proposal had.
func (x *Matrix) Case(ctx context.Context, name, variant string) (Case, error) {
	entry, err := x.entry(name, variant)
	if err != nil {
		return Case{}, err
	}
	found, err := x.runner.Search(ctx, entry)
	if err != nil {
		return Case{}, err
	}
	c := Case{
		Model: name, Verdict: found.Verdict, Violated: found.Property,
		Distinct: found.States, Steps: found.Length(), Bounds: found.Model.Bounds(),
	}
	if found.Failure != nil {
		c.Replay, err = x.replay(ctx, found)
	}
	return c, err
}

// entry returns a model's entry in the manifest, changed to the variant if one is given.
func (x *Matrix) entry(name, variant string) (*catalogue.Entry, error) {
	entry, err := catalogue.ReadEntry(x.runner.Specs, name)
	switch {
	case err != nil:
		return nil, err
	case entry.Module != "MCSynchro":
		return nil, fmt.Errorf("%s is not a model of Synchro; their names start with synchro-", name)
	case variant == "":
		return entry, nil
	}
	design, err := sim.AsProposed(variant)
	if err != nil {
		return nil, err
	}
	if entry.Constants == nil {
		entry.Constants = map[string]string{}
	}
	entry.Constants["Variant"], entry.Off = strconv.Quote(variant), append(entry.Off, design.Off...)
	return entry, nil
}
