package replica

import (
	"slices"

	"github.com/tidemark-project/tidemark/impl/platform/machine"
	"github.com/tidemark-project/tidemark/impl/synchro/internal/policy"
)

// MayChangeMembers reports whether a membership row may be written now: the
// node takes writes, and no other such row is in the limbo (rule J5).
func (r *Replica) MayChangeMembers() bool {
	return r.Writable() && (!r.policy.On(policy.OneChange) || len(r.pendingChanges()) == 0)
}

func (r *Replica) appendMemberRow(member Member, suffrage Suffrage) {
	member.Suffrage = suffrage
	r.appendRow(Row{Kind: KindMember, Member: member})
}

// changePending reports whether the limbo holds a membership row for a node.
func (r *Replica) changePending(peer string) bool {
	return slices.ContainsFunc(r.pendingChanges(), func(i uint64) bool { return r.Row(i).Member.ID == peer })
}

// Admit promotes a learner to voter, if it is subscribed and within lag rows (rule J13).
func (r *Replica) Admit(peer string, lag int) error {
	member, s := r.Configuration.Member(peer), r.Session(peer)
	enabled := member.Suffrage == Learner && s.inPhase(PhaseNamed) && int(r.End()-s.At) <= lag &&
		r.MayChangeMembers() && !r.changePending(peer)
	if !enabled {
		return machine.ErrNotEnabled
	}
	r.appendMemberRow(member, Voter)
	r.endStep(Step{Action: "Admit", Peer: peer, Numbers: []uint64{uint64(lag)}})
	return nil
}

// mayReduce keeps a leader that has confirmed its own demotion or removal from
// taking away the last voter (rule J13).
func (r *Replica) mayReduce(peer string) bool {
	return peer != r.ID() && r.Configuration.IsVoter(r.ID()) && r.MayChangeMembers()
}

// Demote makes a learner of another voter (rule J13).
func (r *Replica) Demote(peer string) error {
	enabled := r.policy.HasLearners() && r.Configuration.IsVoter(peer) && r.mayReduce(peer)
	if !enabled {
		return machine.ErrNotEnabled
	}
	r.appendMemberRow(r.Configuration.Member(peer), Learner)
	r.endStep(Step{Action: "Demote", Peer: peer})
	return nil
}

// Expel removes another member (rules J13 and J25).
func (r *Replica) Expel(peer string) error {
	enabled := r.Configuration.Has(peer) && r.mayReduce(peer)
	if !enabled {
		return machine.ErrNotEnabled
	}
	r.appendMemberRow(r.Configuration.Member(peer), NotMember)
	r.endStep(Step{Action: "Expel", Peer: peer})
	return nil
}

// Readdress replicates the new address of a member, who may be the leader itself (rule J29).
func (r *Replica) Readdress(peer, addr string) error {
	member := r.Configuration.Member(peer)
	moved := member.Addr != addr // the specification has no addresses, and so no such condition
	enabled := moved && r.Configuration.Has(peer) && r.MayChangeMembers() && !r.changePending(peer)
	if !enabled {
		return machine.ErrNotEnabled
	}
	member.Addr = addr
	r.appendMemberRow(member, member.Suffrage)
	r.endStep(Step{Action: "Readdress", Peer: peer})
	return nil
}
