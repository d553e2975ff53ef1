// Package fencing is a lock with leases, and a store that it guards with
// fencing tokens. Fencing.tla specifies it.
package fencing

// Nobody is the holder of a lease that is free.
const Nobody = "nobody"

// Bug is a fault that the tests seed, to show that they can fail.
type Bug int

// The bugs.
const (
	NoBug        Bug = iota
	ReusesTokens     // the lock takes its last token back when a lease expires unused
	OffByOne         // the store accepts the token just before its last one
)

// System is the lock, the store and their clients.
type System struct {
	Holder   string
	Issued   int
	Token    map[string]int
	Accepted int

	bug Bug
}

// New returns a system in which the lease is free.
func New(bug Bug, clients ...string) *System {
	s := &System{Holder: Nobody, Token: map[string]int{}, bug: bug}
	for _, client := range clients {
		s.Token[client] = 0
	}
	return s
}

// Acquire gives a client the lease and a token, if the lease is free.
func (s *System) Acquire(client string) bool {
	if s.Holder != Nobody {
		return false
	}
	s.Issued++
	s.Holder, s.Token[client] = client, s.Issued
	return true
}

// Expire ends the lease, if there is one.
func (s *System) Expire() bool {
	if s.Holder == Nobody {
		return false
	}
	if s.bug == ReusesTokens && s.Accepted > 0 && s.Accepted < s.Issued {
		s.Issued--
	}
	s.Holder = Nobody
	return true
}

// Write offers the store a write with the client's token. If the store rejects
// it, the client gives the token up.
func (s *System) Write(client string) (accepted bool) {
	oldest := s.Accepted
	if s.bug == OffByOne {
		oldest--
	}
	if s.Token[client] < oldest {
		s.Token[client] = 0
		return false
	}
	s.Accepted = s.Token[client]
	return true
}
