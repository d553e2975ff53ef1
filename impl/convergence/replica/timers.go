package replica

import (
	"errors"

	"github.com/tidemark-project/tidemark/impl/platform/machine"
)

// Tick fires the timers that are due. The specification lets them fire at any time.
func (r *Replica) Tick() error {
	for _, p := range r.peers {
		if err := r.tickPeer(p); err != nil {
			return err
		}
	}
	if d := r.download; d != nil && d.head == nil && r.now() >= d.deadline {
		p := r.peer(d.from)
		if d.stalls++; p == nil || d.stalls >= maxStalls {
			r.abandonDownload(errors.New("the stream has stopped"))
		} else {
			d.patience = min(2*d.patience, r.config.PinTTL/2) // the link may only be slow
			r.askForChunk(p)
		}
	}
	return nil
}

func (r *Replica) tickPeer(p *peer) error {
	now := r.now()
	if !p.served.root.IsZero() && now >= p.served.until {
		p.served = lease{}
		r.upkeep.garbage++
	}
	if p.upload != nil && now >= p.upload.until {
		r.dropUpload(p)
	}
	var errs []error
	if now >= p.pin.until {
		errs = append(errs, machine.IfEnabled(r.ExpirePin(p.name)))
	}
	if now > p.struckAt+r.config.StrikeWindow {
		errs = append(errs, machine.IfEnabled(r.ExpireStrikes(p.name)))
	}
	waiting := p.round.stage == asked || p.round.stage == pulling && len(p.round.Want) > 0
	if waiting && now >= p.round.deadline {
		if p.round.stalls++; p.round.stage == asked || p.round.stalls >= maxStalls {
			errs = append(errs, r.AbandonRound(p.name))
		} else {
			errs = append(errs, r.CapRound(p.name))
		}
	}
	return errors.Join(errs...)
}

// LinkIsBusy says that a member's link has just delivered a large answer, for
// any shard. What this one waits for may be queued behind such answers, and
// asking again would only lengthen the queue.
func (r *Replica) LinkIsBusy(name string) {
	p, later := r.peer(name), r.now()+r.config.RoundTimeout
	if p == nil {
		return
	}
	p.round.deadline = later
	if d := r.download; d != nil && d.from == name {
		d.deadline = max(d.deadline, later)
	}
	if r.retry.from == name && r.now() < r.retry.answerBy {
		r.retry.at, r.retry.answerBy = max(r.retry.at, later), later
	}
}
