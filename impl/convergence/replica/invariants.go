package replica

import (
	"github.com/tidemark-project/tidemark/impl/convergence/frontier"
	"github.com/tidemark-project/tidemark/impl/convergence/internal/guard"
	"github.com/tidemark-project/tidemark/impl/platform/machine"
)

// assertInvariants panics if the state contradicts what its fields promise. It runs
// before effects leave the replica, so a broken state is neither stored nor sent.
// It costs a few comparisons for each member. The invariants that range over the
// history or the cluster are left to the check of traces.
func (r *Replica) assertInvariants() {
	if r.on(guard.FreshOrigin) {
		hasOrigin := r.origin != frontier.Origin{}
		machine.Assert(hasOrigin == (r.seq > 0), "a replica has an origin exactly when it has written")
	}
	if r.serving != nil && r.on(guard.CheckpointExclusion) && r.on(guard.SpoolExclusion) {
		machine.Assert(r.saving == nil, "no checkpoint runs while a snapshot is spooled")
	}
	if r.serving != nil && r.on(guard.ServeExclusion) {
		machine.Assert(r.Open(), "no install runs while a snapshot is spooled")
	}
	if r.installing() {
		machine.Assert(r.download.head != nil, "only a complete snapshot is staged")
		machine.Assert(r.download.staging.cells.Space != r.cells.Space, "a snapshot is staged beside the live cells")
	}
	for _, p := range r.peers {
		p.assertInvariants()
	}
}

func (p *peer) assertInvariants() {
	machine.Assert(p.strikes <= 1, "a second strike becomes an owed install")
	machine.Assert(p.refusals < refusalsToOwe, "refusals are counted only below their limit")
	switch p.round.stage {
	case idle, asked, settling:
		machine.Assert(len(p.round.Want)+len(p.round.Got) == 0, "a round has pages only while it pulls")
	case capped:
		machine.Assert(len(p.round.Want) > 0, "a capped round has pages left to pull")
	case pulling:
		machine.Assert(p.round.merged == 0 || len(p.round.Want) == 0, "a round merges only after all its pages have come")
	}
}

// assertAllApplied is NothingUnappliedIsTruncated in TLA+. What is applied of an origin
// is a prefix, so the last operation of each stands for the rest.
func (r *Replica) assertAllApplied(plan truncationPlan) {
	for _, last := range plan.lasts {
		machine.Assert(r.Applied(last.Dot), "nothing unapplied is truncated")
	}
}
