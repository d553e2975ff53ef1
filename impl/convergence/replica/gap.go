package replica

import (
	"slices"

	"github.com/tidemark-project/tidemark/impl/convergence/frontier"
	"github.com/tidemark-project/tidemark/impl/convergence/wire"
	"github.com/tidemark-project/tidemark/impl/internal/guard"
	"github.com/tidemark-project/tidemark/impl/platform/machine"
)

const refusalsToOwe = 3

// gap reports whether theirs covers an operation that has not arrived here.
// One that is held in the tree has arrived.
func (r *Replica) gap(theirs frontier.Vector) bool {
	return slices.ContainsFunc(theirs, func(dot frontier.Dot) bool {
		dot = r.index.HighestAbsent(dot)
		for r.Applied(dot) && !r.frontier.Bounds().Covers(dot) { // pending, above a hole
			dot = r.index.HighestAbsent(frontier.Dot{Origin: dot.Origin, Seq: dot.Seq - 1})
		}
		return !r.Applied(dot)
	})
}

// owe schedules a re-bootstrap from a member.
func (r *Replica) owe(p *peer, reason Trigger) {
	if !r.Owes() {
		r.retry = backoff{}
	}
	if !p.owed {
		r.counters.Rebootstraps[reason]++
		r.env.Logger.Warn("re-bootstrap scheduled", "peer", p.name, "reason", reason.String())
	}
	p.owed, p.strikes, p.refusals = true, 0, 0
	r.upkeep.unsaved = true
}

// Settle ends a complete round with its verdict. The peer's frontier is
// compared and never adopted: it says nothing about what has been folded here.
func (r *Replica) Settle(name string) error {
	p := r.roundAt(name, settling)
	if p == nil {
		return machine.ErrNotEnabled
	}
	theirs := p.round.frontier
	p.round, p.shortcuts = round{}, 0
	if !r.on(guard.NoAdoption) {
		r.frontier = frontier.From(frontier.Highest(r.frontier.Bounds(), theirs), r.frontier.Pending()...)
		r.upkeep.unsaved, r.upkeep.foldable = true, true
	}
	switch {
	case !r.gap(theirs):
		r.upkeep.unsaved = r.upkeep.unsaved || p.owed
		p.strikes, p.owed = 0, false
	case p.strikes == 0 && r.on(guard.TwoStrikes):
		p.verdicts++
		p.strikes, p.struckAt = 1, r.now()
	default:
		p.verdicts++
		r.owe(p, TriggerGap)
	}
	r.counters.CompleteRounds++
	r.tracer.withName("Settle", name)
	return nil
}

// ReceiveRefusal ends a round whose peer has a damaged tree. The third refusal
// in a row calls for its snapshot, if it is ahead.
func (r *Replica) ReceiveRefusal(from string, m wire.Report) error {
	p := r.roundAt(from, asked)
	if p == nil || m.Servable {
		return machine.ErrNotEnabled
	}
	r.witness(p, m.Frontier)
	p.round, p.struckAt = round{}, r.now()
	if p.refusals < refusalsToOwe-1 {
		p.refusals++
	} else if r.gap(m.Frontier) {
		r.owe(p, TriggerUnservable)
	}
	r.tracer.receive("ReceiveRefusal", from, m)
	return nil
}

// ReceiveMiss ends a round whose peer has swept a page. That calls for its
// snapshot only if it has also dropped something that is needed here.
func (r *Replica) ReceiveMiss(from string, m wire.Miss) error {
	p := r.roundAt(from, pulling)
	if p == nil {
		return machine.ErrNotEnabled
	}
	p.round = round{}
	if slices.ContainsFunc(m.Gone, func(dot frontier.Dot) bool { return !r.known(dot) }) {
		r.owe(p, TriggerReclaimed)
	}
	r.tracer.receive("ReceiveMiss", from, m)
	return nil
}

// ExpireStrikes forgets a member's strikes and refusals.
func (r *Replica) ExpireStrikes(name string) error {
	p := r.peer(name)
	if p == nil || p.strikes+p.refusals == 0 {
		return machine.ErrNotEnabled
	}
	p.strikes, p.refusals = 0, 0
	r.tracer.withName("ExpireStrikes", name)
	return nil
}

// RequestSnapshot asks a member for the snapshot that is owed.
func (r *Replica) RequestSnapshot(name string) error {
	p := r.peer(name)
	if p == nil || !p.owed {
		return machine.ErrNotEnabled
	}
	r.send(p, wire.Fetch{})
	r.tracer.withName("RequestSnapshot", name)
	return nil
}
