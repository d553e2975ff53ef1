package linearizability

import (
	"fmt"
	"hash/maphash"
	"maps"
	"math/bits"
	"slices"
	"strings"
	"unsafe"

	"github.com/anishathalye/porcupine"
)

// phase is the part of an operation that a clusterStep is.
type phase uint8

const (
	whole phase = iota // of a read, a restart or a wipe
	// A write is two steps, since between them the replica may be sent a write that this one did not see.
	issuing
	acknowledging
	// converging comes before the final reads, and leaves every replica with the same writes.
	converging
)

type clusterStep struct {
	op      *Op
	phase   phase
	replica int
	session int // among the shard's, or noSession
	write   *write
	// matters are the writes whose delivery could change what the step does.
	// Any other can as well be delivered later.
	matters mask
	// unseen are the writes that some read proves an issuing write not to have seen.
	unseen mask
}

func (s clusterStep) source() *Op { return s.op }

func (s clusterStep) String() string {
	switch s.phase {
	case converging:
		return "the cluster has settled"
	case acknowledging:
		return "acknowledged: " + s.op.String()
	default:
		return s.op.String()
	}
}

// cluster is the model of one shard across all replicas. Before any step, a
// replica may be sent any issued write, together with all that the write saw. Before a step of
// a session, it must have been sent all that the session has seen.
type cluster struct {
	*index
	shard *shard
	// eager tries every delivery at every step. It is what the tests compare the lazy search with.
	eager bool
}

func (x *index) clusterSearches() (searches []search) {
	for _, s := range x.shards {
		searches = append(searches, cluster{index: x, shard: s}.search())
	}
	return searches
}

func (c cluster) search() search {
	var steps []porcupine.Operation
	step := func(op *Op, p phase) clusterStep {
		return clusterStep{op: op, phase: p, replica: slices.Index(c.replicas, op.Replica), session: c.shard.sessionOf(op)}
	}
	var restarts []*Op
	for _, op := range c.events {
		if c.shard.undergoes(op) {
			restarts = append(restarts, op)
			steps = append(steps, during(op, step(op, whole)))
		}
	}
	for _, w := range c.shard.writes {
		issue, acknowledge := step(w.Op, issuing), step(w.Op, acknowledging)
		issue.write, acknowledge.write = w, w
		issue.matters = c.writesWhere(w.couldUndo())
		if w.Kind == Put && !c.eager {
			issue.matters, issue.unseen = c.hindsight(w)
		}
		steps = append(steps, during(w.Op, issue))
		if !w.acknowledged() {
			continue
		}
		// The later the acknowledgement, the more histories are legal, so only the last moment is tried.
		// But if the replica restarted during the call, it must have acknowledged before that.
		last := during(w.Op, acknowledge)
		if !slices.ContainsFunc(restarts, func(r *Op) bool { return r.Replica == w.Replica && *w.Call <= *r.At && *r.At <= *w.Return }) {
			last.Call = last.Return
		}
		steps = append(steps, last)
	}
	for _, cell := range c.shard.cells {
		for _, op := range cell.reads {
			read := step(op, whole)
			read.matters = c.writesWhere(func(w *write) bool { return w.cell == cell })
			steps = append(steps, during(op, read))
		}
	}
	steps = append(steps, porcupine.Operation{Input: clusterStep{phase: converging}, Call: c.finalReadsAt, Return: c.finalReadsAt})
	return search{CheckCluster, c.shard, steps, c.model}
}

func (c cluster) writesWhere(chosen func(*write) bool) (m mask) {
	for _, w := range c.shard.writes {
		if c.eager || chosen(w) {
			m |= w.bit()
		}
	}
	return m
}

// hindsight narrows the guesses at what a put saw, using the reads that return its value. If no read
// does, what it saw does not matter: at every read the put is either invisible, or overwritten by a
// write that could have seen the same writes itself.
func (c cluster) hindsight(put *write) (matters, unseen mask) {
	writers := map[string]mask{}
	couldUndo := put.couldUndo()
	for _, w := range put.cell.writes {
		if couldUndo(w) {
			writers[*w.Value] |= w.bit()
		}
	}
	// A value that only one put wrote tells which write a read shows.
	named := func(value string) bool { return bits.OnesCount32(uint32(writers[value])) == 1 }
	undoable := c.writesWhere(couldUndo)
	for _, read := range put.cell.reads {
		if !slices.Contains(read.siblingsOf(put), *put.Value) {
			continue
		}
		matters = undoable
		for _, sibling := range read.siblingsOf(put) {
			if named(*put.Value) && named(sibling) {
				unseen |= writers[sibling]
			}
		}
	}
	return matters, unseen
}

// model keeps the worlds in a map, since porcupine's own NondeterministicModel takes quadratic time to drop duplicates.
func (c cluster) model(b *budget) porcupine.Model {
	seed := maphash.MakeSeed()
	return porcupine.Model{
		Init: func() any { return worlds{{}: {}} },
		Step: func(state, input, _ any) (bool, any) {
			next := worlds{}
			for w := range state.(worlds) {
				if !b.spend(int(unsafe.Sizeof(w))) {
					return false, nil
				}
				c.successors(w, input.(clusterStep), b, next)
			}
			return len(next) > 0, next
		},
		Equal: func(a, b any) bool { return maps.Equal(a.(worlds), b.(worlds)) },
		Hash: func(state any) (hash uint64) {
			for w := range state.(worlds) {
				hash += maphash.Comparable(seed, w)
			}
			return hash
		},
		DescribeOperation: func(input, _ any) string { return input.(clusterStep).String() },
		DescribeState:     func(state any) string { return c.describe(state.(worlds)) },
	}
}

// describe lists the values that each replica has in some world, before any further delivery.
func (c cluster) describe(state worlds) string {
	var lines []string
	for _, cell := range c.shard.cells {
		for i, replica := range c.replicas {
			values := map[string]bool{}
			for w := range state {
				values[cell.value(guessedView{w.at[i].visible, &w}).String()] = true
			}
			lines = append(lines, fmt.Sprintf("%s at %s is %s",
				quote(cell.first.Key), quote(replica), strings.Join(slices.Sorted(maps.Keys(values)), " or ")))
		}
	}
	return strings.Join(lines, "; ")
}
