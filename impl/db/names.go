package db

import (
	"slices"

	"github.com/tidemark-project/tidemark/impl/convergence/frontier"
	"github.com/tidemark-project/tidemark/impl/convergence/scheduler"
	"github.com/tidemark-project/tidemark/impl/convergence/wire"
)

// This file has the names that the protocol gives to shards and operations. They
// are this package's own types, so that a program needs no other import to use them.

// ShardID names a shard. Causal order holds within one.
type ShardID struct {
	Registry bool // the shard is the in-memory registry's, not the main database's
	Index    uint16
}

// String returns a text such as "main/3" or "registry/0".
func (id ShardID) String() string { return wire.ShardID(id).String() }

// Origin names a writer, and is usually called an actor or an incarnation. Each
// shard of a member takes a new one whenever it starts.
type Origin [16]byte

// Compare orders origins by their bytes.
func (o Origin) Compare(other Origin) int { return frontier.Origin(o).Compare(frontier.Origin(other)) }

// String returns the origin in hexadecimal.
func (o Origin) String() string { return frontier.Origin(o).String() }

// Dot names an operation within its shard.
type Dot struct {
	Origin Origin // its writer
	Seq    uint64 // its number among that writer's operations, from 1
}

// Compare orders dots by origin, then by sequence number.
func (d Dot) Compare(other Dot) int { return d.internal().Compare(other.internal()) }

// String returns the dot as ORIGIN:SEQ.
func (d Dot) String() string { return d.internal().String() }

// AppendTo appends the dot's binary encoding.
func (d Dot) AppendTo(dst []byte) []byte { return d.internal().AppendTo(dst) }

func (d Dot) internal() frontier.Dot {
	return frontier.Dot{Origin: frontier.Origin(d.Origin), Seq: d.Seq}
}

func publicDot(d frontier.Dot) Dot { return Dot{Origin(d.Origin), d.Seq} }

// Frontier is a version vector. It has one dot for each origin, sorted, and stands
// for that origin's operations up to that one.
type Frontier []Dot

// Bound returns how many of an origin's operations the frontier covers.
func (f Frontier) Bound(origin Origin) uint64 {
	if i, found := slices.BinarySearchFunc(f, origin, func(d Dot, o Origin) int { return d.Origin.Compare(o) }); found {
		return f[i].Seq
	}
	return 0
}

// Covers reports whether the frontier includes an operation.
func (f Frontier) Covers(dot Dot) bool { return dot.Seq <= f.Bound(dot.Origin) }

// CoversAll reports whether the frontier includes all that another does.
func (f Frontier) CoversAll(other Frontier) bool { return f.internal().CoversAll(other.internal()) }

// Raise returns a frontier that also covers dot.
func (f Frontier) Raise(dot Dot) Frontier { return publicFrontier(f.internal().Raise(dot.internal())) }

func (f Frontier) internal() frontier.Vector { return convertAll(f, Dot.internal) }

func listFrontier(b frontier.Bounds) Frontier { return publicFrontier(b.Vector()) }

func publicFrontier(v frontier.Vector) Frontier { return convertAll(v, publicDot) }

// Receipt names a write. A write that fails with ErrInDoubt has a receipt too.
type Receipt struct {
	Shard ShardID // the shard that holds its key
	Dot   Dot     // its operation there
}

func (r Receipt) internal() scheduler.Receipt {
	return scheduler.Receipt{Shard: wire.ShardID(r.Shard), Dot: r.Dot.internal()}
}

func publicReceipt(r scheduler.Receipt) Receipt { return Receipt{ShardID(r.Shard), publicDot(r.Dot)} }

// convertAll returns a new list, which is nil for an empty one.
func convertAll[From, To any](list []From, convert func(From) To) []To {
	converted := slices.Grow([]To(nil), len(list))
	for _, item := range list {
		converted = append(converted, convert(item))
	}
	return converted
}
