package scheduler

import "slices"

// Removal is an operator's request to remove a member. Removing a voter is safe, but
// ends all progress if too few of the others are alive. So the leader first checks the
// quorum: it writes an empty transaction, and waits until a majority of the voters that
// would remain has acknowledged it (rule J28).
type Removal struct {
	Peer    string
	Written bool // the membership row is in the log, so it may commit

	checkIndex, checkTerm uint64 // of the empty transaction; 0 until it is written
}

// AdvanceRemoval takes the steps that a removal allows now. The host calls it until
// the row is written or the operator gives up.
func (s *Scheduler) AdvanceRemoval(r *Removal) {
	if r.Written || !s.Configuration.Has(r.Peer) || !s.Accepting() {
		return
	}
	if s.Configuration.IsVoter(r.Peer) && r.checkTerm != s.Term {
		try(s.Write(nil))
		r.checkIndex, r.checkTerm = s.End(), s.Term
	}
	if len(s.AwaitedVoters(r)) == 0 {
		r.Written = try(s.Expel(r.Peer))
	}
}

// AwaitedVoters lists the voters that have not answered a removal's quorum check.
// It is empty once enough have.
func (s *Scheduler) AwaitedVoters(r *Removal) []string {
	if !s.Configuration.IsVoter(r.Peer) {
		return nil
	}
	answered := []string{s.ID()}
	if r.checkTerm == s.Term {
		answered = s.Ackers(r.checkIndex)
	}
	remaining := slices.DeleteFunc(s.Voters(), func(id string) bool { return id == r.Peer })
	silent := slices.DeleteFunc(slices.Clone(remaining), func(id string) bool { return slices.Contains(answered, id) })
	if len(remaining)-len(silent) > len(remaining)/2 {
		return nil
	}
	return silent
}
