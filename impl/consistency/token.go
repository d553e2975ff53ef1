package consistency

import (
	"bytes"
	"cmp"
	"encoding/base64"
	"encoding/binary"
	"fmt"
	"hash/crc32"
	"slices"
)

// MaxTokenSize is the longest text that ParseToken reads, in bytes.
const MaxTokenSize = 512 << 10

// Shard names a shard, as db.ShardID does.
type Shard struct {
	Registry bool
	Index    uint16
}

func (s Shard) number() uint64 {
	if s.Registry {
		return uint64(s.Index)<<1 | 1
	}
	return uint64(s.Index) << 1
}

// Dot names an operation. A member that has applied it has applied all that its writer had seen.
type Dot struct {
	Shard  Shard
	Origin [16]byte
	Seq    uint64
}

func byWriter(a, b Dot) int {
	return cmp.Or(cmp.Compare(a.Shard.number(), b.Shard.number()), bytes.Compare(a.Origin[:], b.Origin[:]))
}

// Token stands for some operations and all their causal past. It never changes. Its text is the
// header Tidemark-Seen, and is safe in a URL, a cookie or a shell.
type Token struct {
	dots []Dot // sorted by writer, one for each
}

// NewToken returns the token of some operations. It keeps the list, and reorders it.
func NewToken(dots []Dot) Token {
	slices.SortFunc(dots, func(a, b Dot) int { return cmp.Or(byWriter(a, b), cmp.Compare(b.Seq, a.Seq)) })
	return Token{slices.CompactFunc(dots, func(a, b Dot) bool { return byWriter(a, b) == 0 })}
}

// Dots returns the token's operations.
func (t Token) Dots() []Dot { return slices.Clone(t.dots) }

// In returns the part of the token that is about one shard.
func (t Token) In(shard Shard) Token {
	start, _ := slices.BinarySearchFunc(t.dots, Dot{Shard: shard}, byWriter)
	end := start
	for end < len(t.dots) && t.dots[end].Shard == shard {
		end++
	}
	return Token{t.dots[start:end]}
}

func (t Token) covers(dot Dot) bool {
	i, found := slices.BinarySearchFunc(t.dots, dot, byWriter)
	return found && t.dots[i].Seq >= dot.Seq
}

// A token's text is these bytes in base64url, with varints as in encoding/binary:
//
//	version:1 (shard:uvarint origin:16 seq:uvarint)* crc32:4
//
// With the checksum, a token that was cut or mistyped is refused at once. Otherwise it would name
// an operation that never comes.
const tokenVersion = 1

var tokenEncoding = base64.RawURLEncoding.Strict()

// String returns the token's text, which is never empty.
func (t Token) String() string {
	data := append(make([]byte, 0, 64), tokenVersion)
	for _, dot := range t.dots {
		data = binary.AppendUvarint(data, dot.Shard.number())
		data = binary.AppendUvarint(append(data, dot.Origin[:]...), dot.Seq)
	}
	return tokenEncoding.EncodeToString(binary.BigEndian.AppendUint32(data, crc32.ChecksumIEEE(data)))
}

// ParseToken reads what Token.String wrote. Its errors are ErrBadToken. They never show the text,
// which may be the API's secret token by mistake.
func ParseToken(text string) (Token, error) {
	if len(text) > MaxTokenSize {
		return Token{}, fmt.Errorf("%w: it has %d bytes, and the limit is %d", ErrBadToken, len(text), MaxTokenSize)
	}
	data, err := tokenEncoding.DecodeString(text)
	end := len(data) - crc32.Size
	if err != nil || end < 1 || crc32.ChecksumIEEE(data[:end]) != binary.BigEndian.Uint32(data[end:]) {
		return Token{}, fmt.Errorf("%w: the text is not one that a node gave as Tidemark-Seen, or is not whole", ErrBadToken)
	}
	if data[0] != tokenVersion {
		return Token{}, fmt.Errorf("%w: it has version %d, and this release reads %d", ErrBadToken, data[0], tokenVersion)
	}
	var dots []Dot
	for rest := data[1:end]; len(rest) > 0; {
		dot, size := readDot(rest)
		if size == 0 {
			return Token{}, fmt.Errorf("%w: its operation %d is malformed", ErrBadToken, len(dots)+1)
		}
		dots, rest = append(dots, dot), rest[size:]
	}
	return NewToken(dots), nil
}

// readDot returns the size 0 if data does not start with a dot.
func readDot(data []byte) (dot Dot, size int) {
	const maxShardNumber = 1<<17 - 1
	shard, size := binary.Uvarint(data)
	if size <= 0 || shard > maxShardNumber {
		return Dot{}, 0
	}
	size += copy(dot.Origin[:], data[size:])
	seq, seqSize := binary.Uvarint(data[size:])
	if seq == 0 {
		return Dot{}, 0
	}
	dot.Shard, dot.Seq = Shard{Registry: shard&1 == 1, Index: uint16(shard >> 1)}, seq
	return dot, size + seqSize
}
