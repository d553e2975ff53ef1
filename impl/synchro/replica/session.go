package replica

import "slices"

// Phase is how far a session has come.
type Phase string

// The phases of a registration, in order, and the two kinds of subscription.
const (
	PhaseAdmitting Phase = "admitting" // the node has asked to register
	PhaseEnrolled  Phase = "enrolled"  // its membership row is written
	PhaseDraining  Phase = "draining"  // the leader takes no writes; only in designs that drain
	PhaseCaptured  Phase = "captured"  // the end of its tail is fixed
	PhaseAnonymous       = Phase(MsgAnonymous)
	PhaseNamed           = Phase(MsgNamed)
)

// Subscribed reports whether the phase is either form of SUBSCRIBE.
func (p Phase) Subscribed() bool { return p == PhaseAnonymous || p == PhaseNamed }

// registering reports whether the node's membership row is written, and its tail not yet sent.
func (p Phase) registering() bool {
	return p == PhaseEnrolled || p == PhaseDraining || p == PhaseCaptured
}

// Session is the leader's side of one replica's link.
type Session struct {
	// Peer is the replica's id.
	Peer string
	// Phase is how far its registration has come, or how it is subscribed.
	Phase Phase
	// At is Raft's match index: the replica holds the leader's log up to here.
	// It only grows, and never passes the end of that log.
	At uint64
	// Stop is where the tail of its registration ends. It is 0 outside PhaseCaptured.
	Stop uint64
	// Quorum is the old quorum that the leader keeps during this registration,
	// in the design that freezes it. Otherwise it is 0.
	Quorum int

	// The specification leaves these out.
	Serial uint64 // differs from that of any earlier session with the replica
	addr   string // where a node that registers listens
}

// Session returns the session with a replica, or nil.
func (r *Replica) Session(peer string) *Session {
	if i := slices.IndexFunc(r.Peers, func(s Session) bool { return s.Peer == peer }); i >= 0 {
		return &r.Peers[i]
	}
	return nil
}

// inPhase reports whether the session exists, and is in a phase.
func (s *Session) inPhase(phase Phase) bool { return s != nil && s.Phase == phase }

func (r *Replica) openSession(request *Message, phase Phase, at uint64) {
	r.closeSession(request.From)
	r.Peers = append(r.Peers, Session{Peer: request.From, Phase: phase, At: at, Serial: r.steps, addr: request.Addr})
}

func (r *Replica) closeSession(peer string) {
	r.Peers = slices.DeleteFunc(r.Peers, func(s Session) bool { return s.Peer == peer })
}
