package vfs

import (
	"errors"
	"io"
	"io/fs"
	"math/rand/v2"
	"path/filepath"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"
)

func contents(t *testing.T, fsys FS, name string) string {
	t.Helper()
	data, err := ReadFile(fsys, name)
	require.NoError(t, err)
	return string(data)
}

func overwrite(t *testing.T, fsys FS, name, text string, offset int64) File {
	t.Helper()
	f, err := fsys.Open(name)
	require.NoError(t, err)
	_, err = f.WriteAt([]byte(text), offset)
	require.NoError(t, err)
	return f
}

func memWith(t *testing.T, text string) *Mem {
	t.Helper()
	m := NewMem()
	require.NoError(t, ReplaceFile(m, "f", []byte(text)))
	return m
}

func TestMemAndOSAgree(t *testing.T) {
	for kind, fsys := range map[string]FS{"os": OS, "mem": NewMem()} {
		t.Run(kind, func(t *testing.T) {
			dir := filepath.Join(t.TempDir(), "x", "y")
			name := filepath.Join(dir, "f")
			_, err := fsys.Create(name)
			require.ErrorIs(t, err, fs.ErrNotExist)
			require.NoError(t, fsys.MkdirAll(dir))
			require.NoError(t, ReplaceFile(fsys, name, []byte("older")))
			require.NoError(t, ReplaceFile(fsys, name, []byte("new")))
			_, err = fsys.Create(name)
			require.ErrorIs(t, err, fs.ErrExist)

			f := overwrite(t, fsys, name, "!", 4)
			n, err := f.ReadAt(make([]byte, 9), 3)
			require.ErrorIs(t, err, io.EOF)
			require.Equal(t, 2, n)
			require.NoError(t, f.Close())
			require.Equal(t, "new\x00!", contents(t, fsys, name))

			lock, err := fsys.Lock(dir)
			require.NoError(t, err)
			_, err = fsys.Lock(dir)
			require.ErrorIs(t, err, ErrLocked)
			require.ErrorContains(t, err, dir)
			require.NoError(t, lock.Close())
			lock, err = fsys.Lock(dir)
			require.NoError(t, err)
			require.NoError(t, lock.Close())

			names, err := fsys.List(dir)
			require.NoError(t, err)
			require.Equal(t, []string{"f"}, names)
			require.NoError(t, fsys.Remove(name))
			require.ErrorIs(t, fsys.Remove(name), fs.ErrNotExist)
		})
	}
}

func TestCrashCanLeaveAnyPiecesOfAWrite(t *testing.T) {
	seen := map[string]bool{}
	for seed := range uint64(2000) {
		m := memWith(t, "...")
		f := overwrite(t, m, "f", "abc", 0)
		m.Crash(rand.New(rand.NewPCG(seed, 0)).IntN)
		require.ErrorIs(t, f.Sync(), fs.ErrClosed)
		seen[contents(t, m, "f")] = true
	}
	require.Len(t, seen, 8)
}

func TestANameNeedsItsDirectorySynced(t *testing.T) {
	m := memWith(t, "kept")
	require.NoError(t, m.Rename("f", "g"))
	backup := m.Clone()
	m.Crash(DropUnsynced)
	backup.Crash(DropUnsynced)
	require.Equal(t, "kept", contents(t, m, "f"))
	require.Equal(t, "kept", contents(t, backup, "g"))
}

func TestAFailedSyncIsNotRetried(t *testing.T) {
	m := memWith(t, "old")
	f := overwrite(t, m, "f", "new", 0)
	m.Fault = func(Op, string) error { return syscall.EIO }
	require.ErrorIs(t, f.Sync(), syscall.EIO)
	m.Fault = nil
	require.NoError(t, f.Sync())
	require.Equal(t, "new", contents(t, m, "f"))
	m.Crash(func(n int) int { return n - 1 }) // keeps every unsynced write
	require.Equal(t, "old", contents(t, m, "f"))
}

func TestFullDisk(t *testing.T) {
	m := memWith(t, "abc")
	m.Capacity = 5
	n, err := overwrite(t, m, "f", "A", 0).WriteAt([]byte("defg"), 3)
	require.ErrorIs(t, err, syscall.ENOSPC)
	require.Equal(t, 2, n)
	require.Equal(t, "Abcde", contents(t, m, "f"))
}

func TestReplaceFileIsAtomic(t *testing.T) {
	for seed := range uint64(500) {
		m, random := memWith(t, "old"), rand.New(rand.NewPCG(seed, 0))
		left := random.IntN(8)
		m.Fault = func(Op, string) error {
			left--
			if left < 0 {
				return errors.New("power is gone")
			}
			return nil
		}
		allowed := []string{"newer"}
		if ReplaceFile(m, "f", []byte("newer")) != nil {
			allowed = append(allowed, "old")
		}
		m.Crash(random.IntN)
		require.Contains(t, allowed, contents(t, m, "f"))
	}
}
