package replica

import (
	"slices"

	"github.com/tidemark-project/tidemark/impl/convergence/frontier"
	"github.com/tidemark-project/tidemark/impl/convergence/oplog"
)

// Heads returns the causal heads of what is applied (rule P8). A replica that covers
// them has applied all that this one has. There is one for each writer that was
// concurrent with the last, however many origins there have been.
func (r *Replica) Heads() frontier.Vector {
	var heads frontier.Vector
	for _, origin := range r.news {
		heads = heads.Raise(frontier.Dot{Origin: origin, Seq: r.frontier.Bounds().Bound(origin)})
	}
	return heads
}

// Covers reports whether the dots are applied, and so all that their writers had seen.
func (r *Replica) Covers(dots frontier.Vector) bool { return r.frontier.Bounds().CoversAll(dots) }

// setHeads replaces the heads, along with a frontier that has these bounds for their origins.
func (r *Replica) setHeads(heads frontier.Vector) {
	r.news = make([]frontier.Origin, len(heads))
	for i, head := range heads {
		r.news[i] = head.Origin
	}
}

// advanceHeads makes an operation that is being folded a head, in place of those that it follows.
func (r *Replica) advanceHeads(op *oplog.Operation) {
	if len(op.After) > 0 {
		r.news = slices.DeleteFunc(r.news, func(origin frontier.Origin) bool {
			named := op.After.Bound(origin)
			return named > 0 && named >= r.frontier.Bounds().Bound(origin)
		})
	}
	if i, found := slices.BinarySearchFunc(r.news, op.Dot.Origin, frontier.Origin.Compare); !found {
		r.news = slices.Insert(r.news, i, op.Dot.Origin)
	}
}

// joinHeads returns the heads of the union of two states. A head that one side lacks
// although its frontier covers it is followed by another there. It is JoinNews in TLA+.
func joinHeads(a frontier.Vector, frontierA frontier.Bounds, b frontier.Vector, frontierB frontier.Bounds) frontier.Vector {
	fromA := slices.DeleteFunc(slices.Clone(a), func(head frontier.Dot) bool {
		return b.Bound(head.Origin) != head.Seq && frontierB.Covers(head)
	})
	return frontier.Highest(fromA, slices.DeleteFunc(slices.Clone(b), frontierA.Covers))
}

// predecessors returns the next write's causal dependencies, which are the heads that this
// origin has not named yet, and what awaited becomes once it is written.
func (r *Replica) predecessors() (after, awaited frontier.Vector) {
	for _, origin := range r.news {
		if origin == r.origin {
			continue
		}
		head := frontier.Dot{Origin: origin, Seq: r.frontier.Bounds().Bound(origin)}
		awaited = awaited.Raise(head)
		if !r.awaited.Covers(head) {
			after = append(after, head)
		}
	}
	return after, awaited
}
