package server

import (
	"errors"
	"io"
	"net/http"
	"time"
)

// stallTimeout ends a stream whose reader has stopped. While a backup is open the state file can
// reuse no space, and a view of a cell keeps what is removed from it.
const stallTimeout = time.Minute

// sendStream answers with a body of any length, which send writes. It has no overall deadline, and
// fails only if it stalls.
func sendStream(w http.ResponseWriter, contentType string, send func(io.Writer) error) error {
	body := &stream{w: w, contentType: contentType}
	err := send(body)
	if err != nil && body.begun {
		panic(http.ErrAbortHandler) // net/http's way to tell the client that a body is not whole
	}
	return err
}

type stream struct {
	w           http.ResponseWriter
	contentType string
	begun       bool
}

func (s *stream) Write(data []byte) (int, error) {
	if !s.begun {
		s.w.Header().Set("Content-Type", s.contentType)
		s.begun = true
	}
	// A program that embeds Handler may wrap the writer in one that has no deadlines.
	err := http.NewResponseController(s.w).SetWriteDeadline(time.Now().Add(stallTimeout))
	if err != nil && !errors.Is(err, http.ErrNotSupported) {
		return 0, err
	}
	return s.w.Write(data)
}
