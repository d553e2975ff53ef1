package replica

import (
	"slices"

	"github.com/tidemark-project/tidemark/impl/convergence/frontier"
	"github.com/tidemark-project/tidemark/impl/convergence/oplog"
)

// ConfirmedBy reports whether a member has an operation in a checkpoint.
func (r *Replica) ConfirmedBy(name string, dot frontier.Dot) bool {
	p := r.peer(name)
	return p != nil && p.witness.Covers(dot)
}

// AllConfirmed reports whether every member has every operation of the tree in a checkpoint.
func (r *Replica) AllConfirmed() bool {
	return !slices.ContainsFunc(r.peers, func(p *peer) bool { return r.index.CountBeyond(p.witness) > 0 })
}

// HasDurably reports whether an operation is applied, and is in the log or in a checkpoint.
func (r *Replica) HasDurably(dot frontier.Dot) bool {
	if r.saved.frontier.Covers(dot) {
		return true
	}
	if !r.Open() || !r.Applied(dot) { // what a snapshot has brought is durable only once the replica opens
		return false
	}
	isTheOperation := func(op oplog.Record) bool { return op.Key.Dot == dot }
	awaitsLog := func(b batch) bool { return slices.ContainsFunc(b.ops, isTheOperation) }
	return dot.Origin == r.origin || !slices.ContainsFunc(r.queue, awaitsLog)
}

// Spooling reports whether checkpoints are waiting for a snapshot to be spooled.
func (r *Replica) Spooling() bool { return r.serving != nil }
