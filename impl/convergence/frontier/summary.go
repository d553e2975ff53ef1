package frontier

import (
	"encoding/binary"
	"sort"

	"github.com/zeebo/xxh3"

	"github.com/tidemark-project/tidemark/impl/platform/codec"
)

// Digest identifies a version vector, however it is represented. It is the sum of its
// dots' hashes, so a change costs one hash and the digests of parts add up to the whole.
// The empty vector's is zero.
type Digest [2]uint64

// AppendTo appends the digest's 16 bytes.
func (d Digest) AppendTo(dst []byte) []byte {
	return binary.BigEndian.AppendUint64(binary.BigEndian.AppendUint64(dst, d[0]), d[1])
}

// ReadDigest reads what Digest.AppendTo wrote.
func ReadDigest(r *codec.Reader) Digest {
	var raw [16]byte
	r.Fill(raw[:])
	return Digest{binary.BigEndian.Uint64(raw[:8]), binary.BigEndian.Uint64(raw[8:])}
}

// Summary stands for a version vector, or for a range of its origins.
type Summary struct {
	Origins uint64
	Digest  Digest
}

// summaryOf returns the summary of one dot, which is zero if its Seq is.
func summaryOf(dot Dot) Summary {
	if dot.Seq == 0 {
		return Summary{}
	}
	var raw [len(Origin{}) + 8]byte
	binary.BigEndian.PutUint64(raw[copy(raw[:], dot.Origin[:]):], dot.Seq)
	hash := xxh3.Hash128(raw[:])
	return Summary{1, Digest{hash.Hi, hash.Lo}}
}

func summaryOfAll(v Vector) (s Summary) {
	for _, dot := range v {
		s = s.plus(summaryOf(dot))
	}
	return s
}

func (s Summary) plus(t Summary) Summary {
	return Summary{s.Origins + t.Origins, Digest{s.Digest[0] + t.Digest[0], s.Digest[1] + t.Digest[1]}}
}

func (s Summary) minus(t Summary) Summary {
	return Summary{s.Origins - t.Origins, Digest{s.Digest[0] - t.Digest[0], s.Digest[1] - t.Digest[1]}}
}

// after returns the summary once the overrides have taken the place of the archived bounds.
func (s Summary) after(overrides []override) Summary {
	for _, o := range overrides {
		s = s.plus(summaryOf(o.Dot)).minus(summaryOf(Dot{o.Origin, o.archived}))
	}
	return s
}

// AppendTo appends the summary's encoding.
func (s Summary) AppendTo(dst []byte) []byte {
	dst = binary.AppendUvarint(dst, s.Origins)
	if s.Origins == 0 {
		return dst
	}
	return s.Digest.AppendTo(dst)
}

// ReadSummary reads what Summary.AppendTo wrote.
func ReadSummary(r *codec.Reader) (s Summary) {
	s.Origins = r.Uvarint()
	if s.Origins > 0 {
		s.Digest = ReadDigest(r)
	}
	return s
}

// Range is the origins that begin with these hexadecimal digits, one in each byte.
// Origins are random, so the ranges of one length have about as many each. The empty
// Range has all.
type Range string

const (
	// Fanout is the number of parts of a Range.
	Fanout    = 16
	maxDigits = 2 * len(Origin{})
)

func (o Origin) digit(i int) byte { return o[i/2] >> (4 * (1 - i%2)) % Fanout }

// Part returns the i-th part of a range that is Divisible.
func (p Range) Part(i int) Range { return p + Range([]byte{byte(i)}) }

// Divisible reports whether the range can have more than one origin.
func (p Range) Divisible() bool { return len(p) < maxDigits }

// Has reports whether an origin is in the range.
func (p Range) Has(origin Origin) bool { return p.place(origin) == 0 }

// place is negative for an origin below the range, positive for one above it, and otherwise 0.
func (p Range) place(origin Origin) int {
	for i := range len(p) {
		if difference := int(origin.digit(i)) - int(p[i]); difference != 0 {
			return difference
		}
	}
	return 0
}

// first returns the lowest origin in the range.
func (p Range) first() (origin Origin) {
	for i := range len(p) {
		origin[i/2] |= p[i] << (4 * (1 - i%2))
	}
	return origin
}

// within returns the items of a sorted list that are in a range.
func within[S ~[]T, T interface{ origin() Origin }](p Range, sorted S) S {
	from := sort.Search(len(sorted), func(i int) bool { return p.place(sorted[i].origin()) >= 0 })
	to := sort.Search(len(sorted), func(i int) bool { return p.place(sorted[i].origin()) > 0 })
	return sorted[from:to:to]
}

func (d Dot) origin() Origin { return d.Origin }

// AppendTo appends the range's encoding.
func (p Range) AppendTo(dst []byte) []byte { return codec.AppendBytes(dst, p) }

// ReadRange reads what Range.AppendTo wrote.
func ReadRange(r *codec.Reader) Range {
	digits := r.Bytes()
	for i, digit := range digits {
		if digit >= Fanout || i >= maxDigits {
			r.Fail("bad range of origins")
			return ""
		}
	}
	return Range(digits)
}
