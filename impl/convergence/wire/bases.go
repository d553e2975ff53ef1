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

// bases shortens one shard's frontiers on one link. Every start of a replica
// adds an origin for good, so a frontier travels as its difference from one
// that the receiver has acknowledged, by digest. The zero digest is the empty
// frontier, which needs no acknowledgement.
type bases struct {
	agreed   named   // the base of what we send
	sent     []named // recent frontiers that the peer may yet acknowledge
	received []named // recent frontiers that the peer may use as its base
	latest   digest  // what we acknowledge
}

const remembered = 6

type digest [16]byte

type named struct {
	digest digest
	vector frontier.Vector
}

func name(v frontier.Vector) named {
	if len(v) == 0 {
		return named{}
	}
	return named{xxh3.Hash128(v.AppendTo(nil)).Bytes(), v}
}

func (b *bases) append(dst []byte, v frontier.Vector) []byte {
	if !slices.Equal(v, b.agreed.vector) {
		b.sent = remember(b.sent, name(v))
	}
	return v.AppendDelta(append(append(dst, b.latest[:]...), b.agreed.digest[:]...), b.agreed.vector)
}

func (b *bases) read(r *codec.Reader) (frontier.Vector, error) {
	var acknowledged, baseDigest digest
	r.Fill(acknowledged[:])
	r.Fill(baseDigest[:])
	if acknowledged != b.agreed.digest {
		b.agreed, _ = recall(b.sent, acknowledged)
	}
	base, known := recall(b.received, baseDigest)
	v := frontier.ReadDelta(r, base.vector)
	if !known {
		b.latest = digest{}
		return nil, ErrUnknownBase
	}
	current := base
	if !slices.Equal(v, base.vector) {
		current = name(v)
	}
	b.received, b.latest = remember(remember(b.received, base), current), current.digest
	return current.vector, nil
}

func recall(list []named, d digest) (named, bool) {
	for _, item := range list {
		if item.digest == d {
			return item, true
		}
	}
	return named{}, d == digest{}
}

// remember moves item to the end of the list, and forgets the oldest.
func remember(list []named, item named) []named {
	list = append(slices.DeleteFunc(list, func(old named) bool { return old.digest == item.digest }), item)
	return slices.Delete(list, 0, max(len(list)-remembered, 0))
}
