package wire

import (
	"errors"
	"slices"

	"github.com/zeebo/xxh3"

	"github.com/tidemark-project/tidemark/impl/convergence/frontier"
	"github.com/tidemark-project/tidemark/impl/platform/codec"
)

// ErrUnknownBase says that a frontier came as a difference from one that this
// side has forgotten. The message is lost, and the next exchange starts afresh.
var ErrUnknownBase = errors.New("frontier is relative to an unknown base")

// bases delta-encodes one shard's frontiers on one link. Every start of a replica adds an
// origin for good, so a frontier travels as its difference from a base: an earlier one that
// the receiver has acknowledged. Both are named by digest. The zero digest is the empty
// frontier, which needs no acknowledgement.
type bases struct {
	agreed   hashedVector   // the base of what we send
	sent     []hashedVector // recent frontiers that the peer may yet acknowledge
	received []hashedVector // recent frontiers that the peer may use as its base
	latest   digest         // of the last frontier received, which we acknowledge
}

// cachedVectors is how many frontiers are kept in each of the lists sent and received.
const cachedVectors = 6

type digest [16]byte

type hashedVector struct {
	digest digest
	vector frontier.Vector
}

func hashed(v frontier.Vector) hashedVector {
	if len(v) == 0 {
		return hashedVector{}
	}
	return hashedVector{xxh3.Hash128(v.AppendTo(nil)).Bytes(), v}
}

// append appends our acknowledgement, the digest of our base, and v's difference from that.
func (b *bases) append(dst []byte, v frontier.Vector) []byte {
	if !slices.Equal(v, b.agreed.vector) {
		b.sent = cacheInsert(b.sent, hashed(v))
	}
	dst = append(dst, b.latest[:]...)
	dst = append(dst, b.agreed.digest[:]...)
	return v.AppendDelta(dst, b.agreed.vector)
}

// read reads what the peer's append wrote.
func (b *bases) read(r *codec.Reader) (frontier.Vector, error) {
	var acknowledged, baseDigest digest
	r.Fill(acknowledged[:])
	r.Fill(baseDigest[:])
	if acknowledged != b.agreed.digest {
		b.agreed, _ = cacheLookup(b.sent, acknowledged) // if it is forgotten, the base is the empty frontier
	}
	base, known := cacheLookup(b.received, baseDigest)
	v := frontier.ReadDelta(r, base.vector)
	if !known {
		b.latest = digest{} // so that the peer goes back to whole frontiers
		return nil, ErrUnknownBase
	}
	current := base
	if !slices.Equal(v, base.vector) {
		current = hashed(v)
	}
	b.received = cacheInsert(b.received, base) // the peer goes on using it until our acknowledgement arrives
	b.received = cacheInsert(b.received, current)
	b.latest = current.digest
	return current.vector, nil
}

func cacheLookup(cache []hashedVector, d digest) (hashedVector, bool) {
	for _, item := range cache {
		if item.digest == d {
			return item, true
		}
	}
	return hashedVector{}, d == digest{}
}

// cacheInsert makes item the most recently used, and evicts the least recently used.
func cacheInsert(cache []hashedVector, item hashedVector) []hashedVector {
	cache = slices.DeleteFunc(cache, func(old hashedVector) bool { return old.digest == item.digest })
	cache = append(cache, item)
	return slices.Delete(cache, 0, max(len(cache)-cachedVectors, 0))
}
