package server

import (
	"errors"
	"net/http"
	"time"
)

// stallTimeout ends a backup whose reader has stopped, because the state file
// can reuse no space while one is open.
const stallTimeout = time.Minute

// stream writes a response body of any length. It has no overall deadline, and fails only if it stalls.
type stream struct {
	w     http.ResponseWriter
	begun bool
}

func (s *stream) Write(data []byte) (int, error) {
	if !s.begun {
		s.w.Header().Set("Content-Type", "application/octet-stream")
		s.begun = true
	}
	// A program that embeds Handler may wrap the writer in one that has no deadlines.
	err := http.NewResponseController(s.w).SetWriteDeadline(time.Now().Add(stallTimeout))
	if err != nil && !errors.Is(err, http.ErrNotSupported) {
		return 0, err
	}
	return s.w.Write(data)
}
