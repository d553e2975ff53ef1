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
	// Code names the failure, if a program must tell it from others of the same status.
	Code string `json:"code,omitempty"`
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
	Code    string `json:"code,omitempty"`
}

// FailureOf returns the Failure of one part of a request.
func FailureOf(index int, err error) Failure {
	failure := Failure{Index: index, Status: StatusOf(err), Message: err.Error()}
	if e, ok := errors.AsType[*Error](err); ok {
		failure.Code = e.Code
	}
	return failure
}

// FailureAt returns the error of one part of the request, or nil.
func (e *Error) FailureAt(index int) error {
	i, found := slices.BinarySearchFunc(e.Failures, index, func(f Failure, index int) int { return f.Index - index })
	if !found {
		return nil
	}
	return &Error{Status: e.Failures[i].Status, Message: e.Failures[i].Message, Code: e.Failures[i].Code}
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
		answer.Code, answer.Failures = e.Code, e.Failures
	}
	_ = WriteJSON(w, StatusOf(err), answer) // text always encodes
}
