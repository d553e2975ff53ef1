package scheduler

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/tidwall/btree"

	"github.com/tidemark-project/tidemark/impl/convergence/frontier"
)

// ErrTooFewMembers refuses a wait for more copies than the members can hold.
var ErrTooFewMembers = errors.New("too few members")

// Quorum says who must have an operation for a wait to end. A positive one is a number of members,
// this node included, that must have it durably (rule M9).
type Quorum int

// The quorums that are not a number of copies.
const (
	AppliedHere Quorum = 0  // this node has applied it
	AllOthers   Quorum = -1 // every other member has it in a checkpoint; with clustering on, there must be one
)

// Wait is one caller's wait for an operation. It comes back in Effects.Ended.
type Wait struct {
	// Err says, once the wait has ended, why the quorum cannot be reached. It is nil if it has been.
	Err error

	queue  *waitQueue // nil once it has ended
	seq    uint64     // of the operation
	number uint64     // orders the waits for one operation
}

// waitQueue has the waits of one shard for one origin and one quorum. An origin's operations reach
// a quorum in order, so a step looks only at the first wait, however many there are.
type waitQueue struct {
	origin frontier.Origin
	quorum Quorum
	waits  *btree.BTreeG[*Wait] // by sequence number
	// prompted has, by member, the sequence number of the last Prompt on the present connection.
	prompted map[string]uint64
}

func (q *waitQueue) dot(seq uint64) frontier.Dot { return frontier.Dot{Origin: q.origin, Seq: seq} }

func waitsBefore(a, b *Wait) bool {
	return cmp.Or(cmp.Compare(a.seq, b.seq), cmp.Compare(a.number, b.number)) < 0
}

// Await starts a wait for an operation to reach a quorum. It returns nil if there is nothing to wait
// for: the quorum has it, or else the error says why it cannot.
func (sc *Scheduler) Await(op Receipt, quorum Quorum) (*Wait, error) {
	s := sc.shard(op.Shard)
	if s == nil {
		return nil, fmt.Errorf("this node has no shard %s", op.Shard)
	}
	if err := sc.checkQuorum(s.memory == nil, quorum); err != nil || sc.reached(s, op.Dot, quorum) {
		return nil, err
	}
	sc.waitsBegun++
	w := &Wait{queue: sc.queueFor(s, op.Dot.Origin, quorum), seq: op.Dot.Seq, number: sc.waitsBegun}
	w.queue.waits.Set(w)
	sc.wake(s)
	return w, nil
}

// Cancel gives up a wait, unless it has ended.
func (w *Wait) Cancel() {
	if w.queue != nil {
		w.queue.waits.Delete(w)
		w.queue = nil
	}
}

func (sc *Scheduler) queueFor(s *shard, origin frontier.Origin, quorum Quorum) *waitQueue {
	for _, q := range s.waitQueues {
		if q.origin == origin && q.quorum == quorum {
			return q
		}
	}
	if quorum == AppliedHere { // any member may have it
		for _, name := range sc.roster.peers() {
			sc.link(name).schedule(s)
		}
	}
	waits := btree.NewBTreeGOptions(waitsBefore, btree.Options{NoLocks: true})
	q := &waitQueue{origin: origin, quorum: quorum, waits: waits, prompted: map[string]uint64{}}
	s.waitQueues = append(s.waitQueues, q)
	return q
}

// CheckCopies returns ErrRemoved or ErrTooFewMembers if a write to the main database, or to the
// registry, cannot have that many copies.
func (sc *Scheduler) CheckCopies(registry bool, copies int) error {
	return sc.checkQuorum(sc.storage.durable && !registry, Quorum(copies))
}

func (sc *Scheduler) checkQuorum(onDisk bool, quorum Quorum) error {
	if quorum == AppliedHere {
		return nil
	}
	if err := sc.Removed(); err != nil || quorum == AllOthers {
		return err
	}
	members, holders := 1+len(sc.roster.peers()), 1
	for _, name := range sc.roster.peers() {
		if !onDisk || !sc.link(name).inMemory { // a copy in memory is no copy of what is on a disk here
			holders++
		}
	}
	switch {
	case int(quorum) > members:
		return fmt.Errorf("%w: %d copies were asked for, and the members, this one included, number %d", ErrTooFewMembers, quorum, members)
	case int(quorum) > holders:
		return fmt.Errorf("%w: %d copies were asked for, and the members with a disk number %d", ErrTooFewMembers, quorum, holders)
	}
	return nil
}

func (sc *Scheduler) reached(s *shard, dot frontier.Dot, quorum Quorum) bool {
	switch quorum {
	case AppliedHere:
		return s.Applied(dot)
	case AllOthers:
		return sc.HasMembers() && s.Confirmed(dot)
	}
	others := 0
	for _, name := range sc.roster.peers() {
		if s.ConfirmedBy(name, dot) && (s.memory != nil || sc.link(name).hasDisk) {
			others++
		}
	}
	return 1+others >= int(quorum) && s.HasDurably(dot)
}

// reviewWaits ends those of a shard's waits that are over, and prompts the members for the rest.
func (sc *Scheduler) reviewWaits(s *shard) {
	s.waitQueues = slices.DeleteFunc(s.waitQueues, func(q *waitQueue) (empty bool) {
		err := sc.checkQuorum(s.memory == nil, q.quorum)
		for first, found := q.waits.Min(); found; first, found = q.waits.Min() {
			if err == nil && !sc.reached(s, q.dot(first.seq), q.quorum) {
				sc.prompt(s, q)
				return false
			}
			first.Cancel()
			first.Err = err
			sc.effects.Ended = append(sc.effects.Ended, first)
		}
		return true
	})
}
