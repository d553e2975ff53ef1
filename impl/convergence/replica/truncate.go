package replica

import (
	"math"
	"slices"

	"github.com/tidemark-project/tidemark/impl/convergence/frontier"
	"github.com/tidemark-project/tidemark/impl/convergence/oplog"
	"github.com/tidemark-project/tidemark/impl/internal/guard"
)

var highestKey = oplog.Key{Time: math.MaxUint64}

// cut is a truncation that has been worked out.
type cut struct {
	point   oplog.Key   // the highest key that goes; zero if none does
	lasts   []oplog.Key // the last key that goes, for each origin
	orphans bool        // the tree has orphans, which stay
	capped  bool        // it stopped at an operation that only this replica has not folded
}

// spent reports whether this replica's own evidence lets an operation go.
func (r *Replica) spent(dot frontier.Dot) bool {
	if r.Applied(dot) {
		return r.saved.frontier.Covers(dot)
	}
	return !r.on(guard.Cap)
}

// orphan reports whether an operation is held, and no member has folded it either.
func (r *Replica) orphan(key oplog.Key) (bool, error) {
	if r.Applied(key.Dot) || r.foldedElsewhere(key.Dot) {
		return false, nil
	}
	op, err := r.ready(key)
	return op == nil, err
}

// planCut finds the longest truncation through at most upTo that the witnesses allow.
func (r *Replica) planCut(witnesses []*peer, upTo oplog.Key) (cut, error) {
	stable := frontier.Lowest(r.frontier.Bounds(), r.saved.frontier)
	for _, p := range witnesses {
		stable = frontier.Lowest(stable, p.witness)
	}
	return r.planCutAbove(stable, upTo, func(dot frontier.Dot) bool { return r.spent(dot) && confirmedBy(witnesses, dot) })
}

// planCutAbove takes what stable covers to be removable, and asks about the rest.
func (r *Replica) planCutAbove(stable frontier.Vector, upTo oplog.Key, removable func(frontier.Dot) bool) (cut, error) {
	var c cut
	limit := upTo
	limit.Seq++
	for _, head := range r.index.Heads(stable) {
		for key := range r.index.After(frontier.Dot{Origin: head.Origin, Seq: head.Seq - 1}) {
			if key.Compare(limit) >= 0 {
				break
			}
			orphan, err := r.orphan(key)
			switch {
			case err != nil:
				return c, err
			case orphan:
				c.orphans = true
			case removable(key.Dot):
				stable = stable.Raise(key.Dot)
			default:
				limit, c.capped = key, !r.Applied(key.Dot) && r.Confirmed(key.Dot)
			}
		}
	}
	for _, dot := range stable {
		if last, found := r.index.LastBelow(dot, limit); found {
			c.lasts = append(c.lasts, last)
		}
	}
	if len(c.lasts) > 0 {
		c.point = slices.MaxFunc(c.lasts, oplog.Key.Compare)
	}
	return c, nil
}

func (r *Replica) planRebuild(upTo oplog.Key) (cut, error) {
	if r.on(guard.RebuildCover) {
		return r.planCut(r.peers, upTo)
	}
	return r.planCutAbove(nil, upTo, func(frontier.Dot) bool { return true })
}
