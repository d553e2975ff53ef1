package replica

import (
	"slices"

	"github.com/tidemark-project/tidemark/impl/platform/machine"
	"github.com/tidemark-project/tidemark/impl/synchro/internal/policy"
)

// This is the leader's side of a bootstrap. In our design a joiner gets a snapshot
// (OnFetch), asks to register (OnRegister), gets a membership row (Enrol) and, once that
// has committed, an answer (Capture, SendTail). Then it subscribes (OnSubscribe).

// OnConnect answers a new connection with a ballot, and ends any older session
// with that node (rule J21).
func (r *Replica) OnConnect(msg *Message) error {
	enabled := r.arrived(msg, MsgConnect) && r.Role == Leader && msg.Term <= r.Term
	if !enabled {
		return machine.ErrNotEnabled
	}
	r.closeSession(msg.From)
	ballot := r.NewMessage(MsgBallot, msg.From)
	ballot.Listed = r.Lists(msg.From)
	r.endStep(Step{Action: "OnConnect", Recv: msg}, ballot)
	return nil
}

// snapshot describes the committed data, which the host ships with it.
func (r *Replica) snapshot(to string) Message {
	msg := r.NewMessage(MsgSnapshot, to)
	msg.Index, msg.IndexTerm = r.Commit, r.TermAt(r.Commit)
	msg.Configuration = r.Configuration
	return msg
}

// OnFetch sends a snapshot, and registers nobody (rule J11).
func (r *Replica) OnFetch(msg *Message) error {
	if !r.atLeader(msg, MsgFetch) {
		return machine.ErrNotEnabled
	}
	r.endStep(Step{Action: "OnFetch", Recv: msg}, r.snapshot(msg.From))
	return nil
}

// OnJoin sends a snapshot and begins a registration at once (rule J26). Our design sends no JOIN.
func (r *Replica) OnJoin(msg *Message) error {
	if !r.atLeader(msg, MsgJoin) {
		return machine.ErrNotEnabled
	}
	r.openSession(msg, PhaseAdmitting, r.Commit)
	r.endStep(Step{Action: "OnJoin", Recv: msg}, r.snapshot(msg.From))
	return nil
}

// forked reports whether the sender of a request has committed a row that this log lacks.
func (r *Replica) forked(request *Message) bool {
	return r.policy.On(policy.SameHistory) && !r.fits(request)
}

// OnFork tells a replica to stop, because it has committed a row that this leader lacks.
// That happens only after some disk has lost what it had stored (rule J30).
func (r *Replica) OnFork(msg *Message) error {
	enabled := r.atLeader(msg, MsgAnonymous, MsgNamed, MsgRegister) && r.forked(msg)
	if !enabled {
		return machine.ErrNotEnabled
	}
	r.closeSession(msg.From)
	r.endStep(Step{Action: "OnFork", Recv: msg}, r.errorMessage(msg.From, ErrSplitBrain))
	return nil
}

// OnRegister begins a registration, or refuses a node that is listed already (rule J12).
func (r *Replica) OnRegister(msg *Message) error {
	enabled := r.atLeader(msg, MsgRegister) && msg.Index <= r.End() && !r.forked(msg)
	if !enabled {
		return machine.ErrNotEnabled
	}
	step := Step{Action: "OnRegister", Recv: msg}
	if r.Lists(msg.From) {
		r.endStep(step, r.errorMessage(msg.From, ErrNotAnonymous))
		return nil
	}
	r.openSession(msg, PhaseAdmitting, msg.Index)
	r.endStep(step)
	return nil
}

// OnSubscribe opens a stream of rows, or refuses an anonymous one to a node that is listed. A node
// that takes itself for a member and is not listed gets a notice, since it may never get the row that
// removed it (rules J12 and J25).
func (r *Replica) OnSubscribe(msg *Message) error {
	enabled := r.atLeader(msg, MsgAnonymous, MsgNamed) && msg.Index <= r.End() && !r.forked(msg)
	if !enabled {
		return machine.ErrNotEnabled
	}
	step := Step{Action: "OnSubscribe", Recv: msg}
	if msg.Type == MsgAnonymous && r.Lists(msg.From) {
		r.endStep(step, r.errorMessage(msg.From, ErrProtocol))
		return nil
	}
	r.openSession(msg, Phase(msg.Type), msg.Index)
	var notices []Message
	if msg.Type == MsgNamed && !r.Lists(msg.From) {
		notice := r.NewMessage(MsgUnlisted, msg.From)
		notice.Index = r.Commit
		notices = append(notices, notice)
	}
	r.endStep(step, notices...)
	return nil
}

// Refuse turns down a JOIN or a REGISTER for a reason outside the protocol (rule J17).
func (r *Replica) Refuse(code Code, msg *Message) error {
	enabled := r.atLeader(msg, MsgJoin, MsgRegister) && code.Late()
	if !enabled {
		return machine.ErrNotEnabled
	}
	r.endStep(Step{Action: "Refuse", Code: code, Recv: msg}, r.errorMessage(msg.From, code))
	return nil
}

// outdated reports that a session can go on only from a snapshot. The leader has compacted rows
// that the node needs, or the node asks to register and has been removed since the row that it
// names. That request may be an old one, which must not undo the removal.
func (r *Replica) outdated(s *Session) bool {
	if s.At < r.Base {
		return true
	}
	removes := func(row Row) bool {
		return row.Kind == KindMember && row.Member.ID == s.Peer && row.Member.Suffrage == NotMember
	}
	return s.Phase == PhaseAdmitting && s.At < r.Commit && slices.ContainsFunc(r.Slice(s.At, r.Commit), removes)
}

// Enrol writes the membership row of a node that registers, unless it has one already (rules J12 and J25).
func (r *Replica) Enrol(peer string) error {
	s := r.Session(peer)
	enabled := s.inPhase(PhaseAdmitting) && !r.outdated(s) && (r.Lists(peer) || r.MayChangeMembers())
	if !enabled {
		return machine.ErrNotEnabled
	}
	if !r.Lists(peer) {
		suffrage := Voter
		if r.policy.HasLearners() {
			suffrage = Learner
		}
		r.appendMemberRow(Member{ID: peer, Addr: s.addr}, suffrage)
	}
	s.Phase = PhaseEnrolled
	if r.policy.FreezesQuorum() {
		s.Quorum = r.Quorum()
	}
	r.endStep(Step{Action: "Enrol", Peer: peer})
	return nil
}

// Drain stops writes so that the limbo can empty, once the joiner's row has committed (rule J26).
func (r *Replica) Drain(peer string) error {
	s := r.Session(peer)
	enabled := r.policy.Drains() && s.inPhase(PhaseEnrolled) && r.Configuration.Has(peer)
	if !enabled {
		return machine.ErrNotEnabled
	}
	s.Phase = PhaseDraining
	r.endStep(Step{Action: "Drain", Peer: peer})
	return nil
}

// EarliestStop is the first index at which Capture may end a session's tail. A voter
// must get the whole log. A learner needs no row yet, since its subscription brings them.
func (r *Replica) EarliestStop(s *Session) uint64 {
	if r.policy.HasLearners() {
		return s.At
	}
	return r.End()
}

// Capture fixes where the tail ends: the rows with which the leader answers a
// registration that has committed (rule J24).
func (r *Replica) Capture(peer string, stop uint64) error {
	s, phase := r.Session(peer), PhaseEnrolled
	if r.policy.Drains() {
		phase = PhaseDraining
	}
	enabled := s.inPhase(phase) && r.Configuration.Has(peer) &&
		(!r.policy.Drains() || len(r.Limbo()) == 0) &&
		r.EarliestStop(s) <= stop && stop <= r.End()
	if !enabled {
		return machine.ErrNotEnabled
	}
	s.Phase, s.Stop = PhaseCaptured, stop
	r.endStep(Step{Action: "Capture", Peer: peer, Numbers: []uint64{stop}})
	return nil
}

// undecided reports whether a tail must still wait for the outcome of its rows,
// in the design that ships the outcome with them.
func (r *Replica) undecided(s *Session) bool {
	return r.policy.ShipsLimbo() && slices.ContainsFunc(r.Limbo(), func(i uint64) bool { return i <= s.Stop })
}

// SendTail ends a registration with the rows up to the stop that Capture fixed (rule J24).
func (r *Replica) SendTail(peer string) error {
	s := r.Session(peer)
	enabled := s.inPhase(PhaseCaptured) && r.Base <= s.At && !r.undecided(s)
	if !enabled {
		return machine.ErrNotEnabled
	}
	tail := r.batch(MsgTail, peer, s.At, max(s.At, s.Stop))
	if r.policy.ShipsLimbo() {
		tail.Commit = min(r.Commit, s.Stop)
	}
	if r.policy.On(policy.SubscribeAcks) {
		r.closeSession(peer)
	} else {
		s.Phase, s.Stop, s.Quorum = PhaseNamed, 0, 0
	}
	r.endStep(Step{Action: "SendTail", Peer: peer}, tail)
	return nil
}

// LimboTimeout fails a registration that waits for the leader's limbo (rule J26).
func (r *Replica) LimboTimeout(peer string) error {
	var code Code
	switch s := r.Session(peer); {
	case r.policy.Drains() && s.inPhase(PhaseDraining) && len(r.Limbo()) > 0:
		code = ErrDrainTimeout
	case !r.policy.Drains() && s.inPhase(PhaseCaptured) && r.undecided(s):
		code = ErrQuorumTimeout
	default:
		return machine.ErrNotEnabled
	}
	r.closeSession(peer)
	r.endStep(Step{Action: "LimboTimeout", Peer: peer}, r.errorMessage(peer, code))
	return nil
}

// Evict ends the session of a replica that the leader no longer lists, or that
// needs a snapshot (rules J16 and J18).
func (r *Replica) Evict(peer string) error {
	s := r.Session(peer)
	if s == nil {
		return machine.ErrNotEnabled
	}
	mustBeListed := s.Phase.registering() || (s.Phase == PhaseNamed && r.policy.On(policy.Rejoin))
	var code Code
	switch {
	case mustBeListed && !r.Lists(peer):
		code = ErrUnknownReplica
	case r.outdated(s):
		code = ErrLogGap
	default:
		return machine.ErrNotEnabled
	}
	r.closeSession(peer)
	r.endStep(Step{Action: "Evict", Peer: peer}, r.errorMessage(peer, code))
	return nil
}
