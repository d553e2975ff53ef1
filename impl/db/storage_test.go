package db_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.etcd.io/bbolt"

	"github.com/tidemark-project/tidemark/impl/convergence/datadir"
	"github.com/tidemark-project/tidemark/impl/db"
	"github.com/tidemark-project/tidemark/impl/platform/vfs"
)

const firstSegment = datadir.LogDir + "/00000000000000000001.wal"

func editFile(t *testing.T, path string, edit func([]byte) []byte) {
	require.NoError(t, os.WriteFile(path, edit(must(os.ReadFile(path))), 0o600))
}

// spoil changes every copy of a text in a file.
func spoil(t *testing.T, path, text string) {
	editFile(t, path, func(data []byte) []byte {
		require.Contains(t, string(data), text)
		return bytes.ReplaceAll(data, []byte(text), []byte(strings.ToUpper(text)))
	})
}

// killed returns a directory as kill -9 leaves it: with writes that only the log holds.
func killed(t *testing.T, elements ...string) string {
	dir, options := t.TempDir(), quick("a")
	options.Config.SyncInterval, options.Config.CompactionInterval = time.Hour, time.Hour
	d := open(t, dir, options)
	time.Sleep(300 * time.Millisecond) // past the first cycle, which comes at once
	for _, element := range elements {
		add(t, d, "k", element)
	}
	require.Zero(t, d.Status().Traffic.Checkpoints)
	return copyDir(t, dir)
}

func TestBadDirectoryIsRefusedAndLeftAlone(t *testing.T) {
	good := t.TempDir()
	d := open(t, good, quick("a"))
	add(t, d, "k", "first")
	add(t, d, "k", "second")
	require.NoError(t, d.Close())
	require.NoError(t, os.Remove(filepath.Join(good, datadir.SpareFile))) // the spare copy would repair most of these faults

	state := func(dir string) string { return filepath.Join(dir, datadir.StateFile) }
	for name, c := range map[string]struct {
		spoil func(dir string, options *db.Options)
		want  error
		says  string
	}{
		"in use": {func(dir string, _ *db.Options) { open(t, dir, quick("a")) }, db.ErrLocked, "in use"},
		"state file in use": {func(dir string, _ *db.Options) {
			bolt := must(bbolt.Open(state(dir), 0o600, nil))
			t.Cleanup(func() { require.NoError(t, bolt.Close()) })
		}, db.ErrLocked, "state.db"},
		"another name":    {func(_ string, o *db.Options) { o.Name = "b" }, db.ErrMismatch, `belongs to node "a"`},
		"shard count":     {func(_ string, o *db.Options) { o.Config.Shards = 3 }, db.ErrMismatch, "db.main.shard_count = 2, not 3"},
		"registry shards": {func(_ string, o *db.Options) { o.Config.RegistryShards = 3 }, db.ErrMismatch, "db.registry.shard_count"},
		"newer format": {func(dir string, _ *db.Options) {
			bolt := must(bbolt.Open(state(dir), 0o600, nil))
			require.NoError(t, bolt.Update(func(tx *bbolt.Tx) error {
				return tx.Bucket([]byte("meta")).Put([]byte("format"), []byte(strconv.Itoa(datadir.FormatVersion+1)))
			}))
			require.NoError(t, bolt.Close())
		}, db.ErrFormat, "newer release"},
		"damaged log": {func(dir string, _ *db.Options) {
			require.NoError(t, errors.Join(os.RemoveAll(dir), os.CopyFS(dir, os.DirFS(killed(t, "first", "second")))))
			spoil(t, filepath.Join(dir, firstSegment), "first")
		}, db.ErrDamaged, ".wal is damaged at byte"},
		"no log":      {func(dir string, _ *db.Options) { require.NoError(t, os.Remove(filepath.Join(dir, firstSegment))) }, db.ErrDamaged, "missing"},
		"no state":    {func(dir string, _ *db.Options) { require.NoError(t, os.Remove(state(dir))) }, db.ErrDamaged, "state.db is missing"},
		"empty state": {func(dir string, _ *db.Options) { require.NoError(t, os.Truncate(state(dir), 0)) }, db.ErrDamaged, "empty"},
		"short state": {func(dir string, _ *db.Options) {
			require.NoError(t, os.Truncate(state(dir), int64(2*os.Getpagesize()))) // the third page may hold every row
		}, db.ErrDamaged, "state.db"},
		"text for state": {func(dir string, _ *db.Options) {
			editFile(t, state(dir), func([]byte) []byte { return bytes.Repeat([]byte("text\n"), 9999) })
		}, db.ErrDamaged, "state.db"},
		"zeroed pages": {func(dir string, _ *db.Options) {
			editFile(t, state(dir), func(data []byte) []byte { clear(data[2*os.Getpagesize():]); return data })
		}, db.ErrDamaged, "state.db"},
	} {
		dir, options := copyDir(t, good), quick("a")
		c.spoil(dir, &options)
		before := fingerprint(t, dir)
		for range 2 { // twice, to show that a refused open leaves no lock behind
			_, err := db.Open(dir, options)
			require.ErrorIs(t, err, c.want, name)
			require.ErrorContains(t, err, c.says, name)
		}
		if name != "in use" { // a directory in use changes, because its owner writes to it
			assert.Equal(t, before, fingerprint(t, dir), name)
		}
	}
}

func TestTornTailIsDropped(t *testing.T) {
	dir := killed(t, "kept", "torn")
	editFile(t, filepath.Join(dir, firstSegment), func(data []byte) []byte { return data[:bytes.Index(data, []byte("torn"))+2] })
	assert.Equal(t, map[string][]string{"k": {"kept"}}, contents(t, open(t, dir, quick("a"))))
}

// faultyFS is the real file system, with a hook before each sync.
type faultyFS struct {
	vfs.FS
	beforeSync atomic.Pointer[func() error]
}

type faultyFile struct {
	vfs.File
	fs *faultyFS
}

func (f *faultyFS) Open(name string) (vfs.File, error) {
	file, err := f.FS.Open(name)
	return faultyFile{file, f}, err
}

func (f faultyFile) Sync() error {
	if hook := f.fs.beforeSync.Load(); hook != nil {
		if err := (*hook)(); err != nil {
			return err
		}
	}
	return f.File.Sync()
}

func openFaulty(t *testing.T, dir string, options db.Options) (*db.DB, *faultyFS) {
	fsys := &faultyFS{FS: vfs.OS}
	d := must(db.OpenOn(fsys, dir, options))
	t.Cleanup(func() { require.NoError(t, d.Close()) })
	return d, fsys
}

func TestFailedSyncFailsTheWriteAndTheNodeRecovers(t *testing.T) {
	ctx := t.Context()
	a, fsys := openFaulty(t, t.TempDir(), member("a"))
	b, set := openInMemory(t, member("b", a)), groups(t, a)
	add(t, a, "k", "before")
	require.NoError(t, a.WaitReady(ctx))

	fsys.beforeSync.Store(new(func() error { return syscall.EIO }))
	_, err := set.Add(ctx, "doubtful", "x")
	require.ErrorIs(t, err, db.ErrStorage)
	require.ErrorIs(t, err, syscall.EIO)
	_, err = set.Add(ctx, "k", "refused")
	require.ErrorIs(t, err, db.ErrStorage)
	require.NotErrorIs(t, err, db.ErrInDoubt)
	assert.True(t, alarmed(a, db.AlarmStorage))
	assert.Equal(t, []string{"before"}, must(set.Get(ctx, "k")))
	add(t, b, "k", "elsewhere")

	fsys.beforeSync.Store(nil)
	eventually(t, func() bool { return !alarmed(a, db.AlarmStorage) })
	add(t, a, "k", "after")
	converge(t, a, b)
	assert.Equal(t, []string{"after", "before", "elsewhere"}, contents(t, b)["k"])
	assert.Equal(t, contents(t, a), contents(t, b))
}

// cancelAtNextSync returns a context that ends when a sync begins. The sync waits until the channel is closed.
func cancelAtNextSync(t *testing.T, fsys *faultyFS) (context.Context, chan<- struct{}) {
	ctx, cancel := context.WithCancel(t.Context())
	resume := make(chan struct{})
	fsys.beforeSync.Store(new(func() error {
		cancel()
		<-resume
		return nil
	}))
	return ctx, resume
}

func TestWriteIsNeitherAcknowledgedNorReadBeforeItsSync(t *testing.T) {
	d, fsys := openFaulty(t, t.TempDir(), quick("a"))
	add(t, d, "other", "x")
	ctx, resume := cancelAtNextSync(t, fsys)
	_, err := groups(t, d).Add(ctx, "k", "x")
	assert.Empty(t, contents(t, d)["k"])
	close(resume)
	require.ErrorIs(t, err, context.Canceled)
	require.ErrorIs(t, err, db.ErrInDoubt)
	eventually(t, func() bool { return len(contents(t, d)["k"]) == 1 })
}

func TestLeaveThatIsCutShortIsInDoubt(t *testing.T) {
	options := member("a")
	options.Members["b"] = ""
	d, fsys := openFaulty(t, t.TempDir(), options)
	add(t, d, "k", "x")
	ctx, resume := cancelAtNextSync(t, fsys)
	_, err := d.Leave(ctx, "b")
	close(resume)
	require.ErrorIs(t, err, context.Canceled)
	require.ErrorIs(t, err, db.ErrInDoubt)
}

func TestTableOpenedJustBeforeCloseIsRemembered(t *testing.T) {
	dir := t.TempDir()
	d, fsys := openFaulty(t, dir, quick("a"))
	var slowed atomic.Bool
	fsys.beforeSync.Store(new(func() error {
		slowed.Store(true)
		time.Sleep(100 * time.Millisecond)
		return nil
	}))
	must(d.Set("first"))
	eventually(t, slowed.Load)
	must(d.Set("second")) // its record waits behind a sync
	require.NoError(t, d.Close())
	assert.Len(t, open(t, dir, quick("a")).Tables(), 2)
}

// The limit on the size of files stands in for a full disk, for bbolt and the log alike.
func TestFullDiskLosesNothingAcknowledged(t *testing.T) {
	// The limit covers the whole process, and so would also fail the log that go test keeps for its cache.
	const inChild = "TIDEMARK_TEST_FILE_SIZE_LIMIT"
	if os.Getenv(inChild) == "" {
		child := exec.CommandContext(t.Context(), must(os.Executable()), "-test.v", "-test.run=^"+t.Name()+"$")
		child.Env = append(os.Environ(), inChild+"=1")
		output, err := child.CombinedOutput()
		require.NoError(t, err, "%s", output)
		require.Contains(t, string(output), "--- PASS: "+t.Name())
		return
	}
	var unlimited syscall.Rlimit
	require.NoError(t, syscall.Getrlimit(syscall.RLIMIT_FSIZE, &unlimited))
	makeRoom := func() { require.NoError(t, syscall.Setrlimit(syscall.RLIMIT_FSIZE, &unlimited)) }
	defer makeRoom()

	// The log is the first to fill when values are replaced, and the state file when they are kept.
	for file, keys := range map[string]int{".wal": 1, "resize": 1 << 20} {
		dir, acknowledged := t.TempDir(), map[string][]byte{}
		d := open(t, dir, quick("a"))
		blobs := must(d.Register("blobs"))
		require.NoError(t, syscall.Setrlimit(syscall.RLIMIT_FSIZE, &syscall.Rlimit{Cur: 2 << 20, Max: unlimited.Max}))
		var err error
		for i := 0; err == nil; i++ {
			key, value := strconv.Itoa(i%keys), fmt.Appendf(make([]byte, 30_000), "%09d", i)
			_, err = blobs.Put(t.Context(), key, value)
			if err == nil {
				acknowledged[key] = value
				eventually(t, func() bool { return retained(d) == 0 || alarmed(d, db.AlarmStorage) })
			}
		}
		require.ErrorIs(t, err, db.ErrStorage)
		require.ErrorContains(t, err, file)

		makeRoom()
		eventually(t, func() bool {
			_, err := blobs.Put(t.Context(), "after", nil)
			return err == nil
		})
		require.NoError(t, d.Close())
		blobs = must(open(t, dir, quick("a")).Register("blobs"))
		for key, value := range acknowledged {
			require.GreaterOrEqual(t, bytes.Compare(must(blobs.Get(t.Context(), key)), value), 0, key)
		}
	}
}

func TestLogIsReleasedBehindTheCheckpoints(t *testing.T) {
	dir := t.TempDir()
	d := open(t, dir, quick("a"))
	blobs := must(d.Register("blobs"))
	for range 200 {
		must(blobs.Put(t.Context(), "k", make([]byte, db.MaxValueSize)))
	}
	eventually(t, func() bool {
		_, err := os.Stat(filepath.Join(dir, firstSegment))
		return os.IsNotExist(err)
	})
	require.NoError(t, d.Close())
	assert.Len(t, must(must(open(t, dir, quick("a")).Register("blobs")).Get(t.Context(), "k")), db.MaxValueSize)
}

func TestBackupUnderLoadIsOneMoment(t *testing.T) {
	d := open(t, t.TempDir(), quick("a"))
	set := groups(t, d)
	ctx, stop := context.WithCancel(t.Context())
	var acknowledged atomic.Int64
	var writer sync.WaitGroup
	writer.Go(func() {
		for i := 0; ctx.Err() == nil; i++ {
			if _, err := set.Add(ctx, fmt.Sprintf("%06d", i), "x"); err == nil {
				acknowledged.Add(1)
			}
		}
	})
	eventually(t, func() bool { return acknowledged.Load() > 50 })
	before, backup := acknowledged.Load(), filepath.Join(t.TempDir(), "backup")
	require.NoError(t, d.Backup(ctx, backup))
	stop()
	writer.Wait()

	require.ErrorContains(t, d.Backup(t.Context(), backup), "not empty")
	copied := contents(t, open(t, backup, quick("a")))
	assert.GreaterOrEqual(t, int64(len(copied)), before)
	for i := range len(copied) {
		require.Contains(t, copied, fmt.Sprintf("%06d", i))
	}
}

func TestBackupThatIsCutShortLeavesNothing(t *testing.T) {
	d := open(t, t.TempDir(), quick("a"))
	add(t, d, "k", "x")
	var whole bytes.Buffer
	require.NoError(t, d.WriteBackup(t.Context(), &whole))
	for _, size := range []int{0, 100, whole.Len() / 2, whole.Len() - 1} {
		dir := t.TempDir()
		require.ErrorIs(t, db.SaveBackup(dir, bytes.NewReader(whole.Bytes()[:size])), db.ErrDamaged)
		assert.Empty(t, fingerprint(t, dir))
	}
}
