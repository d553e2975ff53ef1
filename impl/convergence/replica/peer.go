package replica

import (
	"slices"
	"strings"
	"time"

	"github.com/tidemark-project/tidemark/impl/convergence/frontier"
	"github.com/tidemark-project/tidemark/impl/convergence/internal/guard"
	"github.com/tidemark-project/tidemark/impl/convergence/wire"
	"github.com/tidemark-project/tidemark/impl/mst"
	"github.com/tidemark-project/tidemark/impl/platform/machine"
)

// peer is what a replica keeps about one other member.
type peer struct {
	name string

	// The protocol's state, as in NewPeer of Shard.tla.

	// witness is the durable frontier that the member last reported. It falls if the
	// member comes back with less. It is replaced whole, so checkpoints may share it.
	witness frontier.Bounds
	// round is this replica's pull from the member.
	round round
	// pin keeps the pages pulled under the member's root from the sweep. It outlives a
	// round that is abandoned, so that the next need not fetch them again.
	pin lease
	// strikes counts complete rounds in a row that left a gap. It is 0 or 1, since the second sets owed.
	strikes int
	// refusals counts the member's reports in a row of a damaged tree, and stays below refusalsToOwe.
	refusals int
	// owed says that this replica needs the member's snapshot: a state transfer is
	// scheduled and not yet done. Checkpoints keep it.
	owed bool

	// The rest is used only by the policy and the status.

	heardAt      time.Duration // when witness last came
	struckAt     time.Duration // when the last strike or refusal came
	served       lease         // keeps the pages of the root last reported to the member, so that a sweep cannot take them during its pull
	unguided     int           // rounds left in which to ask for no guided pull; see unguidedRounds
	skippedPulls int           // rounds in a row that ended without a page pull
	waitingAsk   *wire.Ask     // its Ask, kept until this replica is open
	waitingFetch bool          // it has asked for a snapshot, which has not been begun
	upload       *upload       // the spooled snapshot that it is reading
	gapVerdicts  uint64        // how many rounds with it have left a gap
	differs      bool          // it had other cells when the two were last at one frontier
}

// lease keeps a root's pages from the sweep for a while.
type lease struct {
	root  mst.Hash
	until time.Duration
}

func (r *Replica) lease(root mst.Hash) lease { return lease{root, r.now() + r.config.PinTTL} }

// isSilent reports whether a member has sent no evidence for as long as a round may take.
func (r *Replica) isSilent(p *peer) bool { return r.now() > p.heardAt+r.config.RoundTimeout }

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

// Join makes a node a member (rule M1), and so a witness whose confirmation truncation
// waits for.
func (r *Replica) Join(name string) error {
	i, isMember := r.findPeer(name)
	isSelf := name == r.env.Name
	if isMember || isSelf {
		return machine.ErrNotEnabled
	}
	r.peers = slices.Insert(r.peers, i, &peer{name: name})
	r.tracer.withName("Join", name)
	return nil
}

// Leave forgets a member (rule M2). Nothing else stops a silent one from holding
// compaction back.
func (r *Replica) Leave(name string) error {
	i, isMember := r.findPeer(name)
	if !isMember {
		return machine.ErrNotEnabled
	}
	r.dropUpload(r.peers[i])
	r.peers = slices.Delete(r.peers, i, i+1)
	r.dirty.unsaved = true
	r.tracer.withName("Leave", name)
	return nil
}

// reported returns the frontier that this replica gives its peers as evidence: the
// durable one (rule W3). With a guard off it claims more.
func (r *Replica) reported() frontier.Bounds {
	evidence := r.saved.frontier
	if !r.on(guard.DurableWitness) {
		evidence = r.frontier.Bounds().Clone()
	}
	if !r.on(guard.Drain) {
		evidence = evidence.Clone().Raise(frontier.Dot{Origin: r.origin, Seq: r.seq})
	}
	return evidence
}

// witness records a member's evidence (rule W4). It replaces the old record, so a
// member that comes back with less data blocks compaction again.
func (r *Replica) witness(p *peer, evidence frontier.Bounds) {
	evidence = r.archive.Rebase(evidence)
	r.dirty.unsaved = r.dirty.unsaved || !p.witness.Equal(evidence)
	p.witness, p.heardAt = evidence, r.now()
}

// confirmedBy reports whether each of the witnesses has an operation in a checkpoint.
func confirmedBy(witnesses []*peer, dot frontier.Dot) bool {
	return !slices.ContainsFunc(witnesses, func(p *peer) bool { return !p.witness.Covers(dot) })
}

// Confirmed reports whether every other member has an operation in a checkpoint.
func (r *Replica) Confirmed(dot frontier.Dot) bool { return confirmedBy(r.peers, dot) }

func (r *Replica) peersExcept(names ...string) []*peer {
	return slices.DeleteFunc(slices.Clone(r.peers), func(p *peer) bool { return slices.Contains(names, p.name) })
}

// foldedElsewhere reports whether any other member has an operation in a checkpoint.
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
