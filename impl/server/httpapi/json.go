package httpapi

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"unicode/utf8"
)

// Error is a failure with an HTTP status. It is also the body of the answer.
type Error struct {
	Status  int    `json:"-"`
	Message string `json:"error"`
}

func (e *Error) Error() string { return e.Message }

// Errorf returns an *Error.
func Errorf(status int, format string, args ...any) error {
	return &Error{status, fmt.Sprintf(format, args...)}
}

// writeError answers with err's status, or with 500 if it holds no *Error.
func writeError(w http.ResponseWriter, err error) {
	status := http.StatusInternalServerError
	if e, ok := errors.AsType[*Error](err); ok {
		status = e.Status
	}
	_ = WriteJSON(w, status, Error{Message: err.Error()}) // a string always encodes
}

// WriteJSON answers with a JSON value. It fails, having written nothing, only
// if the value cannot be encoded.
func WriteJSON(w http.ResponseWriter, status int, value any) error {
	body, err := json.Marshal(value)
	if err != nil {
		return err
	}
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_, _ = w.Write(append(body, '\n')) // if the client is gone, there is nobody to tell
	return nil
}

// ReadBody returns the request's body, or a 413 if it is over limit bytes.
func ReadBody(w http.ResponseWriter, r *http.Request, limit int64) ([]byte, error) {
	if r.ContentLength <= limit {
		body, err := io.ReadAll(http.MaxBytesReader(w, r.Body, limit))
		if err == nil {
			return body, nil
		}
		if _, over := errors.AsType[*http.MaxBytesError](err); !over {
			return nil, Errorf(http.StatusBadRequest, "cannot read the body: %v", err)
		}
	}
	return nil, Errorf(http.StatusRequestEntityTooLarge, "the body is over the limit of %d bytes", limit)
}

// ReadJSON decodes a body of one JSON value, and refuses unknown fields.
func ReadJSON[T any](w http.ResponseWriter, r *http.Request, limit int64) (value T, err error) {
	body, err := ReadBody(w, r, limit)
	if err != nil {
		return value, err
	}
	if !utf8.Valid(body) { // the decoder would quietly replace such bytes
		return value, Errorf(http.StatusBadRequest, "the body is not UTF-8")
	}
	d := json.NewDecoder(bytes.NewReader(bytes.TrimPrefix(body, []byte("\ufeff"))))
	d.DisallowUnknownFields()
	if err := d.Decode(&value); err != nil {
		return value, Errorf(http.StatusBadRequest, "the body is not the JSON expected: %v", err)
	}
	if _, err := d.Token(); !errors.Is(err, io.EOF) {
		return value, Errorf(http.StatusBadRequest, "the body goes on after its JSON value")
	}
	return value, nil
}
