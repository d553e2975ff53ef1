package replica

import (
	"slices"
	"strings"
	"time"

	"github.com/tidemark-project/tidemark/impl/convergence/frontier"
	"github.com/tidemark-project/tidemark/impl/convergence/wire"
	"github.com/tidemark-project/tidemark/impl/internal/guard"
	"github.com/tidemark-project/tidemark/impl/mst"
	"github.com/tidemark-project/tidemark/impl/platform/machine"
)

// peer is what a replica keeps about one member.
type peer struct {
	name     string
	witness  frontier.Vector // never changed in place
	round    round
	pin      lease // on the root being pulled from it
	strikes  int
	refusals int
	owed     bool

	heardAt   time.Duration
	struckAt  time.Duration // of the last strike or refusal
	served    lease         // on the root last reported to it, so that a sweep cannot starve its pull
	unguided  int           // rounds to go without a guided pull, which brought only what is held here already
	shortcuts int           // rounds in a row that ended without a page pull
	asking    *wire.Ask     // its question, until this replica is open
	fetching  bool          // its request for a snapshot is waiting
	upload    *upload       // the spooled snapshot that it is reading
	verdicts  uint64
	differs   bool // its contents did, when the two were last at one frontier
}

// lease keeps a root's pages from the sweep for a while.
type lease struct {
	root  mst.Hash
	until time.Duration
}

func (r *Replica) lease(root mst.Hash) lease { return lease{root, r.now() + r.config.PinTTL} }

func (r *Replica) findPeer(name string) (int, bool) {
	return slices.BinarySearchFunc(r.peers, name, func(p *peer, name string) int { return strings.Compare(p.name, name) })
}

// peer returns the member with this name, or nil.
func (r *Replica) peer(name string) *peer {
	if i, found := r.findPeer(name); found {
		return r.peers[i]
	}
	return nil
}

// Join makes a node a member, and so a witness.
func (r *Replica) Join(name string) error {
	i, found := r.findPeer(name)
	if found || name == r.env.Name {
		return machine.ErrNotEnabled
	}
	r.peers = slices.Insert(r.peers, i, &peer{name: name})
	r.tracer.withName("Join", name)
	return nil
}

// Leave forgets a member. Nothing else stops one from holding compaction back.
func (r *Replica) Leave(name string) error {
	i, found := r.findPeer(name)
	if !found {
		return machine.ErrNotEnabled
	}
	r.dropUpload(r.peers[i])
	r.peers = slices.Delete(r.peers, i, i+1)
	r.upkeep.unsaved = true
	r.tracer.withName("Leave", name)
	return nil
}

// reported returns the frontier that this replica gives its peers as evidence.
func (r *Replica) reported() frontier.Vector {
	evidence := r.saved.frontier
	if !r.on(guard.DurableWitness) {
		evidence = slices.Clone(r.frontier.Bounds())
	}
	if !r.on(guard.Drain) {
		evidence = slices.Clone(evidence).Raise(frontier.Dot{Origin: r.origin, Seq: r.seq})
	}
	return evidence
}

// witness replaces a member's record, so one that comes back with less lowers it.
func (r *Replica) witness(p *peer, evidence frontier.Vector) {
	r.upkeep.unsaved = r.upkeep.unsaved || !slices.Equal(p.witness, evidence)
	p.witness, p.heardAt = evidence, r.now()
}

func confirmedBy(witnesses []*peer, dot frontier.Dot) bool {
	return !slices.ContainsFunc(witnesses, func(p *peer) bool { return !p.witness.Covers(dot) })
}

// Confirmed reports whether every other member has an operation in a checkpoint.
func (r *Replica) Confirmed(dot frontier.Dot) bool { return confirmedBy(r.peers, dot) }

func (r *Replica) peersExcept(names ...string) []*peer {
	return slices.DeleteFunc(slices.Clone(r.peers), func(p *peer) bool { return slices.Contains(names, p.name) })
}

func (r *Replica) foldedElsewhere(dot frontier.Dot) bool {
	return slices.ContainsFunc(r.peers, func(p *peer) bool { return p.witness.Covers(dot) })
}

// Members lists the other members, sorted.
func (r *Replica) Members() []string {
	names := make([]string, len(r.peers))
	for i, p := range r.peers {
		names[i] = p.name
	}
	return names
}
