package replica

import (
	"hash/crc32"
	"math"
	"slices"

	"github.com/tidemark-project/tidemark/impl/synchro/internal/policy"
)

// Voters lists the members that this node counts in a quorum.
func (m *Machine) Voters() []string {
	return m.counted(!slices.Contains(m.policy.Legacy(), m.ID()))
}

func (m *Machine) counted(votersOnly bool) []string {
	if votersOnly {
		return m.Table.IDs(RoleVoter)
	}
	return m.Table.IDs(RoleVoter, RoleLearner)
}

// countedUnder lists the voters, and the learners too if a guard is off.
func (m *Machine) countedUnder(guard policy.Guard) []string {
	if m.policy.On(guard) {
		return m.Voters()
	}
	return m.counted(false)
}

// Majority is the number of votes that win an election.
func (m *Machine) Majority() int { return len(m.Voters())/2 + 1 }

// Quorum is the number of acknowledgements that commit a row.
func (m *Machine) Quorum() int {
	pinned := math.MaxInt
	for _, s := range m.Peers {
		if s.Quorum != 0 {
			pinned = min(pinned, s.Quorum)
		}
	}
	if pinned == math.MaxInt {
		return m.Majority()
	}
	return pinned
}

// Ackers lists the nodes whose copy of row k counts, the leader included.
func (m *Machine) Ackers(k uint64) []string {
	return slices.DeleteFunc(m.countedUnder(policy.VoterAcks), func(id string) bool {
		s := m.Session(id)
		return id != m.ID() && (s == nil || s.At < k || (s.Phase != PhaseNamed && !s.Phase.registering()))
	})
}

// Confirmable returns the last row that Confirm would take now, or 0.
func (m *Machine) Confirmable() uint64 {
	if m.Office != Leader {
		return 0
	}
	// A row that a quorum holds has only such rows before it.
	limbo, quorum := m.Limbo(), m.Quorum()
	held, _ := slices.BinarySearchFunc(limbo, quorum, func(k uint64, quorum int) int {
		if len(m.Ackers(k)) >= quorum {
			return -1
		}
		return 1
	})
	if held == 0 || m.TermAt(limbo[held-1]) != m.Term {
		return 0
	}
	return limbo[held-1]
}

func (m *Machine) ownsLimbo() bool { return m.Office == Leader && m.TermAt(m.Commit) == m.Term }

// Writable reports whether the node takes writes: it leads, its PROMOTE is
// confirmed, and it is not draining.
func (m *Machine) Writable() bool {
	return m.ownsLimbo() && !slices.ContainsFunc(m.Peers, func(s Session) bool { return s.Phase == PhaseDraining })
}

func (m *Machine) appendRow(row Row) {
	row.Term = m.Term
	m.Rows = append(m.Rows, row)
}

// Write puts a transaction in the limbo, at End.
func (m *Machine) Write(data []byte) bool {
	if !m.Writable() {
		return false
	}
	m.appendRow(Row{Kind: KindTxn, Data: data})
	return m.took(Step{Action: "Write", Numbers: []uint64{digest(data)}})
}

// digest stands for a transaction in a trace, whose integers have 32 bits.
func digest(data []byte) uint64 { return uint64(crc32.ChecksumIEEE(data) >> 1) }

func (m *Machine) batch(t Type, to string, after, upto uint64) Message {
	msg := m.message(t, to)
	msg.Index, msg.IndexTerm, msg.Rows = after, m.TermAt(after), m.Slice(after, upto)
	return msg
}

func (m *Machine) streaming(s *Session) bool {
	return s != nil && (s.Phase.subscribed() || (s.Phase.registering() && !m.policy.On(policy.SubscribeAcks)))
}

func (m *Machine) listening() bool {
	early := m.Link == LinkFinal || m.Link == LinkRegister
	return m.Link.Subscribed() || (early && !m.policy.On(policy.SubscribeAcks))
}

// Relay streams rows to a replica; none at all make a heartbeat.
func (m *Machine) Relay(peer string, after, upto uint64) bool {
	if !m.streaming(m.Session(peer)) || after < m.Base || upto < after || upto > m.End() {
		return false
	}
	msg := m.batch(MsgRows, peer, after, upto)
	msg.End = m.End()
	return m.took(Step{Action: "Relay", Peer: peer, Numbers: []uint64{after, upto}}, msg)
}

func (m *Machine) onRows(msg *Message) bool {
	if !m.listening() || !m.fits(msg) {
		return false
	}
	m.intact = min(m.intact, m.merge(msg))
	if m.Link == LinkAnonymous {
		m.Behind = int(msg.End - msg.last())
	}
	ack := m.message(MsgAck, msg.From)
	ack.Index = msg.last()
	return m.took(Step{Action: "OnRows", Recv: msg}, ack)
}

func (m *Machine) onAck(msg *Message) bool {
	s := m.Session(msg.From)
	if !m.streaming(s) || msg.Index > m.End() {
		return false
	}
	s.At = max(s.At, msg.Index)
	return m.took(Step{Action: "OnAck", Recv: msg})
}

// Confirm commits up to a row of this term that a quorum holds.
func (m *Machine) Confirm(k uint64) bool {
	if m.Office != Leader || !slices.Contains(m.Limbo(), k) || m.TermAt(k) != m.Term {
		return false
	}
	ackers, quorum := m.Ackers(k), m.Quorum()
	if len(ackers) < quorum {
		return false
	}
	m.appendRow(Row{Kind: KindConfirm, Index: k})
	m.commitTo(k)
	return m.took(Step{Action: "Confirm", Numbers: []uint64{k}, Ackers: ackers, Quorum: quorum})
}

// Rollback voids the limbo after a timeout. Our policy never allows it.
func (m *Machine) Rollback() bool {
	if m.policy.On(policy.KeepUnconfirmed) || !m.ownsLimbo() || len(m.Limbo()) == 0 {
		return false
	}
	m.appendRow(Row{Kind: KindRollback, Index: m.Commit})
	return m.took(Step{Action: "Rollback"})
}
