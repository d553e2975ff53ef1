package linearizability

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
)

// index is a valid history, arranged for the checks.
type index struct {
	observed     bool
	replicas     []string
	cells        []*cell
	shards       []*shard
	cell         map[string]*cell  // by key
	write        map[string]*write // by id
	writes       int               // counts those without an id too
	events       []*Op             // those that happen at one moment, in order
	finalReadsAt int64             // when the first final read is called
}

// shard is a group of cells with causal order among them.
type shard struct {
	name     string // empty for a cell that is on its own
	cells    []*cell
	writes   []*write
	sessions []string // sorted
}

type cell struct {
	first  *Op // the first line that names it
	kind   *cellType
	shard  *shard
	writes []*write
	reads  []*Op
}

type write struct {
	*Op
	cell   *cell
	number int // among its shard's writes
}

// newIndex refuses a history that is malformed, or that would pass for want of evidence.
func newIndex(h History) (*index, error) {
	if len(h) > MaxLines {
		return nil, fmt.Errorf("a history has at most %d lines", MaxLines)
	}
	x := &index{observed: h.Observed(), cell: map[string]*cell{}, write: map[string]*write{}, finalReadsAt: math.MaxInt64}
	h, named, replicas := slices.Clone(h), map[string]*shard{}, map[string]bool{}
	for i := range h {
		op := &h[i]
		op.line = cmp.Or(op.line, i+1)
		if err := x.add(op, named); err != nil {
			return nil, fmt.Errorf("line %d: %w", op.line, err)
		}
		if !replicas[op.Replica] {
			replicas[op.Replica] = true
			x.replicas = append(x.replicas, op.Replica)
		}
	}
	if x.writes == 0 {
		return nil, errors.New("the history has no write, so there is nothing to check")
	}
	for i := range h {
		if err := x.relate(&h[i]); err != nil {
			return nil, fmt.Errorf("line %d: %w", h[i].line, err)
		}
	}
	slices.SortStableFunc(x.events, func(a, b *Op) int { return cmp.Compare(*a.At, *b.At) })
	return x, cmp.Or(x.requireFinalReads(), x.requireSmallIfBlackBox(), x.requireFewResets(named), x.indexSessions())
}

func (x *index) add(op *Op, named map[string]*shard) error {
	if err := op.validate(); err != nil {
		return err
	}
	if op.At != nil {
		x.events = append(x.events, op)
		return nil
	}
	c := x.cell[op.Key]
	if c == nil {
		if op.Shard == "" || named[op.Shard] == nil {
			named[op.Shard] = &shard{name: op.Shard}
			x.shards = append(x.shards, named[op.Shard])
		}
		c = &cell{first: op, kind: op.cellType(), shard: named[op.Shard]}
		x.cell[op.Key] = c
		x.cells = append(x.cells, c)
		c.shard.cells = append(c.shard.cells, c)
	}
	switch {
	case op.cellType() != c.kind:
		return fmt.Errorf("key %.80q is a %s here, and a %s on line %d", op.Key, op.cellType().name, c.kind.name, c.first.line)
	case op.Shard != c.first.Shard:
		return fmt.Errorf("key %.80q is in another shard on line %d", op.Key, c.first.line)
	case op.Kind != Read:
		return x.addWrite(op, c)
	case op.Final:
		x.finalReadsAt = min(x.finalReadsAt, *op.Call)
	}
	c.reads = append(c.reads, op)
	return nil
}

func (x *index) addWrite(op *Op, c *cell) error {
	switch {
	case x.writes == MaxWrites:
		return fmt.Errorf("a history has at most %d writes", MaxWrites)
	case x.observed && op.ID == "":
		return errors.New(`a write needs "id" in a history that has apply lines`)
	case op.ID != "" && x.write[op.ID] != nil:
		return fmt.Errorf("id %.80q is already taken on line %d", op.ID, x.write[op.ID].line)
	}
	w := &write{Op: op, cell: c, number: len(c.shard.writes)}
	c.writes = append(c.writes, w)
	c.shard.writes = append(c.shard.writes, w)
	x.writes++
	if op.ID != "" {
		x.write[op.ID] = w
	}
	return nil
}

// relate checks a line against the others.
func (x *index) relate(op *Op) error {
	if !x.observed && (op.Kind == Issue || op.Holds != nil) {
		return errors.New(`issue, install and "holds" belong in a history that has apply lines`)
	}
	if op.ID != "" && x.write[op.ID] == nil {
		return fmt.Errorf("no write has the id %.80q", op.ID)
	}
	if op.Kind == Issue && x.write[op.ID].Replica != op.Replica {
		return fmt.Errorf("write %.80q was made at another replica", op.ID)
	}
	for _, id := range op.Holds {
		if w := x.write[id]; w == nil {
			return fmt.Errorf("no write has the id %.80q", id)
		} else if !w.cell.shard.undergoes(op) {
			return fmt.Errorf("write %.80q is not in shard %.80q", id, op.Shard)
		}
	}
	if op.isWrite() || op.Kind == Restart || op.Kind == Wipe {
		if end := *cmp.Or(op.Return, op.Call, op.At); end >= x.finalReadsAt {
			return fmt.Errorf("%s must be over before the first final read, at %d", op.Kind, x.finalReadsAt)
		}
	}
	return nil
}

// undergoes reports whether an install, a restart or a wipe concerns the shard.
func (s *shard) undergoes(reset *Op) bool { return reset.Shard == "" || reset.Shard == s.name }

func (x *index) requireFinalReads() error {
	for _, c := range x.cells {
		read := map[string]bool{}
		for _, op := range c.reads {
			read[op.Replica] = read[op.Replica] || op.Final
		}
		for _, replica := range x.replicas {
			if !read[replica] {
				return fmt.Errorf(`replica %.80q has no read of key %.80q with "final":true; without one, a store that never replicates would pass`,
					replica, c.first.Key)
			}
		}
	}
	return nil
}

func (x *index) requireSmallIfBlackBox() error {
	if x.observed {
		return nil
	}
	if len(x.replicas) > MaxBlackBoxReplicas {
		return fmt.Errorf("a history without apply lines has at most %d replicas, and this has %d", MaxBlackBoxReplicas, len(x.replicas))
	}
	for _, s := range x.shards {
		if len(s.writes) > MaxBlackBoxWrites {
			return fmt.Errorf("line %d: a history without apply lines has at most %d writes to one shard; use more keys, or record deliveries",
				s.writes[MaxBlackBoxWrites].line, MaxBlackBoxWrites)
		}
	}
	return nil
}

func (x *index) requireFewResets(named map[string]*shard) error {
	concerned := 0
	for _, op := range x.events {
		switch {
		case op.Kind == Issue || op.Kind == Apply:
		case op.Shard == "":
			concerned += len(x.cells)
		case named[op.Shard] != nil:
			concerned += len(named[op.Shard].cells)
		}
		if concerned > MaxKeyResets {
			return fmt.Errorf("line %d: restarts, wipes and installs may concern at most %d keys, counted once for each; split the history by shard",
				op.line, MaxKeyResets)
		}
	}
	return nil
}

// overlaps counts the writes that were called while an operation on the same
// key was under way at the same replica, and the reads called during such a write.
func (x *index) overlaps() (count int) {
	extend := func(until map[string]int64, op *Op) {
		if end, used := until[op.Replica]; !used || end < *op.Return {
			until[op.Replica] = *op.Return
		}
	}
	for _, c := range x.cells {
		ops := slices.Clone(c.reads)
		for _, w := range c.writes {
			if w.acknowledged() {
				ops = append(ops, w.Op)
			}
		}
		slices.SortFunc(ops, func(a, b *Op) int { return cmp.Compare(*a.Call, *b.Call) })
		busy, writing := map[string]int64{}, map[string]int64{} // until when
		for _, op := range ops {
			rivals := writing
			if op.isWrite() {
				rivals = busy
			}
			if until, used := rivals[op.Replica]; used && until > *op.Call {
				count++
			}
			extend(busy, op)
			if op.isWrite() {
				extend(writing, op)
			}
		}
	}
	return count
}
