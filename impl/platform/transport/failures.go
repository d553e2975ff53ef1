package transport

import (
	"context"
	"errors"
	"net"
	"sync"
	"time"
)

const (
	repeatFailureAfter = time.Minute
	maxFailuresPerSpan = 256
)

// failureLog keeps a peer that fails at every retry from flooding the log.
type failureLog struct {
	mu    sync.Mutex
	since time.Time
	seen  map[string]bool
}

func (l *failureLog) isNew(failure string) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	if time.Since(l.since) > repeatFailureAfter {
		l.since, l.seen = time.Now(), map[string]bool{}
	}
	if l.seen[failure] || len(l.seen) >= maxFailuresPerSpan {
		return false
	}
	l.seen[failure] = true
	return true
}

func (t *Transport) logFailure(ctx context.Context, what, remote string, err error) {
	cause := err
	if op, ok := errors.AsType[*net.OpError](err); ok {
		cause = op.Err // without the port, which differs at each attempt
	}
	if ctx.Err() == nil && t.failures.isNew(what+remote+cause.Error()) {
		t.config.Logger.Warn(what, "remote", remote, "error", err)
	}
}
