package linearizability

// disagreement finds two final reads of a key that differ, in the last writer of a register or a field too.
func (x *index) disagreement() *Fault {
	for _, c := range x.cells {
		var first *Op
		for _, op := range c.reads {
			switch {
			case !op.Final:
			case first == nil:
				first = op
			case !op.result().equal(first.result()):
				return newFault(CheckConvergence, op, c.shard, "differs from %s", first.cited())
			case !op.sameLastWriters(first):
				return newFault(CheckConvergence, op, c.shard, "has another last writer than %s", first.cited())
			}
		}
	}
	return nil
}

// shortfall finds a replica that ends without a write that another replica has or owes, even if no
// value shows that. It also finds one whose final read is not the value of all those writes.
func (o *order) shortfall() *Fault {
	ending := func(replica string, s *shard) writeSet {
		l := o.life(replica, s)
		return l.visible.union(l.owed)
	}
	for _, s := range o.shards {
		var all writeSet
		for _, replica := range o.replicas {
			all = all.union(ending(replica, s))
		}
		for _, replica := range o.replicas {
			if w := ending(replica, s).lacks(all, s); w != nil {
				return newFault(CheckConvergence, w.Op, s, "is missing from %s in the end", quote(replica))
			}
		}
		for _, c := range s.cells {
			want := c.value(observedView{all, o.past})
			for _, op := range c.reads {
				if op.Final && !op.result().equal(want) {
					return newFault(CheckConvergence, op, s, "should be %s", want)
				}
			}
		}
	}
	return nil
}
