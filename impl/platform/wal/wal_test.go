package wal

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/tidemark-project/tidemark/impl/platform/vfs"
	"github.com/tidemark-project/tidemark/internal/bounded"
	"github.com/tidemark-project/tidemark/internal/seeded"
)

func TestMain(m *testing.M) { seeded.Main(m) }

var small = Options{SegmentSize: 128, Salt: 7}

func mustOpen(t require.TestingT, fsys vfs.FS) *Log {
	l, err := Open(fsys, "log", small)
	require.NoError(t, err)
	return l
}

func commit(l *Log, records ...string) error {
	for _, r := range records {
		if _, err := l.Append([]byte(r)); err != nil {
			return err
		}
	}
	return l.Sync()
}

func replay(t require.TestingT, l *Log, from uint64) []string {
	got := []string{}
	require.NoError(t, l.Replay(from, func(index uint64, record []byte) error {
		require.Equal(t, from+uint64(len(got)), index)
		got = append(got, string(record))
		return nil
	}))
	return got
}

// filled returns a killed process's log of several segments.
func filled(t *testing.T) (*vfs.Mem, *Log, []string) {
	t.Helper()
	m := vfs.NewMem()
	l := mustOpen(t, m)
	var records []string
	for i := range 9 {
		records = append(records, fmt.Sprint("record ", i), "")
		require.NoError(t, commit(l, records[2*i:]...))
	}
	require.Len(t, l.firsts, 3)
	m.Kill()
	return m, l, records
}

func read(t *testing.T, m *vfs.Mem, name string) []byte {
	t.Helper()
	data, err := vfs.ReadFile(m, name)
	require.NoError(t, err)
	return data
}

// openUnchanged opens a log that must be refused without a single change.
func openUnchanged(t *testing.T, m *vfs.Mem) error {
	t.Helper()
	m.Fault = func(op vfs.Op, name string) error { return fmt.Errorf("unexpected %s of %s", op, name) }
	_, err := Open(m, "log", small)
	require.NotContains(t, fmt.Sprint(err), "unexpected")
	return err
}

func TestRealDisk(t *testing.T) {
	dir := t.TempDir()
	records := []string{"a", "", string(bytes.Repeat([]byte("x"), maxBuffered+1)), "b"}
	l, err := Open(vfs.OS, dir, Options{})
	require.NoError(t, err)
	require.NoError(t, commit(l, records...))
	_, err = l.Append(slices.Repeat([][]byte{make([]byte, MaxAppend/256)}, 256)...)
	require.ErrorIs(t, err, ErrTooLarge)
	require.NoError(t, l.Close())
	require.ErrorIs(t, l.Sync(), ErrClosed)

	l, err = Open(vfs.OS, dir, Options{})
	require.NoError(t, err)
	require.Equal(t, records[1:], replay(t, l, 2))
	require.NoError(t, l.Close())
}

func TestReleaseFreesSpace(t *testing.T) {
	m, _, records := filled(t)
	l, before := mustOpen(t, m), m.Used()
	require.NoError(t, l.Release(8))
	require.Less(t, m.Used(), before)
	require.Equal(t, records[7:], replay(t, l, 8))
	require.ErrorIs(t, l.Replay(1, nil), ErrReleased)
	require.NoError(t, l.Release(1000))
	require.EqualValues(t, len(records)+1, mustOpen(t, m).Next())
}

func TestDamageToAnySyncedByteIsReported(t *testing.T) {
	m, l, _ := filled(t)
	for _, first := range l.firsts {
		s, err := openSegment(m, l.path(first), first)
		require.NoError(t, err)
		require.NoError(t, s.scan(func(uint64, []byte) error { return nil }))
		for at := range s.offset {
			damaged, data := m.Clone(), read(t, m, s.name)
			data[at] ^= 1 << (at % 8)
			require.NoError(t, vfs.ReplaceFile(damaged, s.name, data))
			var corrupt *CorruptError
			require.ErrorAs(t, openUnchanged(t, damaged), &corrupt, "byte %d of %s", at, s.name)
			require.Equal(t, s.name, corrupt.File)
		}
	}
}

func TestMissingSegmentIsReported(t *testing.T) {
	m, l, _ := filled(t)
	require.NoError(t, m.Remove(l.path(l.firsts[1])))
	require.ErrorAs(t, openUnchanged(t, m), new(*CorruptError))
}

func TestNewerFormatIsRefused(t *testing.T) {
	m, l, _ := filled(t)
	require.NoError(t, vfs.ReplaceFile(m, l.path(1), encodeSegmentHeader(FormatVersion+1, 1, 0)))
	require.ErrorAs(t, openUnchanged(t, m), new(*VersionError))
}

// The torn group holds a copy of the segment, so it is full of real headers.
func TestGroupTornAtAnyByteInEitherOrderIsDropped(t *testing.T) {
	m := vfs.NewMem()
	l := mustOpen(t, m)
	require.NoError(t, commit(l, "safe"))
	name, start := l.tail.name, l.tail.offset
	before := read(t, m, name)
	require.NoError(t, commit(l, "one", string(before), "three"))
	after := read(t, m, name)[:l.tail.offset]
	before = append(before, make([]byte, len(after))...)[:len(after)]

	for cut := start; cut <= int64(len(after)); cut++ {
		for _, torn := range [][]byte{after[:cut], slices.Concat(after[:cut], before[cut:]), slices.Concat(before[:cut], after[cut:])} {
			if bytes.Equal(torn, after) {
				continue
			}
			require.NoError(t, vfs.ReplaceFile(m, name, torn))
			require.NoError(t, commit(mustOpen(t, m), "next"))
			require.Equal(t, []string{"safe", "next"}, replay(t, mustOpen(t, m), 1))
		}
	}
}

func TestWhatAReopenedLogShowsAfterAFailedSyncIsDurable(t *testing.T) {
	m := vfs.NewMem()
	l := mustOpen(t, m)
	m.Fault = func(op vfs.Op, _ string) error {
		if op == vfs.OpSync {
			return syscall.EIO
		}
		return nil
	}
	require.ErrorIs(t, commit(l, "in the cache only"), syscall.EIO)
	m.Fault = nil
	require.ErrorIs(t, l.Sync(), ErrPoisoned)
	require.Zero(t, l.Synced())
	require.NoError(t, l.Close())

	require.EqualValues(t, 1, mustOpen(t, m).Synced())
	m.Crash(vfs.DropUnsynced)
	require.Equal(t, []string{"in the cache only"}, replay(t, mustOpen(t, m), 1))
}

func TestFullDiskLosesNothingAndStillOpens(t *testing.T) {
	for capacity := int64(segmentHeaderSize); capacity < 600; capacity++ {
		m := vfs.NewMem()
		m.Capacity = capacity
		l := mustOpen(t, m)
		var err error
		for err == nil {
			err = commit(l, "some record")
		}
		require.ErrorIs(t, err, syscall.ENOSPC)
		require.GreaterOrEqual(t, mustOpen(t, m).Synced(), l.Synced())
	}
}

func FuzzOpen(f *testing.F) {
	m := vfs.NewMem()
	require.NoError(f, commit(mustOpen(f, m), "a", "bc"))
	valid, err := vfs.ReadFile(m, "log/"+segmentName(1))
	require.NoError(f, err)
	f.Add(valid)
	f.Add([]byte{})
	f.Fuzz(func(t *testing.T, data []byte) {
		m := m.Clone()
		require.NoError(t, vfs.ReplaceFile(m, "log/"+segmentName(1), data))
		var l *Log
		var err error
		bounded.Memory(t, len(data), func() { l, err = Open(m, "log", small) })
		if err == nil {
			bounded.Memory(t, len(data), func() { require.Len(t, replay(t, l, 1), int(l.Synced())) })
		} else {
			require.True(t, errors.As(err, new(*CorruptError)) || errors.As(err, new(*VersionError)), err)
		}
	})
}
