package designs

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/tidemark-project/tidemark/impl/synchro/sim"
	"github.com/tidemark-project/tidemark/impl/trace"
	"github.com/tidemark-project/tidemark/internal/model"
	"github.com/tidemark-project/tidemark/internal/tla/value"
	"github.com/tidemark-project/tidemark/internal/tracecheck"
)

// Replay is what the Go code made of a counterexample. It is reproduced if the
// code allows every move, the specification accepts the code's account of each,
// and the simulator's own check then finds the same property violated.
type Replay struct {
	Reproduced bool       `json:"reproduced"`
	Detail     string     `json:"detail,omitempty"` // what the code shows, or why it does not
	Scripted   int        `json:"scripted"`         // how many of the moves built the cluster
	Moves      []sim.Move `json:"-"`
	Trace      trace.File `json:"-"`
}

func (x *Matrix) replay(ctx context.Context, m *model.Model, result *model.Result) (Replay, error) {
	design, err := designOf(m)
	if err != nil {
		return Replay{}, err
	}
	var r Replay
	if r.Moves, r.Scripted, err = movesOf(result); err != nil {
		return Replay{}, err
	}
	cluster, err := sim.NewReplay(design)
	if err != nil {
		return Replay{}, err
	}
	for i, move := range r.Moves {
		if refusal := cluster.Take(move); refusal != nil {
			r.Detail = fmt.Sprintf("move %d: %v", i+1, refusal)
			return r, nil
		}
	}
	outcome := cluster.Judge(result.Property)
	r.Trace = outcome.Trace
	checked, err := x.checker.Check(ctx, tracecheck.Options{KeepGoing: true}, outcome.Trace)
	switch {
	case err != nil:
		return Replay{}, err
	case checked.Refusal != nil:
		r.Detail = checked.Refusal.String()
	case outcome.Property == "":
		r.Detail = "the code takes every move, and " + result.Property + " still holds"
	default:
		r.Reproduced, r.Detail = true, outcome.Detail
	}
	return r, nil
}

// designOf reads the design from a model's constants.
func designOf(m *model.Model) (sim.Design, error) {
	compiled, err := m.Compile()
	if err != nil {
		return sim.Design{}, err
	}
	texts := func(set value.Value) []string {
		var all []string
		for _, member := range set.Sorted() {
			all = append(all, member.Text())
		}
		return all
	}
	var design sim.Design
	for _, c := range compiled.Config.Constants {
		switch c.Name.Text {
		case "Variant":
			design.Variant = c.Value.Text()
		case "Off":
			design.Off = texts(c.Value)
		case "Legacy":
			design.Legacy = texts(c.Value)
		}
	}
	return design, nil
}

// movesOf reads the variable `move` along a counterexample. The script lasts
// as long as `pc` has yet to reach its final value.
func movesOf(result *model.Result) (moves []sim.Move, scripted int, err error) {
	move, pc := slices.Index(result.Variables, "move"), slices.Index(result.Variables, "pc")
	if move < 0 || pc < 0 || len(result.Trace) == 0 {
		return nil, 0, errors.New("the counterexample lacks the variables move and pc")
	}
	for i, step := range result.Trace[1:] {
		field := func(name string) value.Value {
			v, _ := step.State[move].Field(name)
			return v
		}
		moves = append(moves, sim.Move{Do: field("do").Text(), N: field("n").Text(), P: field("p").Text(), K: uint64(field("k").Int())})
		if !value.Equal(step.State[pc], result.Trace[i].State[pc]) {
			scripted = i + 1
		}
	}
	return moves, scripted, nil
}
