package replica

import "slices"

// Phase is how far a session has come.
type Phase string

// The phases of a registration, in order, and the two kinds of subscription.
const (
	PhaseAdmitting Phase = "admitting"
	PhaseEnrolled  Phase = "enrolled"
	PhaseDraining  Phase = "draining"
	PhaseCaptured  Phase = "captured"
	PhaseAnonymous       = Phase(MsgAnonymous)
	PhaseNamed           = Phase(MsgNamed)
)

func (p Phase) subscribed() bool  { return p == PhaseAnonymous || p == PhaseNamed }
func (p Phase) registering() bool { return p != PhaseAdmitting && !p.subscribed() }

// Session is the leader's side of one replica's link.
type Session struct {
	Peer   string
	Phase  Phase
	At     uint64 // the replica holds the log up to here
	Stop   uint64 // where the tail of its registration ends
	Quorum int    // the quorum that it keeps frozen, or 0

	addr   string
	serial uint64 // tells a driver that the session is a new one
}

// Session returns the session with a replica, or nil.
func (m *Machine) Session(peer string) *Session {
	if i := slices.IndexFunc(m.Peers, func(s Session) bool { return s.Peer == peer }); i >= 0 {
		return &m.Peers[i]
	}
	return nil
}

func (m *Machine) inPhase(peer string, phase Phase) *Session {
	if s := m.Session(peer); s != nil && s.Phase == phase {
		return s
	}
	return nil
}

func (m *Machine) openSession(request *Message, phase Phase, at uint64) {
	m.closeSession(request.From)
	m.Peers = append(m.Peers, Session{Peer: request.From, Phase: phase, At: at, addr: request.Addr, serial: m.steps})
}

func (m *Machine) closeSession(peer string) {
	m.Peers = slices.DeleteFunc(m.Peers, func(s Session) bool { return s.Peer == peer })
}
