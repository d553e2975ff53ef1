package replica

import (
	"slices"

	"github.com/tidemark-project/tidemark/impl/synchro/internal/policy"
)

// takesPart ignores the node's own role, since its table may be the only one
// that has, or lacks, the change to it. The count of votes leaves learners out.
func (m *Machine) takesPart() bool {
	return m.Data == DataDisk && (m.policy.On(policy.AlwaysVote) || slices.Contains(m.Voters(), m.ID()))
}

// Campaign asks for votes in a new term.
func (m *Machine) Campaign() bool {
	if !m.Up || m.Office == Leader || !m.takesPart() {
		return false
	}
	m.unlink()
	m.Term++
	m.Vote, m.Office, m.Votes = m.ID(), Candidate, []string{m.ID()}
	var out []Message
	for _, id := range m.countedUnder(policy.VoterVotes) {
		if id != m.ID() {
			msg := m.message(MsgCanvass, id)
			msg.Index, msg.IndexTerm = m.End(), m.LastTerm()
			out = append(out, msg)
		}
	}
	return m.took(Step{Action: "Campaign"}, out...)
}

// ObserveTerm moves on to the later term of a message, which is then still to
// be received.
func (m *Machine) ObserveTerm(msg *Message) bool {
	if !m.Up || msg.To != m.ID() || msg.Term <= m.Term {
		return false
	}
	if m.Link != LinkConnecting {
		m.unlink()
	}
	m.Term, m.Vote, m.Office, m.Votes, m.Peers = msg.Term, "", Follower, nil, nil
	return m.took(Step{Action: "ObserveTerm", Recv: msg})
}

// aheadOf reports whether this log is newer than a candidate's.
func (m *Machine) aheadOf(canvass *Message) bool {
	last := m.LastTerm()
	return last > canvass.IndexTerm || (last == canvass.IndexTerm && m.End() > canvass.Index)
}

func (m *Machine) onCanvass(msg *Message) bool {
	if !m.takesPart() || (m.Vote != "" && m.Vote != msg.From) || m.aheadOf(msg) {
		return false
	}
	m.Vote = msg.From
	return m.took(Step{Action: "OnCanvass", Recv: msg}, m.message(MsgVote, msg.From))
}

func (m *Machine) onVote(msg *Message) bool {
	if m.Office != Candidate {
		return false
	}
	if !slices.Contains(m.Votes, msg.From) {
		m.Votes = append(m.Votes, msg.From)
	}
	return m.took(Step{Action: "OnVote", Recv: msg})
}

// elects reports whether the votes of these nodes would make this one leader.
func (m *Machine) elects(ids []string) bool {
	votes := slices.DeleteFunc(m.countedUnder(policy.VoterVotes), func(id string) bool { return !slices.Contains(ids, id) })
	return len(votes) >= m.Majority()
}

// Promote makes the winner leader. Confirming its PROMOTE commits all before it.
func (m *Machine) Promote() bool {
	if m.Office != Candidate || !m.elects(m.Votes) {
		return false
	}
	m.Office, m.Votes = Leader, nil
	m.appendRow(Row{Kind: KindPromote})
	return m.took(Step{Action: "Promote"})
}
