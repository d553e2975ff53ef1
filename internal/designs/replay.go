package designs

import (
	"cmp"
	"context"

	"github.com/tidemark-project/tidemark/check"
	"github.com/tidemark-project/tidemark/impl/synchro/sim"
	"github.com/tidemark-project/tidemark/impl/trace"
	"github.com/tidemark-project/tidemark/internal/matrix"
	"github.com/tidemark-project/tidemark/internal/replay/synchro"
)

// Replay is what the Go code made of a counterexample. It is reproduced if the
// code makes every move and reaches the model's states, the specification accepts its trace,
// and the simulator's own check then finds the same property violated.
type Replay struct {
	Reproduced bool       `json:"reproduced"`
	Detail     string     `json:"detail,omitempty"` // what the code shows, or why it does not
	Scripted   int        `json:"scripted"`         // how many of the moves built the cluster
	Moves      []sim.Move `json:"-"`
	Trace      trace.File `json:"-"`
}

func (x *Matrix) replay(ctx context.Context, found *matrix.Search) (r Replay, err error) {
	design, err := synchro.DesignOf(found.Model)
	if err != nil {
		return r, err
	}
	for i, step := range found.Failure.Steps {
		move, err := synchro.MoveOf(step)
		if err != nil {
			return r, err
		}
		r.Moves = append(r.Moves, move)
		if !step.From.Get("pc").Equal(step.To.Get("pc")) { // pc stays at its last value once the script is over
			r.Scripted = i + 1
		}
	}
	start := func(check.Value) (matrix.Subject, error) {
		nodes, err := synchro.Start(design)
		return subject{nodes}, err
	}
	replayed, err := x.runner.Reproduce(ctx, found, start, nil)
	r.Reproduced, r.Detail, r.Trace = replayed.Problem == "", cmp.Or(replayed.Problem, replayed.Symptom), replayed.Trace
	return r, err
}

// subject is the Go nodes, as the matrix runner sees them.
type subject struct{ *synchro.Cluster }

func (s subject) Examine(failure *check.Failure) (_ trace.File, symptom string, err error) {
	outcome := s.Judge(failure.Property)
	return outcome.Trace, outcome.Detail, nil
}
