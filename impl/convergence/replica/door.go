package replica

import (
	"fmt"
	"slices"

	"github.com/tidemark-project/tidemark/impl/convergence/oplog"
	"github.com/tidemark-project/tidemark/impl/convergence/wire"
	"github.com/tidemark-project/tidemark/impl/internal/guard"
	"github.com/tidemark-project/tidemark/impl/platform/machine"
)

func (r *Replica) belowWatermark(key oplog.Key) bool { return key.Compare(r.watermark) <= 0 }

// admit is the door. An operation at or below the watermark may be new here,
// so only redundant says what to drop. It returns how many were new.
func (r *Replica) admit(ops []oplog.Record, redundant func(oplog.Key) bool) (int, error) {
	var unapplied []oplog.Record
	for _, record := range ops {
		below := r.belowWatermark(record.Key)
		if redundant(record.Key) || below && !r.on(guard.Door) {
			continue
		}
		added, err := r.insert(record)
		if err != nil {
			return 0, err
		}
		if added && !r.Applied(record.Key.Dot) {
			unapplied = append(unapplied, record)
			if below {
				r.counters.Doored++
			}
		}
	}
	if len(unapplied) > 0 {
		r.issue(batch{ops: unapplied})
	}
	return len(unapplied), nil
}

// admitPulled keeps all of a peer's tree that compaction could not remove again at once.
func (r *Replica) admitPulled(ops []oplog.Record) error {
	_, err := r.admit(ops, func(key oplog.Key) bool {
		return r.belowWatermark(key) && r.Applied(key.Dot) && r.spent(key.Dot) && r.Confirmed(key.Dot)
	})
	return err
}

// validate keeps an operation that could never fold out of the tree.
func validate(ops []oplog.Record) error {
	for _, record := range ops {
		if _, err := record.Decode(); err != nil {
			return fmt.Errorf("%w: %w", machine.ErrNotEnabled, err)
		}
	}
	return nil
}

// Push sends operations of the tree to members that did not ask for them.
func (r *Replica) Push(members []string, ops []oplog.Record) error {
	if len(ops) == 0 || len(members) == 0 || !r.inTree(ops) ||
		slices.ContainsFunc(members, func(name string) bool { return r.peer(name) == nil }) {
		return machine.ErrNotEnabled
	}
	for _, name := range members {
		r.send(r.peer(name), wire.Push{Ops: ops})
	}
	r.tracer.push(members, ops)
	return nil
}

func (r *Replica) inTree(ops []oplog.Record) bool {
	return !slices.ContainsFunc(ops, func(record oplog.Record) bool {
		_, found := r.index.Find(record.Key.Dot)
		return !found
	})
}

// ReceivePush admits a live or guided push. An applied operation is a duplicate.
func (r *Replica) ReceivePush(from string, m wire.Push) error {
	p := r.peer(from)
	if p == nil {
		return machine.ErrNotEnabled
	}
	if err := validate(m.Ops); err != nil {
		return err
	}
	gained, err := r.admit(m.Ops, func(key oplog.Key) bool { return r.Applied(key.Dot) })
	if err != nil {
		return err
	}
	if m.Guided && gained > 0 && p.round.stage == asked {
		p.round.gained = true
	}
	if m.Guided && gained == 0 && r.upkeep.held > 0 {
		p.unguided = unguidedRounds
	}
	r.tracer.receive("ReceivePush", from, m)
	return nil
}
