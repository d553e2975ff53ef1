package db_test

import (
	"context"
	"io/fs"
	"path/filepath"
	"strconv"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tidemark-project/tidemark/impl/db"
	"github.com/tidemark-project/tidemark/impl/platform/vfs"
)

// smallDisk is a directory with a capacity. All its files count towards that, but bbolt does not
// write through this type, so only writes to the other files can fail.
type smallDisk struct {
	vfs.FS
	dir      string
	capacity atomic.Int64
}

type smallDiskFile struct {
	vfs.File
	disk *smallDisk
}

func newSmallDisk(t *testing.T, capacity int64) *smallDisk {
	disk := &smallDisk{FS: vfs.OS, dir: t.TempDir()}
	disk.capacity.Store(capacity)
	return disk
}

func (s *smallDisk) used() (bytes int64) {
	_ = filepath.WalkDir(s.dir, func(_ string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			if info, err := entry.Info(); err == nil { // a file may go meanwhile
				bytes += info.Size()
			}
		}
		return nil
	})
	return bytes
}

func (s *smallDisk) Available(string) (int64, error) { return max(0, s.capacity.Load()-s.used()), nil }

func (s *smallDisk) Open(name string) (vfs.File, error) {
	file, err := s.FS.Open(name)
	return smallDiskFile{file, s}, err
}

func (s *smallDisk) Create(name string) (vfs.File, error) {
	file, err := s.FS.Create(name)
	return smallDiskFile{file, s}, err
}

// WriteAt needs room even for an overwrite, as on a copy-on-write file system.
func (f smallDiskFile) WriteAt(data []byte, at int64) (int, error) {
	if must(f.disk.Available("")) < int64(len(data)) {
		return 0, syscall.ENOSPC
	}
	return f.File.WriteAt(data, at)
}

// withDeadMember opens a on the disk, with a member that has come and gone.
func withDeadMember(t *testing.T, disk *smallDisk) *db.DB {
	a := must(db.OpenOn(disk, disk.dir, member("a")))
	t.Cleanup(func() { assert.NoError(t, a.Close()) })
	live, dead := openInMemory(t, member("live", a)), openInMemory(t, member("dead", a))
	must(live.Register("blobs"))
	awaitMembers(t, a, "dead", "live")
	require.NoError(t, a.WaitAllReplicated(t.Context()))
	require.NoError(t, dead.Close())
	return a
}

// A checkpoint rewrites whole pages of the tree, and a page has a random number of operations. These are
// small enough for the longest page to fit in the reserve of a small disk.
const blobSize = 2000

func putBlob(t *testing.T, d *db.DB, i int) error {
	blobs, err := d.Register("blobs")
	if err == nil {
		_, err = blobs.Put(t.Context(), strconv.Itoa(i%4), append(make([]byte, blobSize), strconv.Itoa(i)...))
	}
	return err
}

func TestLeaveMendsADiskThatADeadMemberHasFilled(t *testing.T) {
	disk := newSmallDisk(t, 8<<20)
	a := withDeadMember(t, disk)
	written := 0
	var err error
	for ; err == nil; written++ {
		err = putBlob(t, a, written)
	}
	require.ErrorIs(t, err, syscall.ENOSPC)
	// A checkpoint may still release enough of the log for some more writes, but the node must not
	// spend its reserve on them.
	lastTaken := time.Now()
	eventually(t, func() bool {
		if err := putBlob(t, a, written); err == nil {
			lastTaken = time.Now()
		} else {
			assert.ErrorIs(t, err, syscall.ENOSPC)
		}
		return time.Since(lastTaken) > time.Second && alarmed(a, db.AlarmStorage)
	})

	_, err = a.Leave(t.Context(), "dead")
	require.NoError(t, err)
	compacted(t, a)
	// It now takes as many writes again, with no more room than before.
	for i := range written {
		eventually(t, func() bool { return putBlob(t, a, i) == nil })
	}
	assert.LessOrEqual(t, disk.used(), disk.capacity.Load())
}

// lateDisk does not tell its free space until the channel is closed.
type lateDisk struct {
	*smallDisk
	answer chan struct{}
}

func (l lateDisk) Available(dir string) (int64, error) {
	<-l.answer
	return l.smallDisk.Available(dir)
}

func TestWritersDoNotOutrunALateCheckOfTheRoom(t *testing.T) {
	disk := lateDisk{newSmallDisk(t, 16<<20), make(chan struct{})}
	a := must(db.OpenOn(disk, disk.dir, quick("a")))
	defer func() { assert.NoError(t, a.Close()) }()
	blobs := must(a.Register("blobs"))
	ctx, cancel := context.WithTimeout(t.Context(), 500*time.Millisecond)
	defer cancel()
	var err error
	for err == nil {
		_, err = blobs.Put(ctx, "k", make([]byte, 20_000))
	}
	close(disk.answer)
	require.ErrorIs(t, err, context.DeadlineExceeded)
	assert.Less(t, a.Status().Traffic.LogBytes, uint64(100_000))
	require.NoError(t, putBlob(t, a, 0))
}

func TestLeaveIsStoredOnADiskThatOthersHaveFilled(t *testing.T) {
	disk := newSmallDisk(t, 1<<30)
	a := withDeadMember(t, disk)
	require.NoError(t, putBlob(t, a, 0))
	disk.capacity.Store(disk.used())

	_, err := a.Leave(t.Context(), "dead")
	require.NoError(t, err)
	require.NoError(t, a.Close())
	assert.Equal(t, []string{"live"}, open(t, disk.dir, member("a")).Status().Members)
}

func TestFullNodeTakesWritesOnceThereIsRoom(t *testing.T) {
	disk := newSmallDisk(t, 1<<30)
	a := withDeadMember(t, disk)
	require.NoError(t, putBlob(t, a, 0))
	disk.capacity.Store(disk.used())
	require.ErrorIs(t, putBlob(t, a, 1), syscall.ENOSPC)

	disk.capacity.Add(4 << 20)
	eventually(t, func() bool { return putBlob(t, a, 2) == nil && a.Err() == nil })
}
