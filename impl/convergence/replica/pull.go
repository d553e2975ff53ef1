package replica

import (
	"bytes"
	"fmt"
	"slices"
	"time"

	"github.com/tidemark-project/tidemark/impl/convergence/frontier"
	"github.com/tidemark-project/tidemark/impl/convergence/oplog"
	"github.com/tidemark-project/tidemark/impl/convergence/wire"
	"github.com/tidemark-project/tidemark/impl/internal/guard"
	"github.com/tidemark-project/tidemark/impl/mst"
	"github.com/tidemark-project/tidemark/impl/platform/machine"
)

type stage uint8

const (
	idle stage = iota
	asked
	pulling
	capped
	settling
)

// round is the puller's side of a sync round.
type round struct {
	stage    stage
	frontier frontier.Vector // what the peer reported
	root     mst.Hash
	mst.Pull

	deadline time.Duration
	budget   int
	gained   bool // the guided push brought something new
	stalls   int  // timeouts in a row
	merged   int  // how many pages of Got have been integrated
	wholeAt  *int // the count of sweeps when Got was last found whole
}

// roundAt returns the member if its round is at one of these stages, or nil.
func (r *Replica) roundAt(name string, stages ...stage) *peer {
	if p := r.peer(name); p != nil && slices.Contains(stages, p.round.stage) {
		return p
	}
	return nil
}

// Ask starts a round.
func (r *Replica) Ask(name string) error { return r.ask(name, r.config.GuidedPull) }

// Announce takes Ask and AbandonRound: the member gets this replica's evidence,
// and nothing is pulled.
func (r *Replica) Announce(name string) error {
	if asked, err := machine.Taken(r.ask(name, false)); !asked {
		return err
	}
	return r.AbandonRound(name)
}

func (r *Replica) ask(name string, guided bool) error {
	p := r.roundAt(name, idle)
	if p == nil || !r.Open() {
		return machine.ErrNotEnabled
	}
	p.round = round{stage: asked, deadline: r.now() + r.config.RoundTimeout}
	if p.unguided = max(p.unguided-1, 0); r.upkeep.held == 0 {
		p.unguided = 0
	}
	guided = guided && p.unguided == 0
	r.send(p, wire.Ask{Frontier: r.reported(), Applied: slices.Clone(r.frontier.Bounds()), Guided: guided})
	r.tracer.withName("Ask", name)
	return nil
}

// ReceiveReport pins the peer's root and starts to pull it, unless the local
// tree has it already.
func (r *Replica) ReceiveReport(from string, m wire.Report) error {
	p := r.roundAt(from, asked)
	if p == nil || !m.Servable {
		return machine.ErrNotEnabled
	}
	r.witness(p, m.Frontier)
	p.refusals = 0
	p.round = round{stage: pulling, frontier: m.Frontier, root: m.Root, budget: r.config.PageBudget, gained: p.round.gained}
	r.flush()
	if err := p.round.Explore(r.tree, r.pulled, m.Root); err != nil {
		return err
	}
	if p.pin = r.lease(m.Root); len(p.round.Want)+len(p.round.Got) == 0 {
		p.round.stage, p.pin = settling, lease{}
	}
	r.tracer.receive("ReceiveReport", from, m)
	return nil
}

// RequestPages asks for wanted pages. It also resumes a capped round.
func (r *Replica) RequestPages(name string, pages []mst.Hash) error {
	p := r.roundAt(name, pulling, capped)
	if p == nil || len(pages) == 0 {
		return machine.ErrNotEnabled
	}
	wanted := setOf(p.round.Want)
	if slices.ContainsFunc(pages, func(h mst.Hash) bool { return !wanted[h] }) {
		return machine.ErrNotEnabled
	}
	p.round.stage, p.round.deadline = pulling, r.now()+r.config.RoundTimeout
	r.send(p, wire.Request{Pages: slices.Clone(pages)})
	r.tracer.requestPages(name, pages)
	return nil
}

// ReceivePages stores the pages that the round wants, and looks at their children.
func (r *Replica) ReceivePages(from string, m wire.Pages) error {
	p := r.roundAt(from, pulling)
	if p == nil {
		return machine.ErrNotEnabled
	}
	arrived, err := r.wantedAmong(&p.round, m.Pages)
	if err != nil {
		return err
	}
	hashes := make([]mst.Hash, len(arrived))
	for i, a := range arrived {
		r.putPage(a.hash, a.data)
		r.pulled[a.hash], hashes[i] = true, a.hash
	}
	r.flush()
	if err := p.round.Receive(r.tree, r.pulled, hashes); err != nil {
		return err
	}
	p.round.budget, p.round.stalls = p.round.budget-len(arrived), 0
	p.pin = r.lease(p.pin.root)
	r.counters.PagesPulled += uint64(len(arrived))
	r.tracer.receive("ReceivePages", from, m)
	return nil
}

type arrival struct {
	hash mst.Hash
	data []byte
}

// wantedAmong checks pages from a peer before any of them is stored.
func (r *Replica) wantedAmong(round *round, pages [][]byte) ([]arrival, error) {
	var arrived []arrival
	wanted := setOf(round.Want)
	for _, data := range pages {
		h := mst.HashOf(data)
		if !wanted[h] {
			continue
		}
		delete(wanted, h)
		page, err := mst.DecodePage(h, data, r.config.Tree)
		var ops []oplog.Record
		if err == nil {
			ops, err = storedIn(page)
		}
		if err == nil {
			err = validate(ops)
		}
		if err != nil {
			return nil, fmt.Errorf("%w: %w", machine.ErrNotEnabled, err)
		}
		arrived = append(arrived, arrival{h, data})
	}
	if len(arrived) == 0 {
		return nil, machine.ErrNotEnabled
	}
	return arrived, nil
}

// CapRound pauses a round that has used its budget. It keeps its progress.
func (r *Replica) CapRound(name string) error {
	p := r.roundAt(name, pulling)
	if p == nil || len(p.round.Want) == 0 {
		return machine.ErrNotEnabled
	}
	if r.on(guard.WholeTree) {
		p.round.stage = capped
	} else {
		p.round.Want = nil
	}
	r.counters.CappedRounds++
	r.tracer.withName("CapRound", name)
	return nil
}

// Integrate merges the next pulled pages through the door, until about maxOps
// operations are done. The last part leaves the round ready for its verdict.
func (r *Replica) Integrate(name string, maxOps int) error {
	p := r.roundAt(name, pulling)
	if p == nil || len(p.round.Want) > 0 || r.on(guard.WholeTree) && !r.whole(&p.round) {
		return machine.ErrNotEnabled
	}
	round := &p.round
	if round.merged == 0 {
		slices.SortFunc(round.Got, func(a, b mst.Pulled) int { return bytes.Compare(a.First, b.First) })
	}
	var ops []oplog.Record
	for ; round.merged < len(round.Got) && len(ops) < maxOps; round.merged++ {
		if h := round.Got[round.merged].Hash; r.pulled[h] {
			page, err := r.page(h)
			if err != nil {
				return err
			}
			stored, err := storedIn(page)
			if err != nil {
				return err
			}
			ops = append(ops, stored...)
		}
	}
	if err := r.admitPulled(ops); err != nil {
		return err
	}
	last := round.merged == len(round.Got)
	if p.pin = r.lease(p.pin.root); last {
		round.stage, round.Got, p.pin = settling, nil, lease{}
	}
	r.tracer.integrate(name, ops, last)
	return nil
}

// whole reports whether every pulled page is still there. Only a sweep removes any.
func (r *Replica) whole(round *round) bool {
	if round.wholeAt == nil || *round.wholeAt != r.upkeep.sweeps {
		if slices.ContainsFunc(round.Got, func(page mst.Pulled) bool { return !r.pulled[page.Hash] }) {
			return false
		}
		round.wholeAt = new(r.upkeep.sweeps)
	}
	return true
}

// AbandonRound ends a round with no verdict.
func (r *Replica) AbandonRound(name string) error {
	p := r.roundAt(name, asked, pulling, capped)
	if p == nil {
		return machine.ErrNotEnabled
	}
	p.round = round{}
	r.tracer.withName("AbandonRound", name)
	return nil
}

func setOf[T comparable](items []T) map[T]bool {
	set := make(map[T]bool, len(items))
	for _, item := range items {
		set[item] = true
	}
	return set
}
