package scheduler

import (
	"time"

	"github.com/tidemark-project/tidemark/impl/synchro/replica"
)

// followerState times the link to the upstream.
type followerState struct {
	lastLink    replica.Link  // the state of the link in the last round
	linkedAt    time.Duration // when the link entered that state
	heardAt     time.Duration // when the upstream last showed that it is alive
	backlog     backlog       // starts afresh whenever the link changes state
	announceDue time.Duration // when a node that has moved next says so
}

// KeepAlive tells the scheduler that something from the upstream is still arriving:
// a snapshot, or a message that takes long on a slow link (rule J21).
func (s *Scheduler) KeepAlive() {
	s.now = s.clock.Elapsed
	s.heardAt = s.now
}

// follow is the round of a follower or a candidate.
func (s *Scheduler) follow() {
	if try(s.Leave()) {
		return
	}
	try(s.Request())
	try(s.CatchUp(s.config.Lag))
	if s.Link != s.lastLink {
		s.lastLink, s.backlog = s.Link, backlog{}
		s.linkedAt, s.heardAt = s.now, s.now
	}
	timeout := s.config.LinkTimeout
	if s.Link == replica.LinkJoin || s.Link == replica.LinkFinal {
		timeout += s.registrationTimeout() // the leader may be waiting for its limbo
	}
	switch {
	case s.Data == replica.DataMemory:
		if s.since(s.linkedAt) > s.config.SynchroTimeout {
			try(s.CheckpointTimeout())
		}
	case s.Link == replica.LinkIdle:
		s.seekLeader()
	case s.since(s.heardAt) > timeout:
		try(s.Disconnect())
	case s.Link == replica.LinkAnonymous && s.since(s.linkedAt) > s.config.CatchUpTimeout:
		try(s.CatchUpTimeout())
	case s.Link == replica.LinkNamed:
		// It has a leader, so it has no reason of its own to campaign.
		s.campaignsUnasked, s.leaderless = false, nil
		s.requestTransfer()
		s.announceMove()
	}
}
