package consistency

import (
	"slices"
	"sync"
)

// Session is what one client has read and written, at any members. Calls that carry it get the four
// session guarantees within each shard: read your writes, monotonic reads, monotonic writes, and
// writes follow reads. The zero value has seen nothing. It is safe for concurrent use.
type Session struct {
	mu   sync.Mutex
	seen Token
}

// Resume returns a session that has seen all that some tokens have. It skips empty texts, so
// a client that has no token yet needs no special case.
func Resume(tokens ...string) (*Session, error) {
	var dots []Dot
	for _, text := range tokens {
		if text == "" {
			continue
		}
		token, err := ParseToken(text)
		if err != nil {
			return nil, err
		}
		dots = append(dots, token.dots...)
	}
	return &Session{seen: NewToken(dots)}, nil
}

// Token returns what the session has seen so far. A nil session has seen nothing.
func (s *Session) Token() Token {
	if s == nil {
		return Token{}
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.seen
}

// Advance is for packages db and client. It records that a call which waited for one token has
// reached another. Causal delivery makes the second stand for the first too, which is dropped:
// that is why a token does not grow with a session's past. What concurrent calls have added stays.
func (s *Session) Advance(waited, reached Token) {
	s.mu.Lock()
	defer s.mu.Unlock()
	kept := slices.DeleteFunc(s.seen.Dots(), waited.covers)
	s.seen = NewToken(append(kept, reached.dots...))
}
