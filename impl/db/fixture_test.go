package db_test

import (
	"bytes"
	"encoding/binary"
	"errors"
	"flag"
	"fmt"
	"hash/crc32"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.etcd.io/bbolt"

	"github.com/tidemark-project/tidemark/impl/convergence/datadir"
	"github.com/tidemark-project/tidemark/impl/db"
)

var writeFixture = flag.Bool("write-fixture", false, "write the fixture of this format version, if there is none")

// Each directory in testdata was left by kill -9 in an earlier version. Never
// change or remove one: users have directories like them.
func TestEveryEarlierDataDirectoryOpens(t *testing.T) {
	current := filepath.Join("testdata", fmt.Sprint("format-", datadir.FormatVersion))
	if *writeFixture {
		require.NoError(t, os.CopyFS(current, os.DirFS(makeFixture(t))))
	}
	fixtures := must(filepath.Glob("testdata/format-*"))
	require.Contains(t, fixtures, current, "a new format needs a fixture: run this test with -write-fixture")
	for _, fixture := range fixtures {
		ctx, options := t.Context(), member("a")
		options.Members["b"] = "127.0.0.1:0" // over the stored address, which is long gone
		options.Members["c"] = "127.0.0.1:0"
		a := open(t, copyDir(t, fixture), options)
		assert.Equal(t, []string{"b"}, a.Status().Members, "c had left")
		assert.Len(t, a.Tables(), 4)
		assert.Equal(t, map[string][]string{"admins": {"from b", "in the log", "retained", "truncated"}, "\x00é": {""}}, contents(t, a))
		assert.Equal(t, []byte("red"), must(must(a.Register("config")).Get(ctx, "colour")))
		assert.EqualValues(t, -5, must(must(a.Counter("hits")).Get(ctx, "home")))
		assert.Equal(t, []string{""}, must(groups(t, a).Get(ctx, "\x00é")), "keys must hash to the same shards")
		assert.Equal(t, 3, retained(a))

		b := openInMemory(t, member("b", a))
		must(b.Register("config"))
		must(b.Counter("hits"))
		add(t, b, "admins", "today")
		converge(t, a, b)
		assert.Equal(t, contents(t, a), contents(t, b))
	}
}

// makeFixture returns a directory with truncated history, pages, and writes that only the log holds.
func makeFixture(t *testing.T) string {
	ctx, dir := t.Context(), t.TempDir()
	a := open(t, dir, member("a"))
	b, c := openInMemory(t, member("b", a)), openInMemory(t, member("c", a))
	awaitMembers(t, b, "a", "c")
	require.NoError(t, c.Close())
	must(a.Leave(ctx, "c"))
	for i, d := range []*db.DB{a, b} {
		must(d.Register("config"))
		must(d.Set("sessions", db.InRegistry))
		must(must(d.Counter("hits")).Add(ctx, "home", int64(2-9*i)))
	}
	add(t, a, "admins", "truncated", "removed")
	add(t, a, "\x00é", "")
	add(t, b, "admins", "from b")
	converge(t, a, b)
	compacted(t, a, b)
	require.NoError(t, b.Close())
	must(groups(t, a).Edit(ctx, "admins", []string{"retained"}, []string{"removed"}))
	must(must(a.Register("config")).Put(ctx, "colour", []byte("red")))
	require.NoError(t, a.Close())

	options := member("a")
	options.Members["b"] = "127.0.0.1:0"
	options.Config.SyncInterval, options.Config.CompactionInterval = time.Hour, time.Hour
	a = open(t, dir, options)
	time.Sleep(time.Second) // past the first cycle, which comes at once
	add(t, a, "admins", "in the log")
	killed := copyDir(t, dir)
	require.NoError(t, errors.Join(a.Close(), os.RemoveAll(filepath.Join(killed, "reserve"))))
	return killed
}

// These were taken from a node of format 1, by its backup command and from its HTTP API.
func TestEarlierBackupsOpenWholeAndGainTheirDigests(t *testing.T) {
	want := ledger{}
	want.write(t, openInMemory(t, quick("a")), 0, every(1, 150)...)
	saved := filepath.Join(t.TempDir(), "backup")
	require.NoError(t, db.SaveBackup(saved, bytes.NewReader(must(os.ReadFile("testdata/backup-1.stream")))))
	for _, dir := range []string{copyDir(t, "testdata/backup-1"), saved} {
		for range 2 {
			a := open(t, dir, quick("a"))
			require.Zero(t, want.check(t, a))
			require.Empty(t, a.Status().Alarms)
			require.NoError(t, a.Close())
		}
		// A changed row with a valid checksum imitates a leaf that has reverted to an older version. Only
		// the shard's digest shows that.
		require.NoError(t, os.Remove(filepath.Join(dir, datadir.SpareFile)))
		forgeRow(t, dir)
		require.NotZero(t, want.check(t, open(t, dir, quick("a"))))
	}
}

func TestEarlierDirectoryThatHasLostARowIsNotTakenForWhole(t *testing.T) {
	want, damaged := ledger{}, readFiles(t, "testdata/backup-1")
	want.write(t, openInMemory(t, quick("a")), 0, every(1, 150)...)
	state := dissect(t, damaged[datadir.StateFile])
	structuralDamage["a leaf's row count"](state, state)
	damaged[datadir.StateFile] = state.data
	require.NotZero(t, want.check(t, open(t, damaged.write(t), quick("a"))))
}

func TestEarlierDirectoryThatMayHaveLostAShardIsRefused(t *testing.T) {
	path := filepath.Join(copyDir(t, "testdata/backup-1"), datadir.StateFile)
	// With many shards, a bad page of bbolt's directory takes the buckets of some and is itself a fault.
	bolt := must(bbolt.Open(path, 0o600, nil))
	require.NoError(t, bolt.Update(func(tx *bbolt.Tx) error {
		for space := range byte(4) {
			_ = tx.DeleteBucket([]byte{0, 1, space}) // not every space has one
		}
		return nil
	}))
	require.NoError(t, bolt.Close())
	state := dissect(t, must(os.ReadFile(path)))
	clear(state.leaf())
	overwrite(t, path, state.data)

	_, err := db.Open(filepath.Dir(path), quick("a"))
	require.ErrorIs(t, err, db.ErrDamaged)
	require.ErrorContains(t, err, "may have lost a whole shard")
}

// forgeRow changes the end of one cell's row, and then gives the row a valid checksum.
func forgeRow(t *testing.T, dir string) {
	path := filepath.Join(dir, datadir.StateFile)
	cells := dissect(t, must(os.ReadFile(path))).cells
	bolt := must(bbolt.Open(path, 0o600, nil))
	require.NoError(t, bolt.Update(func(tx *bbolt.Tx) error {
		key, row := tx.Bucket(cells).Cursor().First()
		value := slices.Clone(row[:len(row)-crc32.Size])
		value[len(value)-1] ^= 1
		seal := crc32.Checksum(slices.Concat(key, value), crc32.MakeTable(crc32.Castagnoli))
		return tx.Bucket(cells).Put(key, binary.LittleEndian.AppendUint32(value, seal))
	}))
	require.NoError(t, bolt.Close())
}
