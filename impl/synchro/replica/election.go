package replica

import (
	"slices"

	"github.com/tidemark-project/tidemark/impl/platform/machine"
	"github.com/tidemark-project/tidemark/impl/synchro/internal/policy"
)

// electors lists the nodes whose votes this one counts (rule J7).
func (r *Replica) electors() []string { return r.countedUnder(policy.VoterVotes) }

// takesPart reports whether the node may vote and campaign. It may even if it takes
// itself for a learner, since it may not have heard of its promotion (rule J7).
func (r *Replica) takesPart() bool {
	return r.Data == DataDisk && (r.policy.On(policy.AlwaysVote) || slices.Contains(r.Voters(), r.ID()))
}

// becomeFollower ends a candidacy or a leadership.
func (r *Replica) becomeFollower() { r.Role, r.Votes, r.Peers = Follower, nil, nil }

// Campaign asks for votes in a new term (rules J6 and J9).
func (r *Replica) Campaign() error {
	enabled := r.Up && r.Role != Leader && r.takesPart()
	if !enabled {
		return machine.ErrNotEnabled
	}
	r.unlink()
	r.Term++
	r.Role = Candidate
	r.Vote, r.Votes = r.ID(), []string{r.ID()}
	var requests []Message
	for _, id := range r.electors() {
		if id != r.ID() {
			msg := r.NewMessage(MsgCanvass, id)
			msg.Index, msg.IndexTerm = r.End(), r.LastTerm()
			requests = append(requests, msg)
		}
	}
	r.endStep(Step{Action: "Campaign"}, requests...)
	return nil
}

// ObserveTerm adopts the later term of a message. It does not consume the message, which a further
// step must receive (rule J23).
func (r *Replica) ObserveTerm(msg *Message) error {
	enabled := msg.To == r.ID() && r.Up && msg.Term > r.Term
	if !enabled {
		return machine.ErrNotEnabled
	}
	if r.Link != LinkConnecting { // a ballot is how a node learns its leader's term
		r.unlink()
	}
	r.Term, r.Vote = msg.Term, ""
	r.becomeFollower()
	r.endStep(Step{Action: "ObserveTerm", Recv: msg})
	return nil
}

// CandidateUpToDate reports whether the log that a request for a vote describes is
// at least as new as this node's.
func (r *Replica) CandidateUpToDate(canvass *Message) bool {
	return canvass.IndexTerm > r.LastTerm() || (canvass.IndexTerm == r.LastTerm() && canvass.Index >= r.End())
}

// OnCanvass gives a candidate this term's vote (rule J6). A refusal is silent.
func (r *Replica) OnCanvass(msg *Message) error {
	enabled := r.current(msg, MsgCanvass) && r.takesPart() && (r.Vote == "" || r.Vote == msg.From) &&
		r.CandidateUpToDate(msg)
	if !enabled {
		return machine.ErrNotEnabled
	}
	r.Vote = msg.From
	r.endStep(Step{Action: "OnCanvass", Recv: msg}, r.NewMessage(MsgVote, msg.From))
	return nil
}

// OnVote notes a vote for this candidate (rule J6).
func (r *Replica) OnVote(msg *Message) error {
	enabled := r.current(msg, MsgVote) && r.Role == Candidate
	if !enabled {
		return machine.ErrNotEnabled
	}
	if !slices.Contains(r.Votes, msg.From) {
		r.Votes = append(r.Votes, msg.From)
	}
	r.endStep(Step{Action: "OnVote", Recv: msg})
	return nil
}

// IsMajority reports whether the votes of these nodes would make this one leader.
func (r *Replica) IsMajority(ids []string) bool {
	counted := slices.DeleteFunc(r.electors(), func(id string) bool { return !slices.Contains(ids, id) })
	return len(counted) >= r.Majority()
}

// Promote makes the winner of an election leader. It writes a PROMOTE, and
// confirming that row commits all before it (rule J8).
func (r *Replica) Promote() error {
	enabled := r.Role == Candidate && r.IsMajority(r.Votes)
	if !enabled {
		return machine.ErrNotEnabled
	}
	r.Role, r.Votes = Leader, nil
	r.appendRow(Row{Kind: KindPromote})
	r.endStep(Step{Action: "Promote"})
	return nil
}
