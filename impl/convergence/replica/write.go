package replica

import (
	"encoding/binary"
	"maps"
	"slices"

	"github.com/tidemark-project/tidemark/impl/convergence/cell"
	"github.com/tidemark-project/tidemark/impl/convergence/frontier"
	"github.com/tidemark-project/tidemark/impl/convergence/oplog"
	"github.com/tidemark-project/tidemark/impl/platform/machine"
)

// batch is a part of the log that has been issued and is not yet durable.
type batch struct {
	ops   []oplog.Record
	local bool
}

// Write turns a change into an operation and queues it for the log. The write
// is acknowledged once Applied reports its dot. The errors of package cell
// that refuse a change leave the replica as it was.
func (r *Replica) Write(change *cell.Change) (frontier.Dot, error) {
	if !r.Serves() || !r.tables[change.Cell.Table] {
		return frontier.Dot{}, machine.ErrNotEnabled
	}
	if err := change.Validate(); err != nil {
		return frontier.Dot{}, err
	}
	dot := frontier.Dot{Origin: r.origin, Seq: r.seq + 1}
	for dot.Origin == (frontier.Origin{}) {
		binary.BigEndian.PutUint64(dot.Origin[:8], r.env.Random())
		binary.BigEndian.PutUint64(dot.Origin[8:], r.env.Random())
	}
	op := oplog.Operation{Time: r.clock.Next(r.env.Now.Wall), After: r.predecessors()}
	var err error
	if op.Update, err = r.writer.Prepare(r.cells.Reader, change, dot, r.env.Now.Wall); err != nil {
		return frontier.Dot{}, err
	}
	r.origin, r.seq = dot.Origin, dot.Seq
	r.clock.Observe(op.Time)
	clear(r.news)
	record := op.Encode()
	r.issue(batch{[]oplog.Record{record}, true})
	r.tracer.withOp("Write", record)
	return dot, nil
}

func (r *Replica) predecessors() frontier.Vector {
	if len(r.news) == 0 {
		return nil
	}
	var after frontier.Vector
	for _, origin := range slices.SortedFunc(maps.Keys(r.news), frontier.Origin.Compare) {
		after = after.Raise(frontier.Dot{Origin: origin, Seq: r.frontier.Bounds().Bound(origin)})
	}
	return after
}

// forgetWhatWasTold makes the next write name the whole frontier.
func (r *Replica) forgetWhatWasTold() {
	r.news = map[frontier.Origin]bool{}
	for _, dot := range r.frontier.Bounds() {
		if dot.Origin != r.origin {
			r.news[dot.Origin] = true
		}
	}
}

func (r *Replica) issue(b batch) {
	r.queue = append(r.queue, b)
	r.effects.Batches = append(r.effects.Batches, b.ops)
}

// Persist says that the n oldest batches are durable. The writes among them,
// which it returns, enter the tree: only now may they be seen or sent.
func (r *Replica) Persist(n int) ([]oplog.Record, error) {
	if n < 1 || n > len(r.queue) {
		return nil, machine.ErrNotEnabled
	}
	var own []oplog.Record
	for _, b := range r.queue[:n] {
		if b.local && own == nil {
			own = slices.Clip(b.ops) // usually the only one
		} else if b.local {
			own = append(own, b.ops...)
		}
	}
	r.queue = slices.Delete(r.queue, 0, n)
	for _, record := range own {
		if _, err := r.insert(record); err != nil {
			return nil, err
		}
	}
	r.tracer.withCount("Persist", n)
	return own, nil
}

// insert puts an operation in the tree, and reports whether it is new there.
func (r *Replica) insert(record oplog.Record) (bool, error) {
	var key [oplog.KeySize]byte
	added, err := r.tree.Insert(record.Key.AppendTo(key[:0]), record.Body)
	if added {
		r.index.Add(record.Key)
		r.clock.Observe(record.Key.Time)
		r.retained.bytes += historyCost(record)
		r.upkeep.unsaved, r.upkeep.foldable = true, true
	}
	return added, err
}
