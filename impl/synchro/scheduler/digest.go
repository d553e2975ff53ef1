package scheduler

import (
	"time"

	"github.com/tidemark-project/tidemark/impl/synchro/replica"
)

// digestCheck compares a follower's data with its leader's (rule J30). An index and a term
// identify a row only while no term is led twice, and a directory that is restored or copied
// can lead one twice. A digest of the data tells such histories apart.
type digestCheck struct {
	applied   digestAt // this node's
	expected  digestAt // the leader's; it is compared when this node has applied exactly as many rows
	digestDue time.Duration
	diverged  bool // the two have differed; never unset
}

// digestAt is the digest of a node's data once it has applied the rows up to index.
type digestAt struct{ index, digest uint64 }

// Applied tells the scheduler the digest of the host's data. The host calls it at
// the start, after each row that it applies, and after each snapshot.
func (s *Scheduler) Applied(index, digest uint64) {
	s.applied = digestAt{index, digest}
	s.compareDigests()
}

// Diverged reports that the node and its leader have different data after the same
// committed row. The host must stop it for good, since its log may mix two histories.
func (s *Scheduler) Diverged() bool { return s.diverged }

func (s *Scheduler) compareDigests() {
	if s.expected.index > 0 && s.expected.index == s.applied.index && s.expected.digest != s.applied.digest {
		s.diverged = true
	}
}

// sendDigest runs before a round sends rows. So the digest reaches a replica before the
// CONFIRM that would make it apply rows past the digest's index.
func (s *Scheduler) sendDigest() {
	if s.applied.index == 0 || s.now < s.digestDue {
		return
	}
	s.digestDue = s.now + s.config.Heartbeat
	for _, session := range s.Peers {
		if session.Phase.Subscribed() {
			hint := s.NewMessage(replica.HintDigest, session.Peer)
			hint.Index, hint.Digest = s.applied.index, s.applied.digest
			s.SendHint(hint)
		}
	}
}

// onDigest notes the leader's digest, unless the node has yet to reach an earlier one. If later
// digests replaced that, a replica that always lags would never be checked.
func (s *Scheduler) onDigest(hint *replica.Message) {
	awaited := s.expected.index > s.applied.index
	if hint.From != s.Upstream || hint.Index == 0 || (awaited && hint.Index > s.expected.index) {
		return
	}
	s.expected = digestAt{hint.Index, hint.Digest}
	s.compareDigests()
}
