// Package scheduler decides which steps a Synchro replica takes, and when. It reads
// messages and the host's clock, and does no I/O. Every step checks its own
// conditions, so nothing here can break safety.
//
// It works in rounds. A round looks at the whole state once, and takes each step that
// is wanted: lead (leader.go) or follow (follower.go). A timer is a deadline that the
// round compares with the clock. Schedulers also exchange hints, which are no part of
// the specification, to find the leader and replace it (leadership.go), to spread
// addresses (addresses.go) and to compare their data (digest.go).
package scheduler

import (
	"time"

	"github.com/tidemark-project/tidemark/impl/platform/machine"
	"github.com/tidemark-project/tidemark/impl/synchro/replica"
)

// Config sets up a Scheduler.
type Config struct {
	Heartbeat      time.Duration // between heartbeats, and between probes for a leader
	LinkTimeout    time.Duration // silence after which an applier or a candidate gives up
	SynchroTimeout time.Duration // the longest wait for the limbo
	CatchUpTimeout time.Duration // of an anonymous phase, in designs that have one
	Lag            int           // rows within which a replica has caught up; negative is never

	// Validate, if set, makes the leader's own checks of a JOIN or a REGISTER (rule J17).
	// It returns the empty code to let the request through.
	Validate func(request *replica.Message) replica.Code

	// Shipping, if set, holds a session back while the host is still streaming
	// its snapshot or its tail. Our design waits for neither.
	Shipping func(replica.Session) bool
}

// DefaultConfig suits a local network.
func DefaultConfig() Config {
	return Config{
		Heartbeat:      100 * time.Millisecond,
		LinkTimeout:    time.Second,
		SynchroTimeout: 5 * time.Second,
		CatchUpTimeout: 30 * time.Second,
		Lag:            64,
	}
}

// Scheduler chooses a replica's steps. The host takes those that need a client, an
// operator or a disk: Found, Write, Checkpoint, Compact, Demote and, through
// AdvanceRemoval, Expel.
//
// Its times are readings of [machine.Clock.Elapsed]. A field that ends in At is when
// something happened, and one that ends in Due or Until is a deadline.
type Scheduler struct {
	*replica.Replica
	config Config
	clock  *machine.Clock
	now    time.Duration // as of the latest message or round

	// Work has something to do if a message has come, or a step has been taken, since the last round began.
	delivered    bool
	stepsAtRound uint64

	followerState
	leaderState
	leadership
	digestCheck
}

var _ machine.Scheduler[*replica.Message, replica.Effects] = (*Scheduler)(nil)

// New returns a scheduler for r. The host sets the clock before each call.
func New(r *replica.Replica, config Config, clock *machine.Clock) *Scheduler {
	now := clock.Elapsed
	ledLast := r.Vote == r.ID() && r.LastTerm() == r.Term
	return &Scheduler{
		Replica: r, config: config, clock: clock, now: now,
		followerState: followerState{lastLink: r.Link, linkedAt: now, heardAt: now},
		leaderState:   leaderState{progress: map[string]*progress{}, limboMovedAt: now},
		leadership:    leadership{campaignsUnasked: ledLast, followedTerm: r.Term},
	}
}

// Deliver hands over a message that has arrived. It drops one that names another sender.
func (s *Scheduler) Deliver(from string, msg *replica.Message) error {
	s.now, s.delivered = s.clock.Elapsed, true
	switch {
	case !s.Up || msg.From != from:
	case msg.Type.IsHint():
		s.onHint(msg)
	default:
		s.onMessage(msg)
	}
	return nil
}

func (s *Scheduler) onMessage(msg *replica.Message) {
	try(s.ObserveTerm(msg))
	if s.config.Validate != nil && msg.Type.Registers() {
		if code := s.config.Validate(msg); try(s.Refuse(code, msg)) {
			return
		}
	}
	fromUpstream := msg.From == s.Upstream && msg.Term == s.Term
	received := try(s.Receive(msg))
	switch {
	case received && fromUpstream:
		s.heardAt = s.now
		if msg.Type == replica.MsgRows {
			s.backlog.note(msg)
		}
	case received && msg.Type == replica.MsgAck:
		s.progressOf(s.Session(msg.From)).activeUntil = s.now + 2*s.config.Heartbeat
	case fromUpstream && msg.Type == replica.MsgRows && s.Link.Subscribed():
		// These rows do not fit, so a batch went missing. A new subscription starts from what we have.
		try(s.Disconnect())
	case msg.Type == replica.MsgCanvass && !s.CandidateUpToDate(msg):
		// The candidate may be unable to win, so this node, whose log is newer, must try.
		s.campaignsUnasked = true
	}
}

func (s *Scheduler) onHint(hint *replica.Message) {
	switch hint.Type {
	case replica.HintProbe:
		s.sendHint(replica.HintLeader, hint.From)
	case replica.HintLeader:
		s.onLeaderHint(hint)
	case replica.HintTransfer:
		if s.Role == replica.Leader && s.Configuration.IsVoter(hint.From) {
			s.beginTransfer(hint.From)
		}
	case replica.HintTimeoutNow:
		if hint.From == s.Upstream && hint.Term == s.Term {
			s.startElection()
		}
	case replica.HintMoved:
		if s.Accepting() {
			try(s.Readdress(hint.From, hint.Addr))
		}
	case replica.HintDigest:
		s.onDigest(hint)
	}
}

// Tick takes a round, which fires the timers that are due. Call it at least once per heartbeat.
func (s *Scheduler) Tick() error {
	s.round()
	return nil
}

// Work takes a round if a message or a step since the last one may have enabled more steps.
func (s *Scheduler) Work() (more bool, err error) {
	if s.hasWork() {
		s.round()
	}
	return s.hasWork(), nil
}

func (s *Scheduler) hasWork() bool { return s.delivered || s.StepCount() != s.stepsAtRound }

func (s *Scheduler) round() {
	s.now = s.clock.Elapsed
	s.delivered, s.stepsAtRound = false, s.StepCount()
	if !s.Up || s.diverged {
		return
	}
	try(s.Return())
	if try(s.Promote()) {
		s.holdWritesUntil = 0
		s.probeDue = s.now // so that it announces itself at once
	}
	if s.Role == replica.Leader {
		s.lead()
	} else {
		s.follow()
	}
}

func (s *Scheduler) since(t time.Duration) time.Duration { return s.now - t }

// registrationTimeout is how long a registration may wait for the leader's limbo. It
// outlasts SynchroTimeout, after which some designs empty the limbo with a ROLLBACK.
func (s *Scheduler) registrationTimeout() time.Duration { return 2 * s.config.SynchroTimeout }

// try reports whether a step ran. A replica's only error is that it did not, so the
// scheduler has none to pass on to its host.
func try(step error) bool {
	taken, err := machine.Taken(step)
	machine.Assert(err == nil, "a step either runs or is not enabled")
	return taken
}
