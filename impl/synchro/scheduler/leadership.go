package scheduler

import (
	"hash/crc32"
	"slices"
	"time"

	"github.com/tidemark-project/tidemark/impl/synchro/replica"
)

// leadership is how schedulers find the leader and replace it (rule J9). Unlike in Raft,
// nobody campaigns merely because the leader has gone: failover is on request. A live
// leader transfers its leadership. Without one, a round of probes serves as the pre-vote.
type leadership struct {
	// askedToLead holds from Failover until the node leads or the request is withdrawn.
	askedToLead bool
	// campaignsUnasked says that the node led last, or has refused a candidate with an
	// older log. It holds until the node subscribes to a leader.
	campaignsUnasked bool

	leaderHeardOf replica.Member // whom the last hint named
	followedTerm  uint64         // of the leader that it last connected to
	leaderless    []string       // who has answered the last probe by saying that it knows no leader
	probeDue      time.Duration  // also paces a leader's announcements, and requests for a transfer
	campaignDue   time.Duration  // it starts no election of its own before then

	transferee      string        // whom this leader is transferring its leadership to, or ""
	holdWritesUntil time.Duration // the end of that attempt; 0 if there was none in this term
}

// Failover asks this node to lead, or withdraws the request.
func (s *Scheduler) Failover(wanted bool) { s.askedToLead = wanted }

// Accepting reports whether the host should write now. A leader holds its writes during
// a transfer of leadership, so that the transferee can catch up.
func (s *Scheduler) Accepting() bool { return s.Writable() && s.now >= s.holdWritesUntil }

// Leader returns the node that this one believes to lead, or "".
func (s *Scheduler) Leader() string {
	switch {
	case s.Role == replica.Leader:
		return s.ID()
	case s.Link.Subscribed():
		return s.Upstream
	default:
		return ""
	}
}

// sendHint sends one of the hints about leadership. A hint addressed to "" goes to the host's seed
// address, if there is one.
func (s *Scheduler) sendHint(t replica.MessageType, to string) {
	hint := s.NewMessage(t, to)
	if leader := s.Leader(); t == replica.HintLeader && leader != "" {
		hint.Configuration = replica.Configuration{s.Configuration.Member(leader)}
	}
	s.SendHint(hint)
}

// hintInactive sends a hint to every other member that has not acknowledged rows to this node lately.
func (s *Scheduler) hintInactive(t replica.MessageType) {
	s.probeDue = s.now + s.config.Heartbeat
	for _, member := range s.ListedMembers() {
		p := s.progress[member.ID]
		active := p != nil && s.now < p.activeUntil
		if member.ID != s.ID() && !active {
			s.sendHint(t, member.ID)
		}
	}
}

// onLeaderHint follows a leader only on that leader's own word, since others may name a dead one.
func (s *Scheduler) onLeaderHint(hint *replica.Message) {
	if len(hint.Configuration) == 0 {
		if !slices.Contains(s.leaderless, hint.From) {
			s.leaderless = append(s.leaderless, hint.From)
		}
		return
	}
	s.leaderHeardOf = hint.Configuration[0]
	switch leader := s.leaderHeardOf.ID; {
	case leader != hint.From:
		// Ask the node that is named. A member needs no extra probe, as seekLeader asks them all.
		if s.Link == replica.LinkIdle && leader != s.ID() && !s.Configuration.Has(leader) {
			s.sendHint(replica.HintProbe, leader)
		}
	case s.Role == replica.Leader && hint.Term <= s.Term:
		// The sender is the one that is out of date.
	case s.Role == replica.Candidate && hint.Term < s.Term && s.now < s.campaignDue:
		// This node's election may still succeed.
	default:
		s.leaderless = nil
		if hint.Term > s.followedTerm && hint.Term >= s.Term {
			try(s.Disconnect()) // its link, if it has one, is to the leader of an older term
		}
		if try(s.Connect(hint.From)) {
			s.heardAt, s.followedTerm = s.now, hint.Term
		}
	}
}

// seekLeader probes while the applier is idle. A node that should lead campaigns
// only when a majority has no leader, so a node that is cut off deposes nobody.
func (s *Scheduler) seekLeader() {
	shouldLead := s.askedToLead || s.campaignsUnasked
	if shouldLead && s.now >= s.campaignDue && s.IsMajority(append(s.leaderless, s.ID())) {
		s.startElection()
		return
	}
	if s.now >= s.probeDue {
		s.leaderless = nil
		s.hintInactive(replica.HintProbe)
		s.sendHint(replica.HintProbe, "")
	}
}

// startElection campaigns, and sets the election timeout to between a half and one and a
// half LinkTimeouts. It differs by node and term, so that two candidates do not keep colliding.
func (s *Scheduler) startElection() {
	jitter := crc32.Update(uint32(s.Term), crc32.IEEETable, []byte(s.ID())) % 64
	s.campaignDue = s.now + s.config.LinkTimeout*time.Duration(32+jitter)/64
	s.leaderless = nil
	try(s.Campaign())
}

// requestTransfer is how a follower that is asked to lead tells its leader, once per heartbeat.
func (s *Scheduler) requestTransfer() {
	if s.askedToLead && s.now >= s.probeDue {
		s.probeDue = s.now + s.config.Heartbeat
		s.sendHint(replica.HintTransfer, s.Upstream)
	}
}

// beginTransfer holds writes for one LinkTimeout. The next attempt waits as long again, so a
// transferee that never catches up blocks writes at most half of the time.
func (s *Scheduler) beginTransfer(transferee string) {
	if s.holdWritesUntil == 0 || s.since(s.holdWritesUntil) >= s.config.LinkTimeout {
		s.transferee = transferee
		s.holdWritesUntil = s.now + s.config.LinkTimeout
	}
}

// advanceTransfer tells the transferee to campaign, once it holds the whole log.
func (s *Scheduler) advanceTransfer() {
	if !s.isVoter() {
		// This leader has committed its own demotion or removal, so it looks for a transferee itself.
		for _, session := range s.Peers {
			if s.Configuration.IsVoter(session.Peer) && session.At >= s.Commit {
				s.beginTransfer(session.Peer)
			}
		}
	}
	session := s.Session(s.transferee)
	if session != nil && s.now < s.holdWritesUntil && session.At == s.End() && len(s.Limbo()) == 0 {
		s.sendHint(replica.HintTimeoutNow, s.transferee)
		s.transferee = ""
		s.campaignDue = s.now + s.config.LinkTimeout // leave the transferee time to win
	}
}

func (s *Scheduler) isVoter() bool { return s.Configuration.IsVoter(s.ID()) }
