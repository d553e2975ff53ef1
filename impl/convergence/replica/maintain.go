package replica

import (
	"time"

	"github.com/tidemark-project/tidemark/impl/convergence/frontier"
	"github.com/tidemark-project/tidemark/impl/convergence/oplog"
	"github.com/tidemark-project/tidemark/impl/internal/guard"
	"github.com/tidemark-project/tidemark/impl/platform/machine"
)

// Maintain is one cycle of compaction: it truncates what it may, sweeps if
// that is worth a walk over the tree, and notes the holes.
func (r *Replica) Maintain() error {
	if r.installing() {
		return nil
	}
	if stalled := r.stalled(); stalled != r.upkeep.stalled {
		if r.upkeep.stalled = stalled; stalled {
			r.env.Logger.Warn("GC stalled", "reason", "no_members")
		}
	}
	truncate := r.compact
	if r.damage != nil {
		truncate = r.rebuild
	}
	if err := machine.IfEnabled(truncate()); err != nil {
		return err
	}
	if r.config.Retention.enabled() {
		if err := machine.IfEnabled(r.retain()); err != nil {
			return err
		}
	}
	if garbage := r.upkeep.garbage; garbage > r.upkeep.live/2 || garbage > 0 && r.index.Len() == 0 {
		if err := machine.IfEnabled(r.Sweep()); err != nil {
			return err
		}
	}
	r.tree.Trim(r.config.CacheBytes)
	return r.noteHoles()
}

func (r *Replica) compact() error {
	var silent []string
	for _, p := range r.peers {
		if !r.on(guard.AllWitnesses) && (p.witness == nil || r.now() > p.heardAt+r.config.RoundTimeout) {
			silent = append(silent, p.name)
		}
	}
	c, err := r.planCut(r.peersExcept(silent...), highestKey)
	if err != nil {
		return err
	}
	if c.capped {
		r.counters.CompactionHolds++
	}
	return r.Compact(c.point, silent)
}

func (r *Replica) retain() error {
	limit, err := r.retentionLimit()
	if err != nil {
		return err
	}
	c, err := r.planCut(nil, limit)
	if err != nil {
		return err
	}
	return r.Retain(c.point)
}

func (r *Replica) rebuild() error {
	c, err := r.planRebuild(highestKey)
	if err != nil {
		return err
	}
	return r.Rebuild(c.point)
}

// noteHoles remembers since when each origin's first held operation has waited.
func (r *Replica) noteHoles() error {
	before := r.holes
	r.holes = map[frontier.Dot]time.Duration{}
	_, err := r.offer(func(key oplog.Key) (bool, error) {
		op, err := r.ready(key)
		if since, seen := before[key.Dot]; op == nil && seen {
			r.holes[key.Dot] = since
		} else if op == nil {
			r.holes[key.Dot] = r.now()
		}
		return false, err
	})
	return err
}
