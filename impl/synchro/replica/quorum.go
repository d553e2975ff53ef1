package replica

import (
	"math"
	"slices"

	"github.com/tidemark-project/tidemark/impl/synchro/internal/policy"
)

// Voters lists the members that this node counts in a quorum. A node of an older
// version, which only the simulator has, takes every member for a voter.
func (r *Replica) Voters() []string {
	if slices.Contains(r.policy.Legacy(), r.ID()) {
		return r.Configuration.IDs(Voter, Learner)
	}
	return r.Configuration.IDs(Voter)
}

// countedUnder lists the members that count: the voters, and also the learners if the given guard is off.
func (r *Replica) countedUnder(guard policy.Guard) []string {
	if r.policy.On(guard) {
		return r.Voters()
	}
	return r.Configuration.IDs(Voter, Learner)
}

// Majority is more than half of the voters.
func (r *Replica) Majority() int { return len(r.Voters())/2 + 1 }

// Quorum is the number of acknowledgements that commit a row (rule J2). It is the
// majority, except in the design that freezes an older value during a registration.
func (r *Replica) Quorum() int {
	frozen := math.MaxInt
	for _, s := range r.Peers {
		if s.Quorum != 0 {
			frozen = min(frozen, s.Quorum)
		}
	}
	if frozen == math.MaxInt {
		return r.Majority()
	}
	return frozen
}

// Ackers lists the nodes whose copy of row k counts towards a quorum, the leader included (rule J2).
func (r *Replica) Ackers(k uint64) []string {
	return slices.DeleteFunc(r.countedUnder(policy.VoterAcks), func(id string) bool {
		s := r.Session(id)
		acknowledged := s != nil && (s.Phase.registering() || s.Phase == PhaseNamed) && s.At >= k
		return id != r.ID() && !acknowledged
	})
}

// Confirmable returns the last row for which Confirm is enabled, or 0.
func (r *Replica) Confirmable() uint64 {
	if r.Role != Leader {
		return 0
	}
	// A quorum that holds a row holds all before it, so the rows that it holds are a prefix of the limbo.
	limbo, quorum := r.Limbo(), r.Quorum()
	held, _ := slices.BinarySearchFunc(limbo, quorum, func(k uint64, quorum int) int {
		if len(r.Ackers(k)) >= quorum {
			return -1
		}
		return 1
	})
	if held == 0 || r.TermAt(limbo[held-1]) != r.Term {
		return 0
	}
	return limbo[held-1]
}
