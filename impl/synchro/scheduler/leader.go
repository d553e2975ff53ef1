package scheduler

import (
	"maps"
	"slices"
	"time"

	"github.com/tidemark-project/tidemark/impl/synchro/replica"
)

// leaderState times a leader's sessions and its limbo.
type leaderState struct {
	progress     map[string]*progress // by replica; after a leader's round, only of open sessions
	limboMovedAt time.Duration        // when the limbo was last empty, or lost a row
}

// lead is the round of a leader.
func (s *Scheduler) lead() {
	s.askedToLead, s.campaignsUnasked = false, true
	s.sendDigest()
	if s.moved() {
		try(s.Readdress(s.ID(), s.Addr()))
	}
	for _, session := range slices.Clone(s.Peers) { // a step may close a session
		s.advanceSession(session.Peer)
	}
	s.advanceLimbo()
	for i := range s.Peers {
		s.replicateTo(&s.Peers[i])
	}
	maps.DeleteFunc(s.progress, func(peer string, _ *progress) bool { return s.Session(peer) == nil })
	if s.now >= s.probeDue {
		// A silent member may have missed this leader's election, or may know of a later one.
		s.hintInactive(replica.HintLeader)
		s.hintInactive(replica.HintProbe)
	}
	s.advanceTransfer()
}

// advanceLimbo commits what a quorum holds. In designs with a ROLLBACK, it voids a limbo that is stuck.
func (s *Scheduler) advanceLimbo() {
	overdue := s.since(s.limboMovedAt) > s.config.SynchroTimeout
	switch {
	case try(s.Confirm(s.Confirmable())):
	case len(s.Limbo()) == 0:
	case overdue && try(s.Rollback()):
	default:
		return
	}
	s.limboMovedAt = s.now
}

// advanceSession takes at most one step for a replica: the first of these that is enabled.
func (s *Scheduler) advanceSession(peer string) {
	session := s.Session(peer)
	p := s.progressOf(session)
	switch {
	case s.config.Shipping != nil && s.config.Shipping(*session):
		p.advancedAt = s.now
	case try(s.Evict(peer)),
		try(s.Enrol(peer)),
		try(s.Drain(peer)),
		try(s.Capture(peer, s.EarliestStop(session))),
		try(s.SendTail(peer)):
		p.advancedAt = s.now
	case s.since(p.advancedAt) > s.registrationTimeout() && try(s.LimboTimeout(peer)):
		// The session is over.
	case s.now < p.activeUntil: // a learner that has fallen silent must not raise the quorum (rule J13)
		try(s.Admit(peer, s.config.Lag))
	}
}
