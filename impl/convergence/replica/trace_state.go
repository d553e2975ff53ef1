package replica

import (
	"bytes"
	"maps"
	"slices"

	"github.com/tidemark-project/tidemark/impl/convergence/cell"
	"github.com/tidemark-project/tidemark/impl/convergence/frontier"
	"github.com/tidemark-project/tidemark/impl/convergence/hlc"
	"github.com/tidemark-project/tidemark/impl/convergence/oplog"
	"github.com/tidemark-project/tidemark/impl/mst"
	"github.com/tidemark-project/tidemark/impl/trace"
)

// seenState is the replica's state as of the last line of the trace. With the
// zero value, the next line lists everything.
type seenState struct {
	standalone, retains, saving seen[bool]

	tables, owed    seen[[]string]
	origin          seen[frontier.Origin]
	seq             seen[uint64]
	clock           seen[hlc.Timestamp]
	news            seen[[]frontier.Origin]
	queue           seen[[]batch]
	pending         seen[[]frontier.Dot]
	durable         seen[frontier.Vector]
	watermark       seen[oplog.Key]
	pages           seen[[]mst.Hash]
	serving         seen[*upload]
	mark, damage    seen[*frontier.Vector]
	lost            seen[*frontier.Vector]
	frontier        seen[frontier.Vector]
	peers           map[string]*seenPeer
	tree            *mst.Tree
	cells           *cell.Store
	gained, dropped []trace.Value // entries, since the last line
}

type seenPeer struct {
	witness, frontier seen[frontier.Vector]
	stage             seen[stage]
	root, pin         seen[mst.Hash]
	want              seen[[]mst.Hash]
	got               seen[[]mst.Pulled]
	strikes, refusals seen[int]
}

type seen[T any] struct {
	value T
	known bool
}

// note logs the field at path if it is not what it was.
func note[T comparable](t *tracer, was *seen[T], is T, spell func(T) trace.Value, path ...string) {
	if !was.known || was.value != is {
		*was = seen[T]{is, true}
		t.change(trace.Change{To: spell(is)}, path...)
	}
}

func noteList[L ~[]T, T any](t *tracer, was *seen[L], is L, same func(a, b T) bool, spell func(L) trace.Value, path ...string) {
	if !was.known || !slices.EqualFunc(was.value, is, same) {
		*was = seen[L]{slices.Clone(is), true}
		t.change(trace.Change{To: spell(is)}, path...)
	}
}

func equal[T comparable](a, b T) bool { return a == b }

// change logs a change at path within the replica's record, and then at c.At.
func (t *tracer) change(c trace.Change, path ...string) {
	at := append(make([]trace.Value, 0, 2+len(path)+len(c.At)), trace.Str("replica"), trace.Str(t.r.env.Name))
	for _, name := range path {
		at = append(at, trace.Str(name))
	}
	c.At = append(at, c.At...)
	t.next.Change = append(t.next.Change, c)
}

func (t *tracer) noteChanges() {
	r, s := t.r, &t.seen
	var owed []string
	for _, p := range r.peers {
		if p.owed {
			owed = append(owed, p.name)
		}
	}
	pulled := slices.SortedFunc(maps.Keys(r.pulled), func(a, b mst.Hash) int { return bytes.Compare(a[:], b[:]) })
	news := slices.SortedFunc(maps.Keys(r.news), frontier.Origin.Compare)

	noteList(t, &s.tables, slices.Sorted(maps.Keys(r.tables)), equal, names, "tables")
	note(t, &s.standalone, r.config.Standalone, trace.Bool, "standalone")
	note(t, &s.retains, r.config.Retention.enabled(), trace.Bool, "retains")
	t.notePeers()
	note(t, &s.origin, r.origin, origin, "origin")
	note(t, &s.seq, r.seq, trace.Int, "seq")
	note(t, &s.clock, r.clock.Last(), timestamp, "clock")
	noteList(t, &s.news, news, equal, func(o []frontier.Origin) trace.Value { return trace.Set(trace.Map(o, origin)...) }, "news")
	noteList(t, &s.queue, r.queue, func(a, b batch) bool { return &a.ops[0] == &b.ops[0] }, t.queue, "queue")
	t.noteTree()
	t.noteFrontier()
	noteList(t, &s.pending, r.frontier.Pending(), equal, dots, "pending")
	t.noteCells()
	noteList(t, &s.durable, r.saved.frontier, equal, t.vector, "durable")
	note(t, &s.saving, r.saving != nil, trace.Bool, "saving")
	note(t, &s.watermark, r.watermark, point, "watermark")
	noteList(t, &s.pages, pulled, equal, pages, "pages")
	noteList(t, &s.owed, owed, equal, names, "owed")
	note(t, &s.serving, r.serving, serving, "serving")
	note(t, &s.mark, r.mark, t.optionalVector, "mark")
	note(t, &s.damage, r.damage, t.optionalVector, "damage")
	note(t, &s.lost, r.lost, t.optionalVector, "lost")
}

func (t *tracer) queue(batches []batch) trace.Value {
	return trace.Seq(trace.Map(batches, func(b batch) trace.Value {
		return trace.Record(trace.F("ops", t.ops(b.ops)), trace.F("local", trace.Bool(b.local)))
	})...)
}

func serving(u *upload) trace.Value {
	if u == nil {
		return trace.Set()
	}
	return trace.Set(trace.Record(append(u.head.fields(), trace.F("to", trace.Str(u.to)))...))
}

func (s stage) value() trace.Value {
	return trace.Str([...]string{"idle", "asked", "pulling", "capped", "settling"}[s])
}

func gotPages(got []mst.Pulled) trace.Value {
	return trace.Set(trace.Map(got, func(g mst.Pulled) trace.Value { return page(g.Hash) })...)
}

func (t *tracer) notePeers() {
	if t.seen.peers == nil {
		t.seen.peers = map[string]*seenPeer{}
		t.change(trace.Change{To: trace.Fn()}, "peer")
	}
	for _, p := range t.r.peers {
		s := t.seen.peers[p.name]
		if s == nil {
			s = &seenPeer{}
			t.seen.peers[p.name] = s
			t.change(trace.Change{To: trace.Record(trace.F("round", trace.Fn()))}, "peer", p.name)
		}
		noteList(t, &s.witness, p.witness, equal, t.vector, "peer", p.name, "witness")
		note(t, &s.stage, p.round.stage, stage.value, "peer", p.name, "round", "stage")
		noteList(t, &s.frontier, p.round.frontier, equal, t.vector, "peer", p.name, "round", "frontier")
		note(t, &s.root, p.round.root, page, "peer", p.name, "round", "root")
		noteList(t, &s.want, p.round.Want, equal, pages, "peer", p.name, "round", "want")
		noteList(t, &s.got, p.round.Got, func(a, b mst.Pulled) bool { return a.Hash == b.Hash }, gotPages, "peer", p.name, "round", "got")
		note(t, &s.pin, p.pin.root, page, "peer", p.name, "pin")
		note(t, &s.strikes, p.strikes, trace.Int, "peer", p.name, "strikes")
		note(t, &s.refusals, p.refusals, trace.Int, "peer", p.name, "refusals")
	}
	if len(t.seen.peers) > len(t.r.peers) {
		for _, name := range slices.Sorted(maps.Keys(t.seen.peers)) {
			if t.r.peer(name) == nil {
				delete(t.seen.peers, name)
				t.change(trace.Change{Drop: true}, "peer", name)
			}
		}
	}
}

func (t *tracer) noteFrontier() {
	was, is := &t.seen.frontier, t.r.frontier.Bounds()
	if was.known && len(was.value) == len(is) && is.CoversAll(was.value) {
		for i, dot := range is {
			if was.value[i] != dot {
				was.value[i] = dot
				t.change(trace.Change{At: []trace.Value{origin(dot.Origin)}, To: trace.Int(dot.Seq)}, "frontier")
			}
		}
	}
	noteList(t, was, is, equal, t.vector, "frontier")
}

func (t *tracer) noteTree() {
	was, is := t.seen.tree, t.r.tree
	switch {
	case was == nil:
		t.change(trace.Change{To: t.tree(is)}, "tree")
	case was.Root() == is.Root():
		return
	default:
		var c trace.Change
		t.check(mst.Diff(was, is, func(d mst.Change) bool {
			record, err := oplog.FromEntry(d.Key, d.A)
			if t.check(err); d.InA {
				c.Remove = append(c.Remove, t.op(record))
			}
			if record.Body = d.B; d.InB {
				c.Add = append(c.Add, t.op(record))
			}
			return true
		}))
		t.change(c, "tree")
	}
	t.seen.tree = is.Clone()
}

func (t *tracer) noteCells() {
	s := &t.seen
	switch {
	case s.cells != t.r.cells:
		s.cells = t.r.cells
		s.cells.Changed = func(before, after cell.Element) {
			s.dropped = append(s.dropped, entries(without(before, after))...)
			s.gained = append(s.gained, entries(without(after, before))...)
		}
		t.change(trace.Change{To: t.cells(s.cells.Reader)}, "cells")
	case len(s.gained)+len(s.dropped) > 0:
		t.change(trace.Change{Add: s.gained, Remove: s.dropped}, "cells")
	}
	s.gained, s.dropped = nil, nil
}

func without(e, other cell.Element) cell.Element {
	e.Entries = slices.DeleteFunc(slices.Clone(e.Entries), func(entry cell.Entry) bool {
		return slices.ContainsFunc(other.Entries, func(o cell.Entry) bool {
			return o.Dot == entry.Dot && bytes.Equal(o.Value, entry.Value)
		})
	})
	return e
}
