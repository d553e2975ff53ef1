package api

import (
	"errors"
	"time"

	"github.com/tidemark-project/tidemark/impl/consistency"
)

// SeenHeader carries a consistency.Token, in a request and in its answer.
const SeenHeader = "Tidemark-Seen"

// MaxWait is the longest that a request may ask to wait for other members.
const MaxWait = 50 * time.Second

// WatchHeartbeat is how often a watch sends an empty line, so that either end notices a dead connection.
const WatchHeartbeat = 15 * time.Second

// ErrAbsent says that a register, a field or an element has no value, although its table exists.
var ErrAbsent = errors.New("there is no value")

// The codes of the errors that a program must tell from others of their status.
const (
	CodeAbsent        = "absent"
	CodeBadToken      = "bad_token"
	CodeBehind        = "behind"
	CodeNotReplicated = "not_replicated"
)

// ErrorOf returns the error that a code stands for, or nil.
func ErrorOf(code string) error {
	return map[string]error{
		CodeAbsent:        ErrAbsent,
		CodeBadToken:      consistency.ErrBadToken,
		CodeBehind:        consistency.ErrBehind,
		CodeNotReplicated: consistency.ErrNotReplicated,
	}[code]
}
