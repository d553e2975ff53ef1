package wal

import (
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"

	"github.com/tidemark-project/tidemark/impl/platform/vfs"
)

// CleanStopFile is the name, in a log's directory, of the record that Close leaves.
const CleanStopFile = "closed"

const (
	cleanStopMagic = "TIDEEND\n"
	cleanStopSize  = 40
)

// extent summarizes what a log holds. The segments alone cannot show that the log's end is missing,
// so Close stores the extent and Open compares it.
type extent struct {
	first  uint64 // the index of the oldest record
	next   uint64 // the index after the newest
	digest uint64 // the sum of the seals of all groups
}

func (e extent) encode() []byte {
	b := le.AppendUint32([]byte(cleanStopMagic), FormatVersion)
	b = le.AppendUint64(le.AppendUint64(le.AppendUint64(b, e.first), e.next), e.digest)
	return le.AppendUint32(b, checksum(b))
}

func (l *Log) extent() extent {
	e := extent{first: l.First(), next: l.tail.next, digest: l.tail.digest}
	for _, digest := range l.digests {
		e.digest += digest
	}
	return e
}

func (l *Log) cleanStopPath() string { return filepath.Join(l.dir, CleanStopFile) }

// readCleanStop returns the zero extent if there is no record.
func (l *Log) readCleanStop() (extent, error) {
	b, err := vfs.ReadFile(l.fs, l.cleanStopPath())
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return extent{}, nil
	case err != nil:
		return extent{}, err
	case len(b) != cleanStopSize || string(b[:8]) != cleanStopMagic || le.Uint32(b[36:]) != checksum(b[:36]):
		return extent{}, &CorruptError{l.cleanStopPath(), 0, "the record of the last clean stop is invalid"}
	case le.Uint32(b[8:]) != FormatVersion:
		return extent{}, &VersionError{l.cleanStopPath(), le.Uint32(b[8:])}
	}
	return extent{first: le.Uint64(b[12:]), next: le.Uint64(b[20:]), digest: le.Uint64(b[28:])}, nil
}

// checkCleanStop refuses a log that has lost anything that it held when it was
// last closed. If it has grown since, the record is out of date and is ignored.
func (l *Log) checkCleanStop() error {
	found, stopped := l.extent(), l.atCleanStop
	switch {
	case found.next < stopped.next:
		return l.tail.corrupt(fmt.Sprintf("the log ends at record %d, but held %d at its last clean stop", found.next-1, stopped.next-1))
	case found.next > stopped.next:
		return nil
	case found.first > stopped.first:
		return &CorruptError{l.path(stopped.first), 0, "the segment was there at the last clean stop, and is missing"}
	case found != stopped:
		return &CorruptError{l.cleanStopPath(), 0, "the log holds other records than at its last clean stop"}
	}
	return nil
}

// writeCleanStop stores the extent. Every record must be durable by then.
func (l *Log) writeCleanStop() error {
	if l.extent() == l.atCleanStop {
		return nil
	}
	return vfs.ReplaceFile(l.fs, l.cleanStopPath(), l.extent().encode())
}

// retractCleanStop removes the record before Release deletes a segment, which would
// otherwise look lost. It deletes and does not rewrite, so that it works on a full disk.
func (l *Log) retractCleanStop() error {
	if l.atCleanStop.next != l.tail.next {
		return nil
	}
	if err := l.fs.Remove(l.cleanStopPath()); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	l.atCleanStop = extent{}
	return l.poison(l.fs.SyncDir(l.dir))
}
