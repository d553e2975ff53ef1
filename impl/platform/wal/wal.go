// Package wal is a checksummed, segmented write-ahead log of opaque records.
//
// Records have consecutive indexes from 1. Append buffers them and Sync makes
// them durable as one group, so the caller decides how commits are grouped. A
// crash keeps every synced record and a prefix of the rest, and never splits
// one Append. Close records what the log holds, so that after a clean stop Open
// refuses a log that has lost any of it. The package starts no goroutine, and a
// Log is not safe for concurrent use. The format is in spec/platform/log-format.md.
package wal

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"path/filepath"

	"github.com/tidemark-project/tidemark/impl/platform/vfs"
)

const (
	// MaxAppend is the most that one Append takes: its records' bytes, plus
	// four for each record.
	MaxAppend = 256 << 20

	defaultSegmentSize = 8 << 20
	maxBuffered        = 8 << 20  // beyond this, Append syncs first
	maxPadding         = 1 << 20  // zeros written ahead at a time
	maxPaddedGroup     = 64 << 10 // for larger groups, zeros cost more than they save
)

// Options tune a log. The zero value is right for a real disk.
type Options struct {
	// SegmentSize is the size past which a new file is started; by default 8 MiB.
	SegmentSize int64
	// Salt keys the checksums of new segments. Zero draws a random one; a
	// simulation sets it, so that its files are the same in every run.
	Salt uint64
}

// Visitor receives a record, which is valid only during the call.
type Visitor func(index uint64, record []byte) error

// Log is an open write-ahead log.
type Log struct {
	fs      vfs.FS
	dir     string
	options Options
	firsts  []uint64 // the first index of each segment
	digests []uint64 // the digest of each segment but the newest
	tail    *segment // the newest segment, which is written to
	group   []byte   // room for a header, then the unsynced records
	count   uint32   // how many those are
	err     error    // once set, every call returns it: ErrPoisoned or ErrClosed

	atCleanStop extent // what CleanStopFile says; zero if there is none
	boundaries  boundaries
}

// Open opens or creates the log in dir, which the caller must have locked. It
// reads the whole log and drops a torn tail; all that remains is durable. Damage,
// which includes the loss of anything that the log held at its last Close, gives
// a *CorruptError. On that or a *VersionError it has changed nothing.
func Open(fsys vfs.FS, dir string, options Options) (*Log, error) {
	options.SegmentSize = cmp.Or(options.SegmentSize, defaultSegmentSize)
	l := &Log{fs: fsys, dir: dir, options: options, group: make([]byte, groupHeaderSize)}
	if err := l.recover(); err != nil {
		if l.tail != nil {
			err = errors.Join(err, l.tail.file.Close())
		}
		return nil, err
	}
	l.noteBoundary()
	return l, nil
}

func (l *Log) recover() error {
	if err := l.fs.MkdirAll(l.dir); err != nil {
		return err
	}
	var err error
	l.firsts, err = listSegments(l.fs, l.dir)
	if err != nil {
		return err
	}
	l.atCleanStop, err = l.readCleanStop()
	if err != nil {
		return err
	}
	if len(l.firsts) == 0 && l.atCleanStop.next > 0 {
		return &CorruptError{l.path(l.atCleanStop.first), 0, "every segment is missing"}
	}
	if len(l.firsts) == 0 {
		return l.startSegment(1)
	}
	last := len(l.firsts) - 1
	for i := range last {
		digest, err := l.readSegment(l.firsts[i], l.firsts[i+1], skipRecord)
		if err != nil {
			return err
		}
		l.digests = append(l.digests, digest)
	}
	l.tail, err = openSegment(l.fs, l.path(l.firsts[last]), l.firsts[last])
	if err != nil {
		return err
	}
	if err := l.tail.scan(skipRecord); err != nil {
		return err
	}
	if err := l.tail.checkTail(); err != nil {
		return err
	}
	if err := l.checkCleanStop(); err != nil {
		return err
	}
	if err := l.fs.SyncDir(l.dir); err != nil {
		return err
	}
	return l.tail.makeDurable()
}

// listSegments returns the first index of each segment in dir, in order.
func listSegments(fsys vfs.FS, dir string) (firsts []uint64, err error) {
	names, err := fsys.List(dir)
	for _, name := range names {
		if first, ok := parseSegmentName(name); ok {
			firsts = append(firsts, first)
		}
	}
	return firsts, err
}

// FirstIndex returns where the log in dir starts, if there is one, without opening it.
func FirstIndex(fsys vfs.FS, dir string) (first uint64, found bool, err error) {
	firsts, err := listSegments(fsys, dir)
	if len(firsts) > 0 {
		return firsts[0], true, err
	}
	if errors.Is(err, fs.ErrNotExist) {
		err = nil
	}
	return 0, false, err
}

func (l *Log) path(first uint64) string { return filepath.Join(l.dir, segmentName(first)) }

// readSegment visits a segment that must hold exactly the records [first, end).
func (l *Log) readSegment(first, end uint64, visit Visitor) (digest uint64, err error) {
	s, err := openSegment(l.fs, l.path(first), first)
	if err != nil {
		return 0, err
	}
	err = s.checkRest([]uint64{end}, visit)
	return s.digest, cmp.Or(err, s.file.Close())
}

func (l *Log) startSegment(first uint64) error {
	salt := l.options.Salt
	if salt == 0 {
		salt = rand.Uint64()
	}
	if err := vfs.ReplaceFile(l.fs, l.path(first), encodeSegmentHeader(FormatVersion, first, salt+first)); err != nil {
		return err
	}
	s, err := openSegment(l.fs, l.path(first), first)
	if err != nil {
		return err
	}
	old := l.tail
	l.tail = s
	l.firsts = append(l.firsts, first)
	if old == nil {
		return nil
	}
	l.digests = append(l.digests, old.digest)
	return old.file.Close()
}

// Rotate starts a new segment early, so that Release can delete what is synced
// by now. It is for a disk with no room for a whole segment.
func (l *Log) Rotate() error {
	if l.err != nil || l.tail.offset == segmentHeaderSize {
		return l.err
	}
	return l.poison(l.startSegment(l.tail.next))
}

// TailSize returns the bytes in use in the newest segment, which Release never deletes.
func (l *Log) TailSize() int64 { return l.tail.offset }

// First returns the index of the oldest record held, or Next if there is none.
func (l *Log) First() uint64 { return l.firsts[0] }

// Next returns the index that the next appended record gets.
func (l *Log) Next() uint64 { return l.tail.next + uint64(l.count) }

// Synced returns the index of the last durable record, or 0.
func (l *Log) Synced() uint64 { return l.tail.next - 1 }

// Append copies records to the end of the log and returns the index of the
// last. They are not durable until Sync returns.
func (l *Log) Append(records ...[]byte) (last uint64, err error) {
	if l.err != nil {
		return 0, l.err
	}
	size := 0
	for _, record := range records {
		size += lengthSize + len(record)
	}
	if size > MaxAppend {
		return 0, fmt.Errorf("%w: %d bytes, and the limit is %d", ErrTooLarge, size, MaxAppend)
	}
	if len(l.group) > maxBuffered {
		if err := l.Sync(); err != nil {
			return 0, err
		}
	}
	for _, record := range records {
		l.group = append(le.AppendUint32(l.group, uint32(len(record))), record...)
	}
	l.count += uint32(len(records))
	return l.Next() - 1, nil
}

// Sync makes every appended record durable. If it fails, the log is poisoned,
// and those records may or may not be there when it is reopened.
func (l *Log) Sync() error {
	if l.err != nil || l.count == 0 {
		return l.err
	}
	return l.poison(l.commit())
}

func (l *Log) commit() error {
	if l.tail.offset >= l.options.SegmentSize && l.tail.offset > segmentHeaderSize {
		if err := l.startSegment(l.tail.next); err != nil {
			return err
		}
	}
	s, body := l.tail, l.group[groupHeaderSize:]
	groupHeader{uint32(len(body)), l.count, checksum(body)}.encode(l.group, s.salt, s.offset)
	end := s.offset + int64(len(l.group))
	l.group = append(l.group, make([]byte, l.padding(end))...)
	if err := s.writeSynced(l.group, s.offset); err != nil {
		return err
	}
	s.last, s.offset = s.offset, end
	s.next += uint64(l.count)
	s.digest += sealOf(l.group)
	if cap(l.group) > 2*maxBuffered {
		l.group = make([]byte, groupHeaderSize)
	}
	l.group, l.count = l.group[:groupHeaderSize], 0
	l.noteBoundary()
	return s.markEnd()
}

// padding is how many zeros to write after a group that stops at end. Later groups then overwrite
// existing blocks, whose sync needs no commit of the file system's journal. Blocks from fallocate
// would still need one.
func (l *Log) padding(end int64) int64 {
	switch {
	case end+groupHeaderSize <= l.tail.size:
		return 0
	case len(l.group) > maxPaddedGroup:
		return groupHeaderSize
	}
	return groupHeaderSize + max(0, min(end, maxPadding, l.options.SegmentSize-end))
}

func (l *Log) poison(cause error) error {
	if cause != nil {
		l.err = fmt.Errorf("%w: %w", ErrPoisoned, cause)
	}
	return l.err
}

// Replay visits the durable records from an index on, holding one group in
// memory at a time. It stops at the visitor's first error and returns it. The
// visitor must not change the log.
func (l *Log) Replay(from uint64, visit Visitor) error {
	if l.err != nil {
		return l.err
	}
	if max(from, 1) < l.First() {
		return fmt.Errorf("%w: asked for index %d, and %s starts at %d", ErrReleased, from, l.dir, l.First())
	}
	wanted := func(index uint64, record []byte) error {
		if index < from {
			return nil
		}
		return visit(index, record)
	}
	for i, first := range l.firsts {
		end := l.tail.next
		if i+1 < len(l.firsts) {
			end = l.firsts[i+1]
		}
		if end <= from {
			continue
		}
		if _, err := l.readSegment(first, end, wanted); err != nil {
			return err
		}
	}
	return nil
}

// Release says that records below an index are no longer needed, and deletes
// the segments that hold no others. The newest segment always stays.
func (l *Log) Release(before uint64) error {
	l.PositionBefore(before) // forgets the earlier ones
	for l.err == nil && len(l.firsts) > 1 && l.firsts[1] <= before {
		if err := l.retractCleanStop(); err != nil {
			return err
		}
		if err := l.fs.Remove(l.path(l.firsts[0])); err != nil {
			return err
		}
		l.firsts, l.digests = l.firsts[1:], l.digests[1:]
		// Sync after each deletion, or a crash could bring back an old segment and leave a gap after it.
		if err := l.fs.SyncDir(l.dir); err != nil {
			return l.poison(err)
		}
	}
	return l.err
}

// Close syncs the log, records the clean stop, and closes it. A poisoned log is
// only closed. So is one whose disk has no room for the record: nothing is lost,
// and the next Open sees an unclean stop.
func (l *Log) Close() error {
	if errors.Is(l.err, ErrClosed) {
		return nil
	}
	var err error
	if l.err == nil {
		err = l.Sync()
		if err == nil {
			err = unlessFull(l.tail.file.Sync()) // the end mark
		}
		if err == nil {
			err = unlessFull(l.writeCleanStop())
		}
	}
	l.err = ErrClosed
	return errors.Join(err, l.tail.file.Close())
}
