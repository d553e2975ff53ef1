package scheduler

import (
	"time"

	"github.com/tidemark-project/tidemark/impl/synchro/replica"
)

// Limits on what the leader streams to one replica. A row larger than a batch
// travels alone.
const (
	batchBytes  = 1 << 20
	batchRows   = 256
	maxInflight = 8 // batches
)

// progress is the flow control of one session. It never sends a row twice: a
// replica that misses one subscribes again.
type progress struct {
	serial   uint64   // of the session
	sent     uint64   // the last row sent
	inflight []uint64 // the last row of each batch that is not acknowledged yet, in order

	sentAt      time.Duration // of the last batch or heartbeat
	advancedAt  time.Duration // when the registration last moved on
	activeUntil time.Duration // two heartbeats past the last acknowledgement; 0 before the first
}

// progressOf starts afresh for each new session.
func (s *Scheduler) progressOf(session *replica.Session) *progress {
	p := s.progress[session.Peer]
	if p == nil || p.serial != session.Serial {
		p = &progress{serial: session.Serial, sent: session.At, sentAt: s.now, advancedAt: s.now}
		s.progress[session.Peer] = p
	}
	return p
}

// replicateTo sends the rows that the window has room for, and a heartbeat if one is due.
func (s *Scheduler) replicateTo(session *replica.Session) {
	if !s.Streaming(session) {
		return
	}
	p := s.progressOf(session)
	for len(p.inflight) > 0 && p.inflight[0] <= session.At {
		p.inflight = p.inflight[1:]
	}
	p.sent = max(p.sent, session.At)
	for p.sent < s.End() && len(p.inflight) < maxInflight {
		upto := s.batchEnd(p.sent)
		try(s.Relay(session.Peer, p.sent, upto))
		p.sent, p.sentAt = upto, s.now
		p.inflight = append(p.inflight, upto)
	}
	if s.since(p.sentAt) >= s.config.Heartbeat {
		try(s.Relay(session.Peer, p.sent, p.sent))
		p.sentAt = s.now
	}
}

// batchEnd returns the last row of the batch that starts past an index.
func (s *Scheduler) batchEnd(after uint64) uint64 {
	upto, size := after+1, len(s.Row(after+1).Data)
	for upto < min(s.End(), after+batchRows) {
		size += len(s.Row(upto + 1).Data)
		if size > batchBytes {
			break
		}
		upto++
	}
	return upto
}
