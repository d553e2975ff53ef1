package replica

import (
	"slices"

	"github.com/tidemark-project/tidemark/impl/synchro/internal/policy"
)

// MayChangeMembers reports whether a membership row may be written now.
func (m *Machine) MayChangeMembers() bool {
	return m.Writable() && (!m.policy.On(policy.OneChange) || len(m.pendingChanges()) == 0)
}

func (m *Machine) setRole(member Member, role Role) {
	member.Role = role
	m.appendRow(Row{Kind: KindMember, Member: member})
}

func (m *Machine) changePending(peer string) bool {
	return slices.ContainsFunc(m.pendingChanges(), func(i uint64) bool { return m.Row(i).Member.ID == peer })
}

// Readdress replicates the new address of a member, who may be the leader itself.
func (m *Machine) Readdress(peer, addr string) bool {
	member := m.Table.Member(peer)
	if member.Role == RoleNone || member.Addr == addr || !m.MayChangeMembers() || m.changePending(peer) {
		return false
	}
	member.Addr = addr
	m.setRole(member, member.Role)
	return m.took(Step{Action: "Readdress", Peer: peer})
}

// Admit makes a voter of a learner that is subscribed and within lag rows.
func (m *Machine) Admit(peer string, lag int) bool {
	member, s := m.Table.Member(peer), m.inPhase(peer, PhaseNamed)
	if member.Role != RoleLearner || s == nil || int(m.End()-s.At) > lag || !m.MayChangeMembers() {
		return false
	}
	if m.changePending(peer) {
		return false
	}
	m.setRole(member, RoleVoter)
	return m.took(Step{Action: "Admit", Peer: peer, Numbers: []uint64{uint64(lag)}})
}

// Demote makes a learner of another voter.
func (m *Machine) Demote(peer string) bool {
	member := m.Table.Member(peer)
	if !m.policy.HasLearners() || member.Role != RoleVoter || peer == m.ID() || !m.MayChangeMembers() {
		return false
	}
	m.setRole(member, RoleLearner)
	return m.took(Step{Action: "Demote", Peer: peer})
}

// Expel removes another member.
func (m *Machine) Expel(peer string) bool {
	if !m.Table.Has(peer) || peer == m.ID() || !m.MayChangeMembers() {
		return false
	}
	m.setRole(m.Table.Member(peer), RoleNone)
	return m.took(Step{Action: "Expel", Peer: peer})
}
