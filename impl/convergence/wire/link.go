package wire

import (
	"encoding/binary"
	"fmt"
	"math"

	"github.com/tidemark-project/tidemark/impl/convergence/frontier"
	"github.com/tidemark-project/tidemark/impl/convergence/oplog"
	"github.com/tidemark-project/tidemark/impl/mst"
	"github.com/tidemark-project/tidemark/impl/platform/codec"
)

// Link encodes the messages to one peer and decodes those from it. It has
// state only to shorten frontiers, and survives loss, duplication and
// reordering. The zero value is ready to use.
type Link struct{ bases map[ShardID]*bases }

func (l *Link) basesOf(shard ShardID) *bases {
	if l.bases[shard] == nil {
		if l.bases == nil {
			l.bases = map[ShardID]*bases{}
		}
		l.bases[shard] = &bases{}
	}
	return l.bases[shard]
}

// Encode returns the encoding of a message for the peer's shard.
func (l *Link) Encode(shard ShardID, message Message) []byte {
	dst := shard.AppendTo(append(make([]byte, 0, 128), byte(message.kind())))
	switch m := message.(type) {
	case Push:
		dst = codec.AppendList(codec.AppendBool(dst, m.Guided), m.Ops, oplog.Record.AppendTo)
	case Ask:
		dst = l.basesOf(shard).append(dst, m.Frontier)
		dst = m.Applied.AppendDelta(dst, m.Frontier)
		dst = codec.AppendBool(dst, m.Guided)
	case Report:
		dst = l.basesOf(shard).append(dst, m.Frontier)
		dst = append(dst, m.Root[:]...)
		dst = codec.AppendBool(dst, m.Servable)
		dst = codec.AppendBool(dst, m.More)
		dst = binary.AppendUvarint(dst, m.Contents)
	case Request:
		dst = codec.AppendList(dst, m.Pages, func(h mst.Hash, dst []byte) []byte { return append(dst, h[:]...) })
	case Pages:
		dst = codec.AppendList(dst, m.Pages, func(page, dst []byte) []byte { return codec.AppendBytes(dst, page) })
	case Miss:
		dst = m.Gone.AppendTo(dst)
	case Chunk:
		dst = append(dst, m.ID[:]...)
		dst = binary.AppendUvarint(dst, m.Offset)
		dst = binary.AppendUvarint(dst, m.Size)
		dst = codec.AppendBytes(dst, m.Data)
	case Continue:
		dst = binary.AppendUvarint(append(dst, m.ID[:]...), m.Offset)
	case Clock:
		dst = binary.AppendUvarint(dst, uint64(m.UnixMilli))
	case Query:
		dst = binary.AppendUvarint(dst, m.Run)
	case Progress:
		dst = binary.AppendUvarint(dst, m.Run)
		dst = m.Applied.AppendTo(dst)
		dst = codec.AppendBool(dst, m.HasData)
	case Prompt:
		dst = m.Dot.AppendTo(dst)
	case Roster:
		dst = m.AppendTo(dst)
	}
	return dst
}

// Decode reads a message from the peer. The result aliases data.
func (l *Link) Decode(data []byte) (ShardID, Message, error) {
	if len(data) > MaxMessageSize {
		return ShardID{}, nil, fmt.Errorf("%w: a message of %d bytes; the limit is %d",
			codec.ErrMalformed, len(data), MaxMessageSize)
	}
	r := codec.NewReader(data)
	kind, shard := kind(r.Byte()), ReadShardID(r)
	var message Message
	var err error
	switch kind {
	case kindPush:
		message = Push{Guided: r.Bool(), Ops: codec.List(r, oplog.MinRecordSize, oplog.ReadRecord)}
	case kindAsk:
		var m Ask
		m.Frontier, err = l.basesOf(shard).read(r)
		m.Applied = frontier.ReadDelta(r, m.Frontier)
		m.Guided = r.Bool()
		message = m
	case kindReport:
		var m Report
		m.Frontier, err = l.basesOf(shard).read(r)
		m.Root = readHash(r)
		m.Servable = r.Bool()
		m.More = r.Bool()
		m.Contents = r.Uvarint()
		message = m
	case kindRequest:
		message = Request{codec.List(r, len(mst.Hash{}), readHash)}
	case kindPages:
		message = Pages{codec.List(r, oplog.MinRecordSize, (*codec.Reader).Bytes)}
	case kindMiss:
		message = Miss{frontier.ReadVector(r)}
	case kindFetch:
		message = Fetch{}
	case kindChunk:
		message = Chunk{ID: readSnapshotID(r), Offset: r.Uvarint(), Size: r.Uvarint(), Data: r.Bytes()}
	case kindContinue:
		message = Continue{ID: readSnapshotID(r), Offset: r.Uvarint()}
	case kindClock:
		message = Clock{int64(r.Uvarint())}
	case kindRoster:
		message = readRoster(r)
	case kindQuery:
		message = Query{r.Uvarint()}
	case kindProgress:
		message = Progress{Run: r.Uvarint(), Applied: frontier.ReadVector(r), HasData: r.Bool()}
	case kindPrompt:
		message = Prompt{frontier.ReadDot(r)}
	default:
		r.Fail(fmt.Sprintf("unknown message kind %d", kind))
	}
	if malformed := r.Finish(); malformed != nil {
		err = malformed
	}
	if err != nil {
		return shard, nil, err
	}
	return shard, message, nil
}

func readHash(r *codec.Reader) (h mst.Hash) {
	r.Fill(h[:])
	return h
}

func readSnapshotID(r *codec.Reader) (id SnapshotID) {
	r.Fill(id[:])
	return id
}

// AppendTo appends the shard's encoding.
func (id ShardID) AppendTo(dst []byte) []byte {
	number := uint64(id.Index) << 1
	if id.Registry {
		number |= 1
	}
	return binary.AppendUvarint(dst, number)
}

// ReadShardID reads what ShardID.AppendTo wrote.
func ReadShardID(r *codec.Reader) ShardID {
	number := r.Uvarint()
	if number>>1 > math.MaxUint16 {
		r.Fail("shard out of range")
	}
	return ShardID{Registry: number&1 == 1, Index: uint16(number >> 1)}
}
