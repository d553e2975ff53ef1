package wal

import (
	"encoding/binary"
	"fmt"
	"hash/crc32"
	"strconv"
	"strings"

	"github.com/zeebo/xxh3"
)

// FormatVersion is the version of spec/platform/log-format.md that this package writes.
const FormatVersion = 1

const (
	magic             = "TIDEWAL\n"
	segmentHeaderSize = 32
	groupHeaderSize   = 24
	lengthSize        = 4
)

var (
	le         = binary.LittleEndian
	castagnoli = crc32.MakeTable(crc32.Castagnoli)
)

func checksum(b []byte) uint32 { return crc32.Checksum(b, castagnoli) }

func segmentName(first uint64) string { return fmt.Sprintf("%020d.wal", first) }

func parseSegmentName(name string) (first uint64, ok bool) {
	first, err := strconv.ParseUint(strings.TrimSuffix(name, ".wal"), 10, 64)
	return first, err == nil && name == segmentName(first)
}

func encodeSegmentHeader(version uint32, first, salt uint64) []byte {
	b := le.AppendUint32([]byte(magic), version)
	b = le.AppendUint64(le.AppendUint64(b, first), salt)
	return le.AppendUint32(b, checksum(b))
}

func decodeSegmentHeader(b []byte, file string, first uint64) (salt uint64, err error) {
	switch {
	case len(b) < segmentHeaderSize || string(b[:8]) != magic || le.Uint32(b[28:]) != checksum(b[:28]):
		return 0, &CorruptError{file, 0, "the segment header is invalid"}
	case le.Uint32(b[8:]) != FormatVersion:
		return 0, &VersionError{file, le.Uint32(b[8:])}
	case le.Uint64(b[12:]) != first:
		return 0, &CorruptError{file, 0, "the segment header does not match the file's name"}
	}
	return le.Uint64(b[20:]), nil
}

// groupHeader precedes the records of one sync. With no body it is an end mark.
type groupHeader struct{ size, count, sum uint32 }

const groupTag = "\xf7GRP"

// seal is a keyed checksum that binds a header to its segment and its offset,
// so that neither a record's
// contents nor a misplaced block can pass for a header.
func seal(header []byte, salt uint64, offset int64) uint64 {
	var b [24]byte
	copy(b[:16], header)
	le.PutUint64(b[16:], uint64(offset))
	return xxh3.HashSeed(b[:], salt)
}

func sealOf(header []byte) uint64 { return le.Uint64(header[16:]) }

func (h groupHeader) encode(b []byte, salt uint64, offset int64) {
	copy(b, groupTag)
	le.PutUint32(b[4:], h.size)
	le.PutUint32(b[8:], h.count)
	le.PutUint32(b[12:], h.sum)
	le.PutUint64(b[16:], seal(b, salt, offset))
}

func decodeGroupHeader(b []byte, salt uint64, offset int64) (groupHeader, bool) {
	if len(b) < groupHeaderSize || string(b[:4]) != groupTag || sealOf(b) != seal(b, salt, offset) {
		return groupHeader{}, false
	}
	return groupHeader{le.Uint32(b[4:]), le.Uint32(b[8:]), le.Uint32(b[12:])}, true
}

func cutRecord(body []byte) (record, rest []byte, ok bool) {
	if len(body) < lengthSize || uint64(le.Uint32(body)) > uint64(len(body)-lengthSize) {
		return nil, nil, false
	}
	end := lengthSize + int(le.Uint32(body))
	return body[lengthSize:end:end], body[end:], true
}
