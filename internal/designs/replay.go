package designs

import (
	"cmp"
	"context"
	"fmt"

	"github.com/tidemark-project/tidemark/check"
	"github.com/tidemark-project/tidemark/impl/synchro/sim"
	"github.com/tidemark-project/tidemark/impl/trace"
	"github.com/tidemark-project/tidemark/internal/matrix"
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

func (x *Matrix) replay(ctx context.Context, found *matrix.Search) (r Replay, err error) {
	design, err := designOf(found.Model)
	if err != nil {
		return r, err
	}
	for i, step := range found.Failure.Steps {
		move, err := moveOf(step)
		if err != nil {
			return r, err
		}
		r.Moves = append(r.Moves, move)
		if !step.From.Get("pc").Equal(step.To.Get("pc")) { // pc stays at its last value once the script is over
			r.Scripted = i + 1
		}
	}
	start := func(check.Value) (matrix.Subject, error) {
		nodes, err := sim.NewReplay(design)
		return subject{nodes}, err
	}
	replayed, err := x.runner.Reproduce(ctx, found, start, nil)
	r.Reproduced, r.Detail, r.Trace = replayed.Problem == "", cmp.Or(replayed.Problem, replayed.Symptom), replayed.Trace
	return r, err
}

// designOf reads the design from a model's constants.
func designOf(m *check.Model) (design sim.Design, err error) {
	for constant, target := range map[string]any{"Variant": &design.Variant, "Off": &design.Off, "Legacy": &design.Legacy} {
		v, err := m.Eval(constant)
		if err != nil {
			return design, err
		}
		if err := v.Decode(target); err != nil {
			return design, fmt.Errorf("constant %s: %w", constant, err)
		}
	}
	return design, nil
}

// moveOf reads the variable in which MCSynchro notes each step for a replay.
func moveOf(step check.Step) (move sim.Move, err error) {
	if err := step.To.Get("move").Decode(&move); err != nil {
		return move, fmt.Errorf("the variable move: %w", err)
	}
	return move, nil
}

// subject is the Go nodes, as the matrix runner sees them.
type subject struct{ nodes *sim.Replay }

func (s subject) Step(step check.Step) error {
	move, err := moveOf(step)
	if err != nil {
		return err
	}
	return s.nodes.Take(move)
}

// State gives no variable. The check of the nodes' trace compares their states with the specification's.
func (subject) State() any { return nil }

func (s subject) Examine(failure *check.Failure) (_ trace.File, symptom string, err error) {
	outcome := s.nodes.Judge(failure.Property)
	return outcome.Trace, outcome.Detail, nil
}
