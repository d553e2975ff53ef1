package replica

import "github.com/tidemark-project/tidemark/impl/convergence/frontier"

// LeaveImpact is what would follow if a member left.
type LeaveImpact struct {
	Truncatable uint64 // retained operations that only it keeps from being truncated
	OnlyThere   uint64 // operations that it is known to have, and no other member is
}

// ImpactOfLeave works out what would follow if a member, or this replica, left. It changes nothing.
func (r *Replica) ImpactOfLeave(name string) (impact LeaveImpact) {
	leaver := r.peer(name)
	if leaver == nil && name != r.env.Name {
		return impact
	}
	others := r.peersExcept(name)
	stable := r.saved.frontier    // what could be truncated after the leave
	var elsewhere frontier.Bounds // what some replica that stays is known to have
	for _, p := range others {
		stable = stable.Lowest(p.witness)
		elsewhere = elsewhere.Highest(p.witness)
	}
	atLeaver := r.frontier.Bounds()
	if leaver != nil {
		atLeaver = leaver.witness
		elsewhere = elsewhere.Highest(r.frontier.Bounds())
		if len(others) > 0 {
			keptNow := r.index.CountBeyond(stable.Lowest(atLeaver))
			impact.Truncatable = uint64(keptNow - r.index.CountBeyond(stable))
		}
	}
	impact.OnlyThere = atLeaver.CountBeyond(elsewhere)
	return impact
}
