package replica

import (
	"slices"

	"github.com/tidemark-project/tidemark/impl/convergence/frontier"
	"github.com/tidemark-project/tidemark/impl/convergence/oplog"
	"github.com/tidemark-project/tidemark/impl/internal/guard"
	"github.com/tidemark-project/tidemark/impl/platform/machine"
)

// truncateAt carries out a cut, if it ends at the point that was asked for.
func (r *Replica) truncateAt(point oplog.Key, c cut) (err error) {
	if c.point != point {
		return machine.ErrNotEnabled
	}
	before := r.index.Len()
	if !c.orphans {
		_, err = r.tree.TruncateThrough(point.Bytes())
	}
	for _, last := range c.lasts {
		if c.orphans && err == nil {
			err = r.deleteThrough(last.Dot)
		}
		r.index.DropThrough(last.Dot)
	}
	if point.Compare(r.watermark) > 0 {
		r.watermark = point
	}
	r.counters.Truncated += uint64(before - r.index.Len())
	r.upkeep.garbage += 1 + r.upkeep.live*(before-r.index.Len())/max(before, 1)
	r.upkeep.unsaved = true
	return err
}

func (r *Replica) deleteThrough(last frontier.Dot) error {
	for key := range r.index.After(frontier.Dot{Origin: last.Origin}) {
		if key.Seq > last.Seq {
			break
		}
		if _, err := r.tree.Delete(key.Bytes()); err != nil {
			return err
		}
	}
	return nil
}

// hasWitnesses is false on a clustered node with an empty member list, which
// more likely has not joined yet than is alone.
func (r *Replica) hasWitnesses() bool {
	return len(r.peers) > 0 || r.config.Standalone || !r.on(guard.NoMembers)
}

func (r *Replica) mayTruncate(point oplog.Key) bool {
	return r.Open() && r.damage == nil && point != oplog.Key{}
}

// Compact truncates through point what every member has confirmed. Only with
// the all-witnesses guard off may it ignore silent ones.
func (r *Replica) Compact(point oplog.Key, silent []string) error {
	if !r.mayTruncate(point) || !r.hasWitnesses() || r.on(guard.AllWitnesses) && len(silent) > 0 {
		return machine.ErrNotEnabled
	}
	c, err := r.planCut(r.peersExcept(silent...), point)
	if err == nil {
		err = r.truncateAt(point, c)
	}
	if err != nil {
		return err
	}
	r.tracer.compact(point, silent)
	return nil
}

// Retain truncates through point with no witness but this replica.
func (r *Replica) Retain(point oplog.Key) error {
	if !r.mayTruncate(point) || !r.config.Retention.enabled() {
		return machine.ErrNotEnabled
	}
	c, err := r.planCut(nil, point)
	if err == nil {
		err = r.truncateAt(point, c)
	}
	if err != nil {
		return err
	}
	r.tracer.withPoint("Retain", point)
	return nil
}

// Rebuild ends the damage of lost pages, once every member holds all that they
// could have held, by truncating through point, which may be zero.
func (r *Replica) Rebuild(point oplog.Key) error {
	if !r.Open() || r.damage == nil || !r.hasWitnesses() || r.on(guard.RebuildCover) &&
		slices.ContainsFunc(r.peers, func(p *peer) bool { return !p.witness.CoversAll(*r.damage) }) {
		return machine.ErrNotEnabled
	}
	c, err := r.planRebuild(point)
	if err == nil {
		err = r.truncateAt(point, c)
	}
	if err != nil {
		return err
	}
	r.damage = nil
	r.counters.Rebuilds++
	r.env.Logger.Warn("rebuilt a tree that had lost pages")
	r.tracer.withPoint("Rebuild", point)
	return nil
}
