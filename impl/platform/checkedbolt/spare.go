package checkedbolt

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"io"

	"github.com/zeebo/xxh3"

	"github.com/tidemark-project/tidemark/impl/platform/codec"
)

// Spare is a second copy of the pages that lead to all others: the meta pages,
// the directory, each bucket's root, and the branches. Damage to one of those
// would otherwise cut off rows that are intact.
type Spare struct {
	commit   uint64
	pageSize uint64
	pages    map[uint64][]byte // by id
}

// Spare returns the spare of the last commit.
func (f *File) Spare() *Spare {
	v := f.current.Load()
	spare := &Spare{commit: v.commit, pageSize: v.pageSize, pages: map[uint64][]byte{}}
	v.eachPage(func(p *page) {
		if p.data != nil {
			spare.pages[p.id] = p.data
		}
	})
	return spare
}

const spareSumSize = 8

// Encode returns the spare's bytes, which end in their checksum.
func (s *Spare) Encode() []byte {
	data := make([]byte, 0, (len(s.pages)+1)*int(s.pageSize+2*binary.MaxVarintLen64))
	for _, number := range []uint64{s.commit, s.pageSize, uint64(len(s.pages))} {
		data = binary.AppendUvarint(data, number)
	}
	for id, page := range s.pages {
		data = codec.AppendBytes(binary.AppendUvarint(data, id), page)
	}
	return binary.BigEndian.AppendUint64(data, xxh3.Hash(data))
}

// DecodeSpare reads what Encode wrote.
func DecodeSpare(data []byte) (*Spare, error) {
	size := len(data) - spareSumSize
	if size < 0 || binary.BigEndian.Uint64(data[size:]) != xxh3.Hash(data[:size]) {
		return nil, fmt.Errorf("%w: the spare pages do not match their checksum", ErrDamaged)
	}
	r := codec.NewReader(data[:size])
	s := &Spare{commit: r.Uvarint(), pageSize: r.Uvarint(), pages: map[uint64][]byte{}}
	for range r.Count(2) {
		id := r.Uvarint()
		s.pages[id] = r.Bytes()
	}
	if s.pageSize < minPageSize {
		r.Fail("impossible page size")
	}
	return s, r.Finish()
}

// compare returns the first fault among the file's own copies of the spare pages. It reads
// only those that the loader, which may be nil, does not have.
func (s *Spare) compare(file io.ReaderAt, l *loader) error {
	for id, want := range s.pages {
		if l != nil && l.loaded[id] != nil && bytes.Equal(l.loaded[id].data, want) {
			continue
		}
		got := make([]byte, len(want))
		if err := readAt(file, got, id, s.pageSize); err != nil {
			return err
		}
		if !bytes.Equal(got, want) {
			return damagedPage(id, "differs from its spare")
		}
	}
	return nil
}

// patched reads a file with the spare pages in place of its own. Every read must start at a page.
type patched struct {
	file  io.ReaderAt
	spare *Spare
}

func (p patched) ReadAt(buffer []byte, offset int64) (int, error) {
	if page := p.spare.pages[uint64(offset)/p.spare.pageSize]; len(page) >= len(buffer) {
		return copy(buffer, page), nil
	}
	return p.file.ReadAt(buffer, offset)
}
