package search

import (
	"context"
	"errors"

	"github.com/tidemark-project/tidemark/check/internal/eval"
)

// finding ends a search.
type finding struct {
	verdict  Verdict
	property string
	err      error    // the model could not be evaluated
	exited   bool     // the specification asked to stop
	path     []uint32 // the choices that lead to it
	lasso    bool     // the path ends in the state it held at loopTo
	loopTo   int
}

// isFault reports whether f is a verdict against the model.
func (f *finding) isFault() bool { return f != nil && f.verdict != Incomplete }

// isStop reports whether an evaluation was broken off, through no fault of the model.
func isStop(err error) bool {
	return errors.Is(err, context.Canceled) || errors.Is(err, context.DeadlineExceeded) || errors.Is(err, eval.ErrExit)
}

// failed returns the finding for an evaluation's error, which may be nil.
func failed(err error) *finding {
	if err == nil {
		return nil
	}
	if isStop(err) {
		return &finding{verdict: Incomplete, exited: errors.Is(err, eval.ErrExit)}
	}
	return &finding{verdict: Incomplete, err: err}
}

func cancelled(ctx context.Context) *finding {
	if ctx.Err() == nil {
		return nil
	}
	return &finding{verdict: Incomplete}
}
