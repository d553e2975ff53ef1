package oplog

import (
	"iter"
	"slices"
	"sort"

	"github.com/tidemark-project/tidemark/impl/convergence/frontier"
	"github.com/tidemark-project/tidemark/impl/convergence/hlc"
)

// Index finds the operations of a tree by dot. The tree sorts by time, but the
// hold, the witnesses and the guided pull all ask by origin. An operation costs
// the index 8 bytes, so the history itself can be far larger than memory.
// The zero value is empty.
type Index struct {
	lanes []lane // sorted by origin; none is empty
	count int
}

type lane struct {
	origin frontier.Origin
	runs   []run
}

// run holds the timestamps of consecutive operations.
type run struct {
	first uint64
	times []hlc.Timestamp
}

func (r run) end() uint64 { return r.first + uint64(len(r.times)) }

// from returns the position of the first run that holds seq or anything above.
func (l *lane) from(seq uint64) int {
	return sort.Search(len(l.runs), func(i int) bool { return l.runs[i].end() > seq })
}

func (x *Index) lane(origin frontier.Origin) (int, bool) {
	return sort.Find(len(x.lanes), func(i int) int { return origin.Compare(x.lanes[i].origin) })
}

// Len returns the number of operations.
func (x *Index) Len() int { return x.count }

// Add notes an operation, unless its dot is there already.
func (x *Index) Add(key Key) {
	at, found := x.lane(key.Origin)
	if !found {
		x.lanes = slices.Insert(x.lanes, at, lane{origin: key.Origin})
	}
	l := &x.lanes[at]
	switch i := l.from(key.Seq); {
	case i < len(l.runs) && l.runs[i].first <= key.Seq:
		return
	case i > 0 && l.runs[i-1].end() == key.Seq:
		l.runs[i-1].times = append(l.runs[i-1].times, key.Time)
	default:
		l.runs = slices.Insert(l.runs, i, run{key.Seq, []hlc.Timestamp{key.Time}})
	}
	x.count++
}

// Next returns the key of the first operation that follows dot in its origin.
func (x *Index) Next(dot frontier.Dot) (Key, bool) {
	at, found := x.lane(dot.Origin)
	if !found {
		return Key{}, false
	}
	l := &x.lanes[at]
	i := l.from(dot.Seq + 1)
	if i == len(l.runs) {
		return Key{}, false
	}
	r := l.runs[i]
	dot.Seq = max(dot.Seq+1, r.first)
	return Key{r.times[dot.Seq-r.first], dot}, true
}

// Find returns the key of the operation with this dot.
func (x *Index) Find(dot frontier.Dot) (Key, bool) {
	key, found := x.Next(frontier.Dot{Origin: dot.Origin, Seq: dot.Seq - 1})
	return key, found && key.Dot == dot
}

// After yields the keys that follow dot in its origin.
func (x *Index) After(dot frontier.Dot) iter.Seq[Key] {
	return func(yield func(Key) bool) {
		key, found := x.Next(dot)
		for found && yield(key) {
			key, found = x.Next(key.Dot)
		}
	}
}

// From yields the keys of dot's origin, from dot on.
func (x *Index) From(dot frontier.Dot) iter.Seq[Key] {
	return x.After(frontier.Dot{Origin: dot.Origin, Seq: dot.Seq - 1})
}

// Heads returns, in key order, each origin's first operation beyond v.
func (x *Index) Heads(v frontier.Vector) []Key {
	var heads []Key
	for _, l := range x.lanes {
		if key, found := x.Next(frontier.Dot{Origin: l.origin, Seq: v.Bound(l.origin)}); found {
			heads = append(heads, key)
		}
	}
	slices.SortFunc(heads, Key.Compare)
	return heads
}

// HighestAbsent returns the highest dot of last's origin, up to last, that the
// index lacks. Its Seq is 0 if the index has them all.
func (x *Index) HighestAbsent(last frontier.Dot) frontier.Dot {
	at, found := x.lane(last.Origin)
	if !found {
		return last
	}
	runs := x.lanes[at].runs
	for i := min(x.lanes[at].from(last.Seq), len(runs)-1); i >= 0; i-- {
		if runs[i].first <= last.Seq && last.Seq < runs[i].end() {
			last.Seq = runs[i].first - 1
		}
	}
	return last
}

// LastBelow returns the last operation of dot's origin that is neither beyond
// dot nor as high as limit.
func (x *Index) LastBelow(dot frontier.Dot, limit Key) (Key, bool) {
	at, found := x.lane(dot.Origin)
	if !found {
		return Key{}, false
	}
	for _, r := range slices.Backward(x.lanes[at].runs) {
		keyAt := func(i int) Key { return Key{r.times[i], frontier.Dot{Origin: dot.Origin, Seq: r.first + uint64(i)}} }
		n := sort.Search(len(r.times), func(i int) bool {
			key := keyAt(i)
			return key.Seq > dot.Seq || key.Compare(limit) >= 0
		})
		if n > 0 {
			return keyAt(n - 1), true
		}
	}
	return Key{}, false
}

// DropThrough forgets the operations of dot's origin up to dot.
func (x *Index) DropThrough(dot frontier.Dot) {
	at, found := x.lane(dot.Origin)
	if !found {
		return
	}
	l := &x.lanes[at]
	whole := l.from(dot.Seq + 1)
	for _, r := range l.runs[:whole] {
		x.count -= len(r.times)
	}
	if l.runs = slices.Delete(l.runs, 0, whole); len(l.runs) == 0 {
		x.lanes = slices.Delete(x.lanes, at, at+1)
	} else if r := &l.runs[0]; r.first <= dot.Seq {
		dropped := dot.Seq + 1 - r.first
		r.first, r.times = dot.Seq+1, r.times[dropped:]
		x.count -= int(dropped)
	}
}

// CountBeyond returns the number of operations that v does not cover.
func (x *Index) CountBeyond(v frontier.Vector) int {
	count := 0
	for _, l := range x.lanes {
		next := v.Bound(l.origin) + 1
		for _, r := range l.runs[l.from(next):] {
			count += int(r.end() - max(r.first, next))
		}
	}
	return count
}
