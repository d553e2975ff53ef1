package check

import (
	"context"
	"errors"
	"fmt"

	"github.com/tidemark-project/tidemark/check/internal/syntax"
	"github.com/tidemark-project/tidemark/check/internal/tlc"
	"github.com/tidemark-project/tidemark/check/internal/tracecheck"
)

// ErrIncomplete means that a check stopped before it had a verdict. The error
// that wraps it says why, and wraps the context's error if that is the reason.
var ErrIncomplete = errors.New("the check is incomplete")

func incomplete(cause error) error {
	if cause == nil {
		return ErrIncomplete
	}
	return fmt.Errorf("%w: %w", ErrIncomplete, cause)
}

// SpecError is a fault in the text of a module or configuration, or an
// expression in it that could not be evaluated.
type SpecError struct {
	File         string
	Line, Column int // from 1; 0 if not known
	Err          error
}

func (e *SpecError) Error() string { return e.Err.Error() }

func (e *SpecError) Unwrap() error { return e.Err }

// publicError gives an error of the internal packages a type that callers can test for.
func publicError(err error) error {
	at := func(pos syntax.Pos) error {
		return &SpecError{File: pos.File, Line: pos.Line, Column: pos.Col, Err: err}
	}
	if errors.Is(err, context.Canceled) || errors.Is(err, context.DeadlineExceeded) || errors.As(err, new(*tracecheck.IncompleteError)) {
		return incomplete(err)
	}
	if inSpec, ok := errors.AsType[*syntax.Error](err); ok {
		return at(inSpec.Pos)
	}
	if fromTLC, ok := errors.AsType[*tlc.Error](err); ok && !fromTLC.System {
		return at(fromTLC.Pos)
	}
	return err
}
