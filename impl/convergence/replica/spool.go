package replica

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/zeebo/xxh3"

	"github.com/tidemark-project/tidemark/impl/convergence/cell"
	"github.com/tidemark-project/tidemark/impl/convergence/frontier"
	"github.com/tidemark-project/tidemark/impl/convergence/hlc"
	"github.com/tidemark-project/tidemark/impl/convergence/wire"
	"github.com/tidemark-project/tidemark/impl/platform/codec"
)

// InstallSpool is the file that holds a peer's snapshot until it is installed.
const InstallSpool = "catalogue_install.spool"

// Spools is one shard's scratch files, which hold snapshots in transit. They need not
// survive a crash, and must be gone at a boot. An error costs only the snapshot that
// was in the file.
type Spools interface {
	Append(name string, data []byte) error
	ReadAt(name string, data []byte, offset int64) error
	// Remove deletes a file, if it exists.
	Remove(name string) error
}

// MemorySpools implements Spools for a replica that has no directory. A file is a list of blocks, so
// that it is never copied as it grows.
type MemorySpools map[string][][]byte

const spoolBlockSize = 64 << 10

// Append implements Spools.
func (s MemorySpools) Append(name string, data []byte) error {
	blocks := s[name]
	for len(data) > 0 {
		if len(blocks) == 0 || len(blocks[len(blocks)-1]) == spoolBlockSize {
			blocks = append(blocks, nil)
		}
		last := &blocks[len(blocks)-1]
		size := min(len(data), spoolBlockSize-len(*last))
		*last, data = append(*last, data[:size]...), data[size:]
	}
	s[name] = blocks
	return nil
}

// ReadAt implements Spools.
func (s MemorySpools) ReadAt(name string, data []byte, offset int64) error {
	for blocks := s[name]; len(data) > 0; {
		block, within := int(offset/spoolBlockSize), int(offset%spoolBlockSize)
		if block >= len(blocks) || within >= len(blocks[block]) {
			return io.ErrUnexpectedEOF
		}
		size := copy(data, blocks[block][within:])
		data, offset = data[size:], offset+int64(size)
	}
	return nil
}

// Remove implements Spools.
func (s MemorySpools) Remove(name string) error {
	delete(s, name)
	return nil
}

func (r *Replica) removeSpool(name string) {
	if err := r.env.Spools.Remove(name); err != nil {
		r.env.Logger.Warn("cannot remove a spool", "file", name, "error", err)
	}
}

// A snapshot is a sequence of frames, each after its length in four bytes. The
// first is the head, and every other one is a run of elements.
const frameHeaderSize = 4

// snapshotHead says which moment a snapshot's cells belong to.
type snapshotHead struct {
	frontier frontier.Bounds // exactly what the cells reflect
	heads    frontier.Vector // of the operations in frontier
	clock    hlc.Timestamp   // the source's, so at or above all of that
	tables   []string        // registered at the source, sorted
	nonEmpty []string        // those of them that have cells
}

func (h snapshotHead) hasTable(table string) bool {
	_, found := slices.BinarySearch(h.tables, table)
	return found
}

func frame(appendBody func([]byte) []byte) []byte {
	data := appendBody(make([]byte, frameHeaderSize))
	binary.BigEndian.PutUint32(data, uint32(len(data)-frameHeaderSize))
	return data
}

func (h snapshotHead) frame() []byte {
	return frame(func(dst []byte) []byte {
		dst = h.frontier.Vector().AppendTo(dst)
		dst = h.heads.AppendTo(dst)
		dst = binary.AppendUvarint(dst, uint64(h.clock))
		dst = codec.AppendNames(dst, h.tables)
		return codec.AppendNames(dst, h.nonEmpty)
	})
}

func elementsFrame(elements []cell.Element) []byte {
	return frame(func(dst []byte) []byte { return codec.AppendList(dst, elements, cell.Element.AppendTo) })
}

// spoolReader reads the frames of a snapshot. The disk may have changed them since
// they arrived, so the last frame is given out only if all match the snapshot's id.
type spoolReader struct {
	spools       Spools
	id           wire.SnapshotID
	offset, size uint64
	hash         *xxh3.Hasher // of the bytes before offset
}

func (d *download) newSpoolReader(spools Spools) spoolReader {
	return spoolReader{spools: spools, id: d.id, size: d.size, hash: xxh3.New()}
}

var errChecksum = errors.New("the snapshot does not match its checksum")

func (s *spoolReader) done() bool { return s.offset == s.size }

func (s *spoolReader) take(n uint64) ([]byte, error) {
	if n > s.size-s.offset || n > wire.MaxMessageSize {
		return nil, fmt.Errorf("%w: a snapshot frame of %d bytes", codec.ErrMalformed, n)
	}
	data := make([]byte, n)
	if err := s.spools.ReadAt(InstallSpool, data, int64(s.offset)); err != nil {
		return nil, err
	}
	_, _ = s.hash.Write(data) // a hash does not fail
	s.offset += n
	if s.done() && s.hash.Sum128().Bytes() != s.id {
		return nil, errChecksum
	}
	return data, nil
}

func (s *spoolReader) frame(read func(*codec.Reader)) error {
	header, err := s.take(frameHeaderSize)
	if err != nil {
		return err
	}
	body, err := s.take(uint64(binary.BigEndian.Uint32(header)))
	if err != nil {
		return err
	}
	r := codec.NewReader(body)
	read(r)
	return r.Finish()
}

func (s *spoolReader) head() (h snapshotHead, err error) {
	err = s.frame(func(r *codec.Reader) {
		h = snapshotHead{
			frontier: frontier.ReadVector(r).Bounds(),
			heads:    frontier.ReadVector(r),
			clock:    hlc.Timestamp(r.Uvarint()),
			tables:   r.Names(),
			nonEmpty: r.Names(),
		}
		slices.Sort(h.tables)
		if int64(h.clock) < 0 {
			r.Fail("clock out of range")
		}
	})
	return h, err
}

func (s *spoolReader) elements() (elements []cell.Element, err error) {
	const minElementSize = 4 + frontier.MinDotSize
	err = s.frame(func(r *codec.Reader) { elements = codec.List(r, minElementSize, cell.ReadElement) })
	return elements, err
}
