package replica

import (
	"slices"
	"time"

	"github.com/tidemark-project/tidemark/impl/convergence/frontier"
	"github.com/tidemark-project/tidemark/impl/convergence/oplog"
	"github.com/tidemark-project/tidemark/impl/mst"
)

// Status is a copy of what an operator may want to know about a shard.
type Status struct {
	Open      bool
	Serves    bool
	Origin    frontier.Origin
	Frontier  frontier.Vector
	Durable   frontier.Vector
	Watermark oplog.Key
	Retained  int // operations in the tree
	Unfolded  int // those of them that are not applied
	Holes     []Hole
	Damaged   bool   // the tree has lost pages
	Contents  uint64 // the digest of the cells
	CellsLost bool   // cells were damaged, and are not repaired yet
	// Unrecoverable bounds the operations that those cells held and that nobody is known to have.
	Unrecoverable uint64
	Installing    bool
	Stalled       bool // clustered with no other member, so nothing is truncated
	Peers         []PeerStatus
	Counters      Counters
}

// Hole is the first held operation of an origin.
type Hole struct {
	Held   frontier.Dot
	Age    time.Duration
	Orphan bool // no member has folded it either
}

// PeerStatus is a shard's view of one member.
type PeerStatus struct {
	Name        string
	Witness     frontier.Vector
	Unconfirmed int           // retained operations that it holds back
	Silent      time.Duration // since its last report, or since the start
	Strikes     int
	Owed        bool
	GapVerdicts uint64
	Differs     bool // it had other contents at the same frontier
}

// Status describes the shard.
func (r *Replica) Status() Status {
	s := Status{
		Open: r.Open(), Serves: r.Serves(), Origin: r.origin,
		Frontier: slices.Clone(r.frontier.Bounds()), Durable: r.saved.frontier,
		Watermark: r.watermark, Retained: r.index.Len(), Unfolded: r.index.CountBeyond(r.frontier.Bounds()),
		Damaged: r.damage != nil, Installing: r.download != nil, Stalled: r.stalled(),
		Contents: r.cells.Digest.Contents, CellsLost: r.CellsLost(), Unrecoverable: r.Unrecoverable(),
		Counters: r.counters,
	}
	for _, head := range r.index.Heads(r.frontier.Bounds()) {
		if since, held := r.holes[head.Dot]; held {
			s.Holes = append(s.Holes, Hole{head.Dot, r.now() - since, !r.foldedElsewhere(head.Dot)})
		}
	}
	for _, p := range r.peers {
		s.Peers = append(s.Peers, PeerStatus{
			p.name, p.witness, r.index.CountBeyond(p.witness), r.now() - p.heardAt, p.strikes, p.owed, p.verdicts, p.differs,
		})
	}
	return s
}

func (r *Replica) stalled() bool { return !r.hasWitnesses() && r.index.Len() > 0 }

// Frontier returns what has been applied. It is valid until the next step.
func (r *Replica) Frontier() frontier.Vector { return r.frontier.Bounds() }

// Durable returns what the last checkpoint holds.
func (r *Replica) Durable() frontier.Vector { return r.saved.frontier }

// Root returns the hash of the tree.
func (r *Replica) Root() mst.Hash { return r.tree.Root() }
