package replica

import (
	"slices"
	"time"
)

// backoff spaces out the requests for a snapshot.
type backoff struct {
	at       time.Duration // the earliest time for the next request
	delay    time.Duration // before jitter; it doubles with each request
	tries    int
	from     string        // whom the last request went to
	answerBy time.Duration // until when its answer is expected
}

func (r *Replica) backOff(from string) {
	b := &r.retry
	b.from, b.answerBy = from, r.now()+r.config.RoundTimeout
	b.delay = min(max(2*b.delay, r.config.RetryMin), r.config.RetryMax)
	jitter := time.Duration(r.env.Random() % uint64(b.delay/4+1))
	b.at = r.now() + b.delay - jitter
	b.tries++
}

// Owes reports whether a re-bootstrap is scheduled.
func (r *Replica) Owes() bool {
	return slices.ContainsFunc(r.peers, func(p *peer) bool { return p.owed })
}

// Bootstrapping reports whether a snapshot is on its way in, or has just been asked for.
func (r *Replica) Bootstrapping() bool {
	justAsked := r.now() < r.retry.answerBy && r.Owes()
	return r.download != nil || justAsked
}

// Bootstrap asks for an owed snapshot, if the last try is long enough ago, and
// reports whether it did. The members that it is owed from take turns.
func (r *Replica) Bootstrap() (bool, error) {
	if !r.Owes() || r.download != nil || r.now() < r.retry.at || !r.Open() {
		return false, nil
	}
	owed := slices.DeleteFunc(slices.Clone(r.peers), func(p *peer) bool { return !p.owed })
	source := owed[r.retry.tries%len(owed)]
	r.backOff(source.name)
	return true, r.RequestSnapshot(source.name)
}
