package replica

import (
	"fmt"

	"github.com/tidemark-project/tidemark/impl/convergence/frontier"
	"github.com/tidemark-project/tidemark/impl/convergence/oplog"
	"github.com/tidemark-project/tidemark/impl/internal/guard"
	"github.com/tidemark-project/tidemark/impl/platform/machine"
)

// Applied reports whether an operation has been folded here.
func (r *Replica) Applied(dot frontier.Dot) bool { return r.frontier.Contains(dot) }

// known reports whether an operation is applied, or at least in the tree.
func (r *Replica) known(dot frontier.Dot) bool { return r.InTree(dot) || r.Applied(dot) }

// InTree reports whether the history has an operation.
func (r *Replica) InTree(dot frontier.Dot) bool {
	_, found := r.index.Find(dot)
	return found
}

// record reads an operation of the tree.
func (r *Replica) record(key oplog.Key) (oplog.Record, error) {
	var raw [oplog.KeySize]byte
	body, found, err := r.tree.Get(key.AppendTo(raw[:0]))
	if err == nil && !found {
		err = fmt.Errorf("%w: operation %s is not in the tree", machine.ErrNotEnabled, key.Dot)
	}
	return oplog.Record{Key: key, Body: body}, err
}

// ready is the hold. It returns the operation if it may fold now, or nil. The
// next call overwrites it.
func (r *Replica) ready(key oplog.Key) (*oplog.Operation, error) {
	bounds := r.frontier.Bounds()
	if r.Applied(key.Dot) || r.on(guard.Hold) && key.Seq != bounds.Bound(key.Origin)+1 {
		return nil, nil
	}
	record, err := r.record(key)
	if err != nil {
		return nil, err
	}
	op := &r.offered
	if *op, err = record.Decode(); err != nil ||
		r.on(guard.ContextHold) && !bounds.CoversAll(op.After) ||
		r.on(guard.TableHold) && !r.tables[op.Cell.Table] {
		return nil, err
	}
	return op, nil
}

// Fold applies an operation of the tree. It is the only way into the cells.
func (r *Replica) Fold(key oplog.Key) error {
	op, err := r.ready(key)
	if err != nil {
		return err
	}
	if op == nil {
		return machine.ErrNotEnabled
	}
	if r.tables[op.Cell.Table] {
		if err := r.cells.Fold(&op.Update); err != nil {
			return err
		}
	}
	if r.on(guard.PrefixBound) {
		r.frontier.Add(op.Dot)
	} else {
		r.frontier = frontier.From(r.frontier.Bounds().Raise(op.Dot))
	}
	if op.Dot.Origin == r.origin {
		r.writer.Folded(&op.Update)
	} else {
		r.news[op.Dot.Origin] = true
	}
	r.upkeep.unsaved = true
	r.tracer.withKey("Fold", key)
	if r.env.Folded != nil {
		r.env.Folded(op)
	}
	return nil
}

// offer calls try with the operations that could be ready: an origin's next
// one, for as long as try takes it. It reports whether try took any.
func (r *Replica) offer(try func(oplog.Key) (bool, error)) (bool, error) {
	tookAny := false
	// Key order respects causality, so one pass usually clears a backlog.
	for _, head := range r.index.Heads(r.frontier.Bounds()) {
		for key := range r.index.After(frontier.Dot{Origin: head.Origin, Seq: head.Seq - 1}) {
			took, err := try(key)
			if err != nil {
				return tookAny, err
			}
			if tookAny = tookAny || took; !took && r.on(guard.Hold) {
				break
			}
		}
	}
	return tookAny, nil
}

// foldSome folds up to a slice of the operations that are ready.
func (r *Replica) foldSome() error {
	budget := r.config.OpsPerStep
	for {
		progress, err := r.offer(func(key oplog.Key) (bool, error) {
			if budget == 0 {
				return false, nil
			}
			took, err := r.foldMeetingTable(key)
			if took {
				budget--
			}
			return took, err
		})
		if err != nil || budget == 0 {
			return err
		}
		if held := r.index.CountBeyond(r.frontier.Bounds()); held == 0 || !progress {
			r.counters.Held += uint64(max(held-r.upkeep.held, 0))
			r.upkeep.held, r.upkeep.foldable = held, false
			return nil
		}
	}
}

// Resume opens the replica after a boot or an install. What it adopted is not
// in its log, so a checkpoint must hold that before a write may depend on it.
func (r *Replica) Resume() error {
	if r.Open() || !r.saved.frontier.CoversAll(*r.mark) {
		return machine.ErrNotEnabled
	}
	if err := r.requireNothingReady(); err != nil {
		return err
	}
	r.mark = nil
	r.tracer.step("Resume")
	return nil
}

// requireNothingReady returns machine.ErrNotEnabled if an operation of the tree could fold.
func (r *Replica) requireNothingReady() error {
	anyReady, err := r.offer(func(key oplog.Key) (bool, error) {
		op, err := r.ready(key)
		return op != nil, err
	})
	if err == nil && anyReady {
		return machine.ErrNotEnabled
	}
	return err
}
