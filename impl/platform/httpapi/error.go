package httpapi

import (
	"errors"
	"fmt"
	"net/http"
	"slices"
)

// Error is a failure with an HTTP status. It is also the body of the answer.
type Error struct {
	Status  int    `json:"-"`
	Message string `json:"error"`
	// Failures is set if only some parts of a request may have failed. It lists
	// those in order, and the others have succeeded.
	Failures []Failure `json:"failures,omitempty"`
}

func (e *Error) Error() string { return e.Message }

// Failure is the error of one part of a request.
type Failure struct {
	Index   int    `json:"index"`
	Status  int    `json:"status"`
	Message string `json:"error"`
}

// FailureAt returns the error of one part of the request, or nil.
func (e *Error) FailureAt(index int) error {
	i, found := slices.BinarySearchFunc(e.Failures, index, func(f Failure, index int) int { return f.Index - index })
	if !found {
		return nil
	}
	return &Error{Status: e.Failures[i].Status, Message: e.Failures[i].Message}
}

// Errorf returns an *Error.
func Errorf(status int, format string, args ...any) error {
	return &Error{Status: status, Message: fmt.Sprintf(format, args...)}
}

// StatusOf returns the status of the *Error in err, or 500.
func StatusOf(err error) int {
	if e, ok := errors.AsType[*Error](err); ok {
		return e.Status
	}
	return http.StatusInternalServerError
}

func writeError(w http.ResponseWriter, err error) {
	answer := Error{Message: err.Error()}
	if e, ok := errors.AsType[*Error](err); ok {
		answer.Failures = e.Failures
	}
	_ = WriteJSON(w, StatusOf(err), answer) // text always encodes
}
