package replica

import (
	"slices"

	"github.com/tidemark-project/tidemark/impl/convergence/frontier"
	"github.com/tidemark-project/tidemark/impl/convergence/internal/guard"
	"github.com/tidemark-project/tidemark/impl/convergence/wire"
	"github.com/tidemark-project/tidemark/impl/platform/machine"
)

// refusalsToOwe is how many reports in a row of a damaged tree call for a snapshot
// (rule B4).
const refusalsToOwe = 3

// gap reports whether a peer's frontier covers an operation that has not arrived here
// (rule B1). One that is held in the tree has arrived.
func (r *Replica) gap(theirs frontier.Bounds) bool {
	for dot := range theirs.Beyond(r.frontier.Bounds()) {
		if r.on(guard.HeldIsNoGap) {
			dot = r.index.HighestAbsent(dot)
			for r.Applied(dot) && !r.frontier.Bounds().Covers(dot) { // pending, above a hole
				dot = r.index.HighestAbsent(frontier.Dot{Origin: dot.Origin, Seq: dot.Seq - 1})
			}
		}
		if !r.Applied(dot) {
			return true
		}
	}
	return false
}

// owe schedules a re-bootstrap, which is a state transfer, from a member (rule B5).
func (r *Replica) owe(p *peer, reason Trigger) {
	if !r.Owes() {
		r.retry = backoff{}
	}
	if !p.owed {
		r.counters.Rebootstraps[reason]++
		r.env.Logger.Warn("re-bootstrap scheduled", "peer", p.name, "reason", reason.String())
	}
	p.owed = true
	p.strikes, p.refusals = 0, 0
	r.dirty.unsaved = true
}

// Settle ends a complete round with its verdict (rule B2): a gap is a strike, and a
// second strike calls for the peer's snapshot. The peer's frontier is compared and
// never adopted, since it says nothing about what has been folded here.
func (r *Replica) Settle(name string) error {
	p, isSettling := r.roundAt(name, settling)
	if !isSettling {
		return machine.ErrNotEnabled
	}
	theirs := p.round.frontier
	p.round, p.skippedPulls = round{}, 0
	if !r.on(guard.NoAdoption) {
		r.frontier = frontier.From(r.frontier.Bounds().Highest(theirs), r.frontier.Pending()...)
		r.dirty.unsaved, r.dirty.foldable = true, true
	}
	switch {
	case !r.gap(theirs):
		r.dirty.unsaved = r.dirty.unsaved || p.owed
		p.strikes, p.owed = 0, false
	case p.strikes == 0 && r.on(guard.TwoStrikes):
		p.gapVerdicts++
		p.strikes, p.struckAt = 1, r.now()
	default:
		p.gapVerdicts++
		r.owe(p, TriggerGap)
	}
	r.counters.CompleteRounds++
	r.tracer.withName("Settle", name)
	return nil
}

// ReceiveRefusal ends a round whose peer has a damaged tree (rule B4). The third
// refusal in a row calls for its snapshot, if it is ahead.
func (r *Replica) ReceiveRefusal(from string, m wire.Report) error {
	p, isAsked := r.roundAt(from, asked)
	if m.Servable || !isAsked {
		return machine.ErrNotEnabled
	}
	r.witness(p, m.Frontier)
	p.round, p.struckAt = round{}, r.now()
	if p.refusals < refusalsToOwe-1 {
		p.refusals++
	} else if r.on(guard.RefusalSnapshot) && r.gap(m.Frontier) {
		r.owe(p, TriggerUnservable)
	}
	r.tracer.receive("ReceiveRefusal", from, m)
	return nil
}

// ReceiveMiss ends a round whose peer has swept a page (rule B3). That calls for its
// snapshot only if it has also truncated something that is needed here.
func (r *Replica) ReceiveMiss(from string, m wire.Miss) error {
	p, isPulling := r.roundAt(from, pulling)
	if !isPulling {
		return machine.ErrNotEnabled
	}
	p.round = round{}
	if slices.ContainsFunc(m.Gone, func(dot frontier.Dot) bool { return !r.known(dot) }) {
		r.owe(p, TriggerReclaimed)
	}
	r.tracer.receive("ReceiveMiss", from, m)
	return nil
}

// ExpireStrikes forgets a member's strikes and refusals (rule B2).
func (r *Replica) ExpireStrikes(name string) error {
	p := r.peer(name)
	isMember := p != nil
	hasAny := isMember && p.strikes+p.refusals > 0
	if !hasAny {
		return machine.ErrNotEnabled
	}
	p.strikes, p.refusals = 0, 0
	r.tracer.withName("ExpireStrikes", name)
	return nil
}

// RequestSnapshot asks a member for the snapshot that is owed (rule B5).
func (r *Replica) RequestSnapshot(name string) error {
	p := r.peer(name)
	owed := p != nil && p.owed
	if !owed {
		return machine.ErrNotEnabled
	}
	r.send(p, wire.Fetch{})
	r.tracer.withName("RequestSnapshot", name)
	return nil
}
