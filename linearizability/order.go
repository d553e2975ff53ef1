package linearizability

// holding is what one shard of one replica has at some moment.
type holding struct {
	visible writeSet
	// owed has the writes that must be visible again before the replica serves. An install or a restart
	// may take writes away, but only while no client can see that.
	owed writeSet
}

// life is one shard of one replica, followed through the history.
type life struct {
	holding
	issued  writeSet // its own writes since it started; each sees the earlier ones
	durable writeSet // the writes that it acknowledges, and what they saw; a restart must keep these
	resets  []reset
}

// reset is an install, a restart or a wipe, and what that left.
type reset struct {
	op *Op
	holding
}

type place struct {
	replica string
	shard   *shard
}

// order is what follows from the events of an observed history.
type order struct {
	*index
	lives map[place]*life
	past  map[*write]writeSet // what each issued write saw
	own   map[*write]*Op      // its first apply at its own replica
	fault *Fault              // the first
}

// followOrder goes through the events once, and checks on the way that:
//
//   - a write is issued after its call, while its replica owes nothing;
//   - it is applied only once issued, never twice, and after all that it saw;
//   - what a snapshot or a start leaves is closed under "saw" too;
//   - it is applied at its own replica before it is acknowledged.
func followOrder(x *index) *order {
	o := &order{index: x, lives: map[place]*life{}, past: map[*write]writeSet{}, own: map[*write]*Op{}}
	for _, op := range x.events {
		switch op.Kind {
		case Issue:
			o.issue(op, x.write[op.ID])
		case Apply:
			o.apply(op, x.write[op.ID])
		default:
			o.reset(op)
		}
	}
	for _, s := range x.shards {
		for _, w := range s.writes {
			if w.acknowledged() && !o.appliedInTime(w) {
				o.blame(w.Op, s, "is acknowledged before that replica applies it")
			}
		}
	}
	return o
}

func (o *order) appliedInTime(w *write) bool {
	return w.acknowledged() && o.own[w] != nil && *o.own[w].At <= *w.Return
}

func (o *order) life(replica string, s *shard) *life {
	at := place{replica, s}
	if o.lives[at] == nil {
		o.lives[at] = &life{}
	}
	return o.lives[at]
}

func (o *order) blame(op *Op, s *shard, format string, args ...any) {
	if o.fault == nil {
		o.fault = newFault(CheckOrder, op, s, format, args...)
	}
}

func (o *order) issue(op *Op, w *write) {
	s := w.cell.shard
	l := o.life(op.Replica, s)
	if _, again := o.past[w]; again || *op.At < *w.Call {
		o.blame(op, s, "comes twice, or before the call of %s", w.cited())
		return
	}
	if lost := l.visible.lacks(l.owed, s); lost != nil {
		o.blame(op, s, "takes a write while that replica has lost %s", lost.cited())
	}
	o.past[w] = l.visible.union(l.issued)
	l.issued = l.issued.with(w)
	if w.acknowledged() {
		l.durable = l.durable.union(o.past[w]).with(w)
	}
}

func (o *order) apply(op *Op, w *write) {
	if op.Replica == w.Replica && o.own[w] == nil {
		o.own[w] = op
		if _, issued := o.past[w]; !issued {
			o.issue(op, w)
		}
	}
	l := o.life(op.Replica, w.cell.shard)
	if l.visible.has(w) {
		o.blame(op, w.cell.shard, "applies %s a second time", w.cited())
	}
	l.visible = l.visible.with(w)
	o.requirePast(op, w, l.visible)
}

func (o *order) requirePast(op *Op, w *write, visible writeSet) {
	past, issued := o.past[w]
	if !issued {
		o.blame(op, w.cell.shard, "shows %s before its own replica has issued it", w.cited())
	} else if missing := visible.lacks(past, w.cell.shard); missing != nil {
		o.blame(op, w.cell.shard, "shows %s without %s, which that had seen", w.cited(), missing.cited())
	}
}

func (o *order) reset(op *Op) {
	holds := map[*shard]writeSet{}
	for _, id := range op.Holds {
		w := o.write[id]
		holds[w.cell.shard] = holds[w.cell.shard].with(w)
	}
	for _, id := range op.Holds {
		w := o.write[id]
		o.requirePast(op, w, holds[w.cell.shard])
	}
	for _, s := range o.shards {
		if !s.undergoes(op) {
			continue
		}
		l := o.life(op.Replica, s)
		switch op.Kind {
		case Install:
			l.owed = l.owed.union(l.visible)
		case Restart:
			l.owed, l.issued = l.durable, writeSet{}
		default:
			l.owed, l.issued, l.durable = writeSet{}, writeSet{}, writeSet{}
		}
		l.visible = holds[s]
		l.resets = append(l.resets, reset{op, l.holding})
	}
}

// observedView shows the rule a set of writes, each with the past that the events gave it.
type observedView struct {
	writes writeSet
	past   map[*write]writeSet
}

func (v observedView) visible(w *write) bool          { return v.writes.has(w) }
func (v observedView) saw(later, earlier *write) bool { return v.past[later].has(earlier) }
