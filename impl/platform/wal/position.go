package wal

import (
	"errors"
	"io/fs"
	"slices"
	"sort"
	"sync"

	"github.com/tidemark-project/tidemark/impl/platform/vfs"
)

// Position is a boundary between two groups, with everything needed to resume reading there. Groups
// do not store their records' indexes, so without a Position, damage to an old record that is no
// longer needed would make every later record unreadable.
type Position struct {
	Index   uint64 `json:"index"`   // of the record that follows
	Segment uint64 `json:"segment"` // the first index of the segment
	Offset  int64  `json:"offset"`
	Salt    uint64 `json:"salt"`
}

// boundaries has, in order, the positions that the log has passed since it was opened.
// PositionBefore drops those that are no longer needed.
type boundaries struct {
	mu   sync.Mutex
	list []Position
}

// noteBoundary notes the end of what is synced.
func (l *Log) noteBoundary() {
	l.boundaries.mu.Lock()
	defer l.boundaries.mu.Unlock()
	end := Position{Index: l.tail.next, Segment: l.firsts[len(l.firsts)-1], Offset: l.tail.offset, Salt: l.tail.salt}
	l.boundaries.list = append(l.boundaries.list, end)
}

// PositionBefore returns the last known position at or before a record, and forgets
// the earlier ones. Unlike the other methods, it may be called from any goroutine.
func (l *Log) PositionBefore(index uint64) (at Position, found bool) {
	b := &l.boundaries
	b.mu.Lock()
	defer b.mu.Unlock()
	beyond := sort.Search(len(b.list), func(i int) bool { return b.list[i].Index > index })
	if beyond == 0 {
		return Position{}, false
	}
	b.list = b.list[beyond-1:]
	return b.list[0], true
}

// DropBefore deletes all that precedes a position of a log that is not open, so that
// damage there no longer keeps it from opening. If anything from the position on is
// damaged, it returns a *CorruptError and changes nothing. A crash may leave it half
// done, and a second call then does the rest.
func DropBefore(fsys vfs.FS, dir string, at Position) error {
	l := &Log{fs: fsys, dir: dir}
	firsts, err := listSegments(fsys, dir)
	if err != nil {
		return err
	}
	split, _ := slices.BinarySearch(firsts, at.Index)
	older, newer := firsts[:split], firsts[split:]
	var kept []byte // a new segment that starts at the position; nil if none is needed
	if at.Segment == at.Index || !slices.Contains(newer, at.Index) {
		newer = slices.DeleteFunc(newer, func(first uint64) bool { return first == at.Index })
		kept, err = l.segmentFrom(at, newer)
		if err != nil {
			return err
		}
	}
	for i, first := range newer {
		s, err := openSegment(fsys, l.path(first), first)
		if err != nil {
			return err
		}
		if err := errors.Join(s.checkRest(newer[i+1:], skipRecord), s.file.Close()); err != nil {
			return err
		}
	}
	if err := fsys.Remove(l.cleanStopPath()); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if kept != nil {
		if err := vfs.ReplaceFile(fsys, l.path(at.Index), kept); err != nil {
			return err
		}
	}
	for _, first := range older {
		if err := fsys.Remove(l.path(first)); err != nil {
			return err
		}
	}
	return fsys.SyncDir(dir)
}

// segmentFrom returns the bytes of a new segment, which holds the records from the position to the
// end of its segment.
func (l *Log) segmentFrom(at Position, newer []uint64) (_ []byte, err error) {
	name := l.path(at.Segment)
	file, err := l.fs.Open(name)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, &CorruptError{name, 0, "the segment is missing"}
	}
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, file.Close()) }()
	s := &segment{file: file, name: name, salt: at.Salt, offset: at.Offset, last: at.Offset, next: at.Index}
	s.size, err = file.Size()
	if err != nil {
		return nil, err
	}
	if s.size < at.Offset {
		return nil, s.corrupt("the segment has been cut short")
	}
	// The salt is kept, so that a position at the start of a segment stays valid.
	data := append(encodeSegmentHeader(FormatVersion, at.Index, at.Salt), make([]byte, groupHeaderSize)...)
	err = s.checkRest(newer, func(_ uint64, record []byte) error {
		data = append(le.AppendUint32(data, uint32(len(record))), record...)
		return nil
	})
	if err != nil {
		return nil, err
	}
	// All records go into one group. With none, its header is an end mark.
	group := data[segmentHeaderSize:]
	body := group[groupHeaderSize:]
	groupHeader{uint32(len(body)), uint32(s.next - at.Index), checksum(body)}.encode(group, at.Salt, segmentHeaderSize)
	if len(body) == 0 {
		return data, nil
	}
	mark := make([]byte, groupHeaderSize)
	groupHeader{}.encode(mark, at.Salt, int64(len(data)))
	return append(data, mark...), nil
}

// checkRest visits a segment's remaining records, which must reach the next segment, or a clean or torn tail.
func (s *segment) checkRest(newer []uint64, visit Visitor) error {
	if err := s.scan(visit); err != nil {
		return err
	}
	if len(newer) == 0 {
		return s.checkTail()
	}
	return s.checkEnd(newer[0])
}

func skipRecord(uint64, []byte) error { return nil }
