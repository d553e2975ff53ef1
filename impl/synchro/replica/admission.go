package replica

import (
	"slices"

	"github.com/tidemark-project/tidemark/impl/synchro/internal/policy"
)

func (m *Machine) onConnect(msg *Message) bool {
	if m.Office != Leader || msg.Term > m.Term {
		return false
	}
	m.closeSession(msg.From)
	ballot := m.message(MsgBallot, msg.From)
	ballot.Listed = m.Log.Listed().Has(msg.From)
	return m.took(Step{Action: "OnConnect", Recv: msg}, ballot)
}

func (m *Machine) receiveAsLeader(msg *Message) bool {
	switch msg.Type {
	case MsgAck:
		return m.onAck(msg)
	case MsgFetch:
		return m.onFetch(msg)
	case MsgJoin:
		return m.onJoin(msg)
	case MsgRegister:
		return m.onFork(msg) || m.onRegister(msg)
	case MsgAnonymous, MsgNamed:
		return m.onFork(msg) || m.onSubscribe(msg)
	default:
		return false
	}
}

// snapshot describes the confirmed data, which the host ships with it.
func (m *Machine) snapshot(to string) Message {
	msg := m.message(MsgSnapshot, to)
	msg.Index, msg.IndexTerm, msg.Table = m.Commit, m.TermAt(m.Commit), m.Table
	return msg
}

func (m *Machine) onFetch(msg *Message) bool {
	return m.took(Step{Action: "OnFetch", Recv: msg}, m.snapshot(msg.From))
}

func (m *Machine) onJoin(msg *Message) bool {
	m.openSession(msg, PhaseAdmitting, m.Commit)
	return m.took(Step{Action: "OnJoin", Recv: msg}, m.snapshot(msg.From))
}

// onFork stops a replica that has committed a row which this leader lacks. That
// takes a disk that has lost what it had stored.
func (m *Machine) onFork(msg *Message) bool {
	if !m.policy.On(policy.SameHistory) || m.fits(msg) {
		return false
	}
	m.closeSession(msg.From)
	return m.took(Step{Action: "OnFork", Recv: msg}, m.refusal(msg.From, ErrSplitBrain))
}

func (m *Machine) onRegister(msg *Message) bool {
	if msg.Index > m.End() {
		return false
	}
	step := Step{Action: "OnRegister", Recv: msg}
	if m.Log.Listed().Has(msg.From) {
		return m.took(step, m.refusal(msg.From, ErrNotAnonymous))
	}
	m.openSession(msg, PhaseAdmitting, msg.Index)
	return m.took(step)
}

func (m *Machine) onSubscribe(msg *Message) bool {
	if msg.Index > m.End() {
		return false
	}
	step := Step{Action: "OnSubscribe", Recv: msg}
	if msg.Type == MsgAnonymous && m.Log.Listed().Has(msg.From) {
		return m.took(step, m.refusal(msg.From, ErrProtocol))
	}
	m.openSession(msg, Phase(msg.Type), msg.Index)
	return m.took(step)
}

// Refuse turns down a JOIN or a REGISTER for a reason outside the protocol.
func (m *Machine) Refuse(code Code, msg *Message) bool {
	registers := msg.Type == MsgJoin || msg.Type == MsgRegister
	if m.Office != Leader || msg.To != m.ID() || msg.Term != m.Term || !registers || !code.Late() {
		return false
	}
	return m.took(Step{Action: "Refuse", Code: code, Recv: msg}, m.refusal(msg.From, code))
}

// Enrol writes a replica's row, unless it has one already.
func (m *Machine) Enrol(peer string) bool {
	s := m.inPhase(peer, PhaseAdmitting)
	if s == nil {
		return false
	}
	if !m.Log.Listed().Has(peer) {
		if !m.MayChangeMembers() {
			return false
		}
		role := RoleVoter
		if m.policy.HasLearners() {
			role = RoleLearner
		}
		m.setRole(Member{ID: peer, Addr: s.addr}, role)
	}
	s.Phase = PhaseEnrolled
	if m.policy.FreezesQuorum() {
		s.Quorum = m.Quorum()
	}
	return m.took(Step{Action: "Enrol", Peer: peer})
}

// Drain stops writes, once the replica's row has committed.
func (m *Machine) Drain(peer string) bool {
	s := m.inPhase(peer, PhaseEnrolled)
	if !m.policy.Drains() || s == nil || !m.Table.Has(peer) {
		return false
	}
	s.Phase = PhaseDraining
	return m.took(Step{Action: "Drain", Peer: peer})
}

// Capture fixes where the tail of a registration ends: at the end of the log,
// or for a learner anywhere before it.
func (m *Machine) Capture(peer string, stop uint64) bool {
	from := PhaseEnrolled
	if m.policy.Drains() {
		from = PhaseDraining
	}
	s := m.inPhase(peer, from)
	if s == nil || !m.Table.Has(peer) || (m.policy.Drains() && len(m.Limbo()) > 0) {
		return false
	}
	if shorter := m.policy.HasLearners() && s.At <= stop && stop < m.End(); stop != m.End() && !shorter {
		return false
	}
	s.Phase, s.Stop = PhaseCaptured, stop
	return m.took(Step{Action: "Capture", Peer: peer, Numbers: []uint64{stop}})
}

// undecided is true while a checkpoint in memory waits for its last transaction.
func (m *Machine) undecided(s *Session) bool {
	return m.policy.ShipsLimbo() && slices.ContainsFunc(m.Limbo(), func(i uint64) bool { return i <= s.Stop })
}

// SendTail ends a registration with the rows up to its stop.
func (m *Machine) SendTail(peer string) bool {
	s := m.inPhase(peer, PhaseCaptured)
	if s == nil || s.At < m.Base || m.undecided(s) {
		return false
	}
	tail := m.batch(MsgTail, peer, s.At, max(s.At, s.Stop))
	if m.policy.ShipsLimbo() {
		tail.Commit = min(m.Commit, s.Stop)
	}
	if m.policy.On(policy.SubscribeAcks) {
		m.closeSession(peer)
	} else {
		s.Phase, s.Stop, s.Quorum = PhaseNamed, 0, 0
	}
	return m.took(Step{Action: "SendTail", Peer: peer}, tail)
}

func (m *Machine) dismiss(action, peer string, code Code) bool {
	m.closeSession(peer)
	return m.took(Step{Action: action, Peer: peer}, m.refusal(peer, code))
}

// LimboTimeout fails a registration that waits for the leader's limbo.
func (m *Machine) LimboTimeout(peer string) bool {
	if m.inPhase(peer, PhaseDraining) != nil && len(m.Limbo()) > 0 {
		return m.dismiss("LimboTimeout", peer, ErrDrainTimeout)
	}
	s := m.inPhase(peer, PhaseCaptured)
	return s != nil && m.undecided(s) && m.dismiss("LimboTimeout", peer, ErrQuorumTimeout)
}

// Evict ends a session whose replica has lost its row, or needs rows that are gone.
func (m *Machine) Evict(peer string) bool {
	s := m.Session(peer)
	if s == nil {
		return false
	}
	needsRow := s.Phase.registering() || (s.Phase == PhaseNamed && m.policy.On(policy.Rejoin))
	if needsRow && !m.Table.Has(peer) && !m.Log.Listed().Has(peer) {
		return m.dismiss("Evict", peer, ErrUnknownReplica)
	}
	return s.At < m.Base && m.dismiss("Evict", peer, ErrLogGap)
}
