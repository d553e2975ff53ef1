package wal

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/tidemark-project/tidemark/impl/platform/vfs"
)

const readSize = 256 << 10

// segment is an open segment file and a position in it.
type segment struct {
	file   vfs.File
	name   string
	salt   uint64
	size   int64
	offset int64  // the end of the last whole group
	last   int64  // the start of that group
	next   uint64 // the index of the record that follows it
	digest uint64 // the sum of the seals of the groups up to there
	marked bool   // scan stopped at an end mark
}

func openSegment(fsys vfs.FS, name string, first uint64) (*segment, error) {
	file, err := fsys.Open(name)
	if err != nil {
		return nil, err
	}
	s := &segment{file: file, name: name, offset: segmentHeaderSize, last: segmentHeaderSize, next: first}
	if err := s.readHeader(); err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return s, nil
}

func (s *segment) readHeader() (err error) {
	s.size, err = s.file.Size()
	if err != nil {
		return err
	}
	header := make([]byte, min(s.size, segmentHeaderSize))
	if _, err := s.file.ReadAt(header, 0); err != nil {
		return err
	}
	s.salt, err = decodeSegmentHeader(header, s.name, s.next)
	return err
}

func (s *segment) corrupt(reason string) error { return &CorruptError{s.name, s.offset, reason} }

// scan visits records up to an end mark or the first group that is not whole.
func (s *segment) scan(visit Visitor) error {
	rest := s.size - s.offset
	r := bufio.NewReaderSize(io.NewSectionReader(s.file, s.offset, rest), int(min(rest, readSize)))
	var raw [groupHeaderSize]byte
	var body []byte
	for s.offset+groupHeaderSize <= s.size {
		if _, err := io.ReadFull(r, raw[:]); err != nil {
			return err
		}
		h, ok := decodeGroupHeader(raw[:], s.salt, s.offset)
		end := s.offset + groupHeaderSize + int64(h.size)
		s.marked = ok && h.size == 0
		if !ok || s.marked || end > s.size {
			break
		}
		body = slices.Grow(body[:0], int(h.size))[:h.size]
		if _, err := io.ReadFull(r, body); err != nil {
			return err
		}
		if checksum(body) != h.sum {
			break
		}
		if err := s.visitGroup(body, h.count, visit); err != nil {
			return err
		}
		s.last, s.offset = s.offset, end
		s.digest += sealOf(raw[:])
	}
	return nil
}

func (s *segment) visitGroup(body []byte, count uint32, visit Visitor) error {
	for range count {
		record, rest, ok := cutRecord(body)
		if !ok {
			return s.corrupt("a record overruns its group")
		}
		if err := visit(s.next, record); err != nil {
			return err
		}
		body = rest
		s.next++
	}
	if len(body) > 0 {
		return s.corrupt("a group has bytes after its last record")
	}
	return nil
}

// checkEnd requires that a scanned segment ends where the next one starts.
func (s *segment) checkEnd(next uint64) error {
	if s.next != next {
		return s.corrupt(fmt.Sprintf("readable records stop before index %d, but the log goes on at %d", s.next, next))
	}
	return nil
}

// checkTail tells a torn tail from damage. A group's header is written only after everything before
// it is synced. So a valid header beyond the place where scan stopped proves that this place was
// once durable, and is now damaged. A torn group has no header after it, in whatever order its
// pieces reached the disk.
func (s *segment) checkTail() error {
	buf := make([]byte, min(s.size-s.offset, readSize)+groupHeaderSize)
	for start := s.offset + 1; start+groupHeaderSize <= s.size; start += readSize {
		window := buf[:min(int64(len(buf)), s.size-start)]
		if _, err := s.file.ReadAt(window, start); err != nil {
			return err
		}
		for at := 0; ; at++ {
			skip := bytes.Index(window[at:], []byte(groupTag))
			if skip < 0 {
				break
			}
			at += skip
			if _, ok := decodeGroupHeader(window[at:], s.salt, start+int64(at)); ok {
				return s.corrupt("a group is unreadable, and what follows shows that it had been synced")
			}
		}
	}
	return nil
}

// makeDurable makes what scan accepted durable. The last group may be only in the page cache, where
// a failed fsync leaves it marked as clean, so it is written again. That is skipped if an end mark
// shows that its sync succeeded, since on a copy-on-write file system even a rewrite needs free
// space.
func (s *segment) makeDurable() error {
	if s.marked {
		return unlessFull(s.file.Sync())
	}
	if s.last < s.offset {
		group := make([]byte, s.offset-s.last)
		if _, err := s.file.ReadAt(group, s.last); err != nil {
			return err
		}
		if err := s.writeSynced(group, s.last); err != nil {
			return err
		}
	}
	if s.offset+groupHeaderSize > s.size {
		return nil // the disk filled up here, and opening must not need space
	}
	if err := s.markEnd(); err != nil {
		return unlessFull(err)
	}
	return unlessFull(s.file.Sync())
}

// unlessFull ignores a lack of space, for writes that no record depends on.
func unlessFull(err error) error {
	if vfs.IsFull(err) {
		return nil
	}
	return err
}

func (s *segment) writeSynced(b []byte, offset int64) error {
	if _, err := s.file.WriteAt(b, offset); err != nil {
		return err
	}
	s.size = max(s.size, offset+int64(len(b)))
	return s.file.Sync()
}

// markEnd writes an empty header after the last group, as evidence that the group was
// synced (see checkTail). The next group overwrites the mark.
func (s *segment) markEnd() error {
	var mark [groupHeaderSize]byte
	groupHeader{}.encode(mark[:], s.salt, s.offset)
	_, err := s.file.WriteAt(mark[:], s.offset)
	return err
}
