package frontier

import (
	"slices"

	"github.com/tidemark-project/tidemark/impl/platform/codec"
)

// Vector is a version vector: each of its dots covers that origin's operations up to
// it. It is sorted by origin and has no zero Seq, so equal vectors are equal slices.
type Vector []Dot

func (v Vector) find(origin Origin) (int, bool) {
	low, high := 0, len(v)
	for low < high {
		middle := (low + high) / 2
		switch c := v[middle].Origin.Compare(origin); {
		case c == 0:
			return middle, true
		case c < 0:
			low = middle + 1
		default:
			high = middle
		}
	}
	return low, false
}

// Bound returns the highest sequence number of origin that v covers, or 0.
func (v Vector) Bound(origin Origin) uint64 {
	if i, found := v.find(origin); found {
		return v[i].Seq
	}
	return 0
}

// Covers reports whether dot is within v.
func (v Vector) Covers(dot Dot) bool { return dot.Seq <= v.Bound(dot.Origin) }

// CoversAll reports whether v covers everything that other does.
func (v Vector) CoversAll(other Vector) bool {
	return !slices.ContainsFunc(other, func(dot Dot) bool { return !v.Covers(dot) })
}

// Raise makes v cover dot. Like append, it may change v's array.
func (v Vector) Raise(dot Dot) Vector {
	i, found := v.find(dot.Origin)
	switch {
	case found:
		v[i].Seq = max(v[i].Seq, dot.Seq)
	case dot.Seq > 0:
		v = slices.Insert(v, i, dot)
	}
	return v
}

// Highest returns a new vector that covers what either covers.
func Highest(a, b Vector) Vector { return combine(a, b, func(x, y uint64) uint64 { return max(x, y) }) }

// Lowest returns a new vector that covers what both cover.
func Lowest(a, b Vector) Vector { return combine(a, b, func(x, y uint64) uint64 { return min(x, y) }) }

// combine returns the vector that has, for each origin, what pick makes of its two
// bounds.
func combine(a, b Vector, pick func(x, y uint64) uint64) Vector {
	var result Vector
	zip(a, b, func(origin Origin, x, y uint64) {
		if seq := pick(x, y); seq > 0 {
			result = append(result, Dot{origin, seq})
		}
	})
	return result
}

// zip visits every origin of either sorted list, with 0 for a side that lacks it.
func zip(a, b []Dot, visit func(origin Origin, x, y uint64)) {
	for len(a) > 0 || len(b) > 0 {
		switch {
		case len(b) == 0 || (len(a) > 0 && a[0].Origin.Compare(b[0].Origin) < 0):
			visit(a[0].Origin, a[0].Seq, 0)
			a = a[1:]
		case len(a) == 0 || a[0].Origin != b[0].Origin:
			visit(b[0].Origin, 0, b[0].Seq)
			b = b[1:]
		default:
			visit(a[0].Origin, a[0].Seq, b[0].Seq)
			a, b = a[1:], b[1:]
		}
	}
}

// AppendTo appends the vector's encoding.
func (v Vector) AppendTo(dst []byte) []byte { return v.AppendDelta(dst, nil) }

// ReadVector reads what Vector.AppendTo wrote.
func ReadVector(r *codec.Reader) Vector { return ReadDelta(r, nil) }

// AppendDelta appends only the entries in which v differs from base, so that
// origins which have stopped writing cost nothing. Seq 0 removes an origin.
func (v Vector) AppendDelta(dst []byte, base Vector) []byte {
	changed := []Dot(v)
	if len(base) > 0 {
		changed = nil
		zip(v, base, func(origin Origin, seq, old uint64) {
			if seq != old {
				changed = append(changed, Dot{origin, seq})
			}
		})
	}
	return codec.AppendList(dst, changed, Dot.AppendTo)
}

// ReadDelta reads what Vector.AppendDelta wrote against the same base.
func ReadDelta(r *codec.Reader, base Vector) Vector {
	changed := make([]Dot, r.Count(MinDotSize)) // codec.List would move r to the heap
	// The function combine passes 0 for an origin that the delta does not list, so a listed 0 must be
	// given another value first.
	const removed = ^uint64(0)
	for i := range changed {
		dot := ReadDot(r)
		changed[i] = dot
		inOrder := i == 0 || changed[i-1].Origin.Compare(dot.Origin) < 0
		if !inOrder || dot.Seq > MaxSeq {
			r.Fail("bad frontier")
			return nil
		}
		if dot.Seq == 0 {
			changed[i].Seq = removed
		}
	}
	return combine(changed, base, func(seq, old uint64) uint64 {
		switch seq {
		case 0:
			return old
		case removed:
			return 0
		}
		return seq
	})
}

// MaxSeq is the highest sequence number that a decoder accepts. It leaves
// arithmetic on sequence numbers no way to overflow.
const MaxSeq = 1 << 62
