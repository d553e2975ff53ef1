package replica

import (
	"errors"
	"math"

	"github.com/tidemark-project/tidemark/impl/convergence/wire"
	"github.com/tidemark-project/tidemark/impl/internal/guard"
	"github.com/tidemark-project/tidemark/impl/platform/machine"
)

const (
	// pagesPerRequest keeps a page answer near one message.
	pagesPerRequest = 256
	// maxShortcuts is how many rounds in a row may skip the page pull. It still
	// runs now and then, because only it spreads operations that are held.
	maxShortcuts = 7
	// unguidedRounds spares a peer from pushing the same held operations in every round.
	unguidedRounds = 100
	// maxStalls is how many timeouts in a row end a pull or a download.
	maxStalls = 3
)

// Deliver takes the step that a message calls for, and those that follow from
// it. A message that calls for none is dropped. again says that another round
// with the sender is worth starting at once.
func (r *Replica) Deliver(from string, message wire.Message) (again bool, err error) {
	p := r.peer(from)
	if p == nil {
		return false, nil
	}
	switch m := message.(type) {
	case wire.Push:
		err = r.ReceivePush(from, m)
	case wire.Ask:
		err = r.onAsk(p, m)
	case wire.Report:
		again, err = r.onReport(p, m)
	case wire.Request:
		if err = r.ServePages(from, m, m.Pages); errors.Is(err, machine.ErrNotEnabled) {
			err = r.MissPages(from, m, r.goneBeyond(p.witness))
		}
	case wire.Pages:
		if err = r.ReceivePages(from, m); err == nil {
			err = r.advance(p)
			again = p.round.stage == capped
		}
	case wire.Miss:
		err = r.ReceiveMiss(from, m)
		again = err == nil && !p.owed
	case wire.Fetch:
		p.fetching = r.serving == nil || r.serving.to != from
	case wire.Chunk:
		r.ReceiveChunk(from, m)
	case wire.Continue:
		r.ReceiveContinue(from, m)
	}
	return again, machine.IfEnabled(err)
}

func (r *Replica) onAsk(p *peer, m wire.Ask) error {
	if p.asking = nil; !r.Open() {
		p.asking = &m // dropping it would cost the peer a timeout
		return nil
	}
	if !m.Guided || !r.config.GuidedPull {
		return r.Answer(p.name, m, nil, false)
	}
	guided, more, err := r.lackedBy(m.Applied)
	if err != nil {
		return err
	}
	return r.Answer(p.name, m, guided, more)
}

func (r *Replica) onReport(p *peer, m wire.Report) (again bool, err error) {
	again = m.More && p.round.gained
	r.compareContents(p, m.Frontier, m.Contents)
	if !m.Servable {
		return again, r.ReceiveRefusal(p.name, m)
	}
	if err := r.ReceiveReport(p.name, m); err != nil {
		return false, err
	}
	// Roots differ whenever two replicas truncate at different moments, so while
	// the guided pull leaves nothing lacking, the pages are not worth their bytes.
	level := r.config.GuidedPull && p.shortcuts < maxShortcuts && p.strikes == 0 && !p.owed && !r.gap(m.Frontier)
	if p.round.stage == pulling && (again || level) {
		if !again {
			p.shortcuts++
		}
		return again, r.AbandonRound(p.name)
	}
	return false, r.advance(p)
}

// advance takes a round as far as it can go without the peer.
func (r *Replica) advance(p *peer) error {
	round := &p.round
	if len(round.Want) > 0 {
		if round.budget <= 0 {
			return r.CapRound(p.name)
		}
		count := min(len(round.Want), round.budget, pagesPerRequest)
		return r.RequestPages(p.name, round.Want[len(round.Want)-count:])
	}
	if round.stage == pulling {
		part := r.config.OpsPerStep
		if !r.on(guard.Door) {
			part = math.MaxInt // a last part may leave out only what is known, and not what an earlier one dropped
		}
		merged, err := machine.Taken(r.Integrate(p.name, part))
		if err != nil {
			return err
		}
		if !merged {
			return r.AbandonRound(p.name) // it outlived its pin
		}
	}
	return machine.IfEnabled(r.Settle(p.name))
}

// Sync starts a round with a member, or resumes a capped one.
func (r *Replica) Sync(name string) error {
	if p := r.roundAt(name, capped); p != nil {
		p.round.budget = r.config.PageBudget
		return r.advance(p)
	}
	return machine.IfEnabled(r.Ask(name))
}

// Syncing reports whether a round with a member is under way, and not capped.
func (r *Replica) Syncing(name string) bool { return r.roundAt(name, asked, pulling, settling) != nil }

// Persisted takes Persist, and pushes the writes that it makes durable.
func (r *Replica) Persisted(batches int) error {
	own, err := r.Persist(batches)
	for err == nil && r.config.LivePush && len(r.peers) > 0 && len(own) > 0 {
		count := 0
		for room := r.config.MessageBytes; count < len(own) && room > 0; count++ {
			room -= len(own[count].Body)
		}
		err, own = r.Push(r.Members(), own[:count]), own[count:]
	}
	return err
}
