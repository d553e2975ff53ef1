package replica

import "github.com/tidemark-project/tidemark/impl/convergence/frontier"

// LeaveImpact is what would follow if a member left.
type LeaveImpact struct {
	Truncatable uint64 // retained operations that only it is holding back
	OnlyThere   uint64 // operations that it has reported, and nobody else is known to have
}

// ImpactOfLeave works out the leave of a member, or of this replica, without taking it.
func (r *Replica) ImpactOfLeave(name string) (impact LeaveImpact) {
	others, stable := r.peersExcept(name), r.saved.frontier
	var elsewhere frontier.Vector
	for _, p := range others {
		stable, elsewhere = frontier.Lowest(stable, p.witness), frontier.Highest(elsewhere, p.witness)
	}
	leaving := r.frontier.Bounds()
	if leaver := r.peer(name); leaver != nil {
		leaving, elsewhere = leaver.witness, frontier.Highest(elsewhere, r.frontier.Bounds())
		if len(others) > 0 {
			impact.Truncatable = uint64(r.index.CountBeyond(frontier.Lowest(stable, leaving)) - r.index.CountBeyond(stable))
		}
	} else if name != r.env.Name {
		return impact
	}
	for _, dot := range leaving {
		impact.OnlyThere += dot.Seq - min(dot.Seq, elsewhere.Bound(dot.Origin))
	}
	return impact
}
