package checkedbolt

import (
	"bytes"
	"fmt"
	"io"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	"go.etcd.io/bbolt"
)

// contents is the rows of a file, by bucket and key.
type contents map[string]map[string]string

func (c contents) change(bucket string, clearFirst bool, rows map[string][]byte) Change {
	if clearFirst || c[bucket] == nil {
		c[bucket] = map[string]string{}
	}
	for key, value := range rows {
		c[bucket][key] = string(value)
		if value == nil {
			delete(c[bucket], key)
		}
	}
	if len(c[bucket]) == 0 {
		delete(c, bucket)
	}
	return Change{Bucket: bucket, Clear: clearFirst, Rows: func(yield func(string, []byte) bool) {
		for _, key := range slices.Sorted(maps.Keys(rows)) {
			if !yield(key, rows[key]) {
				return
			}
		}
	}}
}

// randomChange grows, thins or clears a bucket, so that bbolt splits, merges and inlines pages.
func (c contents) randomChange(random *rand.Rand) Change {
	rows, deletes := map[string][]byte{}, []int{0, 30, 100}[random.IntN(3)]
	for range 1 << random.IntN(12) {
		key := fmt.Sprintf("%0*d", 100, random.IntN(2000))
		rows[key] = bytes.Repeat([]byte{byte(random.Int())}, []int{1, 40, 40, 40, 300, 5000}[random.IntN(6)])
		if random.IntN(100) < deletes {
			rows[key] = nil
		}
	}
	return c.change(fmt.Sprint("bucket", random.IntN(3)), random.IntN(15) == 0, rows)
}

func readAll(f *File) (contents, error) {
	found, reader := contents{}, f.NewReader()
	for _, bucket := range f.Buckets() {
		rows := map[string]string{}
		err := reader.Scan(bucket, "", func(key, value []byte) bool {
			rows[string(key)] = string(value)
			found[bucket] = rows
			return true
		})
		if err != nil {
			return nil, err
		}
	}
	return found, nil
}

func requireContents(t *testing.T, want contents, f *File) {
	got, err := readAll(f)
	require.NoError(t, err)
	require.True(t, maps.EqualFunc(want, got, maps.Equal), "the rows differ")
}

func attached(t *testing.T, path string, spare *Spare) *File {
	f, err := Open(path, spare)
	require.NoError(t, err)
	require.NoError(t, f.Attach())
	t.Cleanup(func() { _ = f.Close() }) // some tests have closed it
	return f
}

// filled returns a file with branches, small buckets and free pages.
func filled(t *testing.T) (*File, contents) {
	path := filepath.Join(t.TempDir(), "file")
	require.NoError(t, Create(path))
	f, want := attached(t, path, nil), contents{}
	for round := range 3 {
		rows := map[string][]byte{}
		for i := range 300 {
			rows[fmt.Sprintf("%040d", i)] = fmt.Appendf(nil, "%040d", round)
		}
		require.NoError(t, f.Commit(want.change("large", false, rows), want.change("small", false, map[string][]byte{"k": {byte(round)}})))
	}
	return f, want
}

func overwrite(t *testing.T, f *File, offset uint64, data []byte) {
	file, err := os.OpenFile(f.file.Name(), os.O_WRONLY, 0)
	require.NoError(t, err)
	_, err = file.WriteAt(data, int64(offset))
	require.NoError(t, err)
	require.NoError(t, file.Close())
}

func TestReadsFollowBboltThroughSplitsMergesAndReopenings(t *testing.T) {
	path, random, want := filepath.Join(t.TempDir(), "file"), rand.New(rand.NewPCG(1, 2)), contents{}
	require.NoError(t, Create(path))
	f := attached(t, path, nil)
	for round := range 150 {
		require.NoError(t, f.Commit(want.randomChange(random)))
		requireContents(t, want, f)
		reader := f.NewReader()
		for range 20 {
			key := fmt.Sprintf("%0*d", 100, random.IntN(2000))
			value, err := reader.Get("bucket0", key)
			require.NoError(t, err)
			require.Equal(t, want["bucket0"][key], string(value))
		}
		ended, err := f.Scrub(1 << 30)
		require.NoError(t, err, "a page that is free again is not scrubbed")
		require.True(t, ended)
		if round%10 == 0 {
			spare := f.Spare()
			require.NoError(t, f.Close())
			f = attached(t, path, spare)
		}
	}
}

func TestEveryPageInUseIsCheckedByTheScrubAndByACopy(t *testing.T) {
	f, _ := filled(t)
	v := f.current.Load()
	v.eachPage(func(p *page) {
		whole, err := v.read(p, nil)
		require.NoError(t, err)
		overwrite(t, f, p.id*v.pageSize+10, []byte{whole[10] ^ 1}) // its count of rows
		f.scrubbed = 0
		_, err = f.Scrub(1 << 30)
		require.ErrorIs(t, err, ErrDamaged)
		require.ErrorIs(t, f.Copy(io.Discard), ErrDamaged)
		overwrite(t, f, p.id*v.pageSize, whole)
	})
}

func TestScrubKeepsToItsBudget(t *testing.T) {
	f, _ := filled(t)
	v, pages, calls := f.current.Load(), 0, 0
	v.eachPage(func(*page) { pages++ })
	for ended := false; !ended; calls++ {
		var err error
		ended, err = f.Scrub(int(v.pageSize))
		require.NoError(t, err)
	}
	require.GreaterOrEqual(t, calls, pages)
}

// bbolt would follow this branch round its cycle until the stack overflowed, which no recover survives.
func TestCycleIsRefusedByACommitAndByOpen(t *testing.T) {
	f, want := filled(t)
	v := f.current.Load()
	root := v.buckets["large"]
	overwrite(t, f, root.id*v.pageSize+headerSize+8, native.AppendUint64(nil, root.id))
	requireContents(t, want, f)
	require.ErrorIs(t, f.Commit(contents{}.change("large", false, map[string][]byte{"": {1}})), ErrDamaged)

	reopened, err := Open(f.file.Name(), nil)
	require.NoError(t, err)
	require.ErrorContains(t, reopened.Faults(), "reached twice")
	require.ErrorIs(t, reopened.Attach(), ErrDamaged)
	require.NoError(t, reopened.Close())
}

func TestFreeListThatNamesALivePageIsAFault(t *testing.T) {
	f, want := filled(t)
	v := f.current.Load()
	overwrite(t, f, v.freelist.id*v.pageSize+headerSize, native.AppendUint64(nil, v.buckets["large"].children[0].id))
	reopened, err := Open(f.file.Name(), nil)
	require.NoError(t, err)
	require.ErrorContains(t, reopened.Faults(), "two uses")

	salvaged := filepath.Join(t.TempDir(), "salvaged")
	require.NoError(t, reopened.Salvage(salvaged, func(string, []byte, []byte) bool { return true }))
	require.NoError(t, reopened.Close())
	requireContents(t, want, attached(t, salvaged, nil))
}

func TestDamagedNeighbourOfAMergedLeafFailsTheCommit(t *testing.T) {
	f, want := filled(t)
	v := f.current.Load()
	leaves := v.buckets["large"].children
	second, err := v.read(leaves[1], nil)
	require.NoError(t, err)
	rows := map[string][]byte{}
	for i := 1; i < second.count(); i++ {
		rows[string(second.key(i))] = nil
	}
	overwrite(t, f, leaves[0].id*v.pageSize+10, []byte{2})
	require.ErrorIs(t, f.Commit(want.change("large", false, rows)), ErrDamaged)
}

func TestSpareMakesUpForAnyPageThatItHolds(t *testing.T) {
	f, want := filled(t)
	spare, err := DecodeSpare(f.Spare().Encode())
	require.NoError(t, err)
	require.Len(t, spare.pages, 4, "two meta pages, the directory and a branch")
	for id, whole := range spare.pages {
		overwrite(t, f, id*spare.pageSize, make([]byte, spare.pageSize))
		reopened, err := Open(f.file.Name(), spare)
		require.NoError(t, err)
		require.ErrorContains(t, reopened.Faults(), "differs from its spare")
		requireContents(t, want, reopened)
		require.NoError(t, reopened.Close())
		overwrite(t, f, id*spare.pageSize, whole)
	}
}

func TestTruncatedFileGivesErrors(t *testing.T) {
	f, want := filled(t)
	require.NoError(t, os.Truncate(f.file.Name(), 0))
	_, err := readAll(f)
	require.ErrorIs(t, err, ErrDamaged)
	require.ErrorIs(t, f.Commit(want.change("small", true, nil)), ErrDamaged)
	require.ErrorIs(t, f.Copy(io.Discard), ErrDamaged)
	require.NoError(t, f.Close())
}

func TestFileTruncatedInsideACommitGivesAnError(t *testing.T) {
	f, _ := filled(t)
	err := f.Commit(Change{Bucket: "large", Rows: func(yield func(string, []byte) bool) {
		yield("0", []byte{1})
		require.NoError(t, os.Truncate(f.file.Name(), 0))
	}})
	require.ErrorIs(t, err, ErrDamaged)
	require.NoError(t, f.Close())
}

// during runs a function at a copy's first write.
type during struct {
	bytes.Buffer
	run func()
}

func (d *during) Write(data []byte) (int, error) {
	if d.Len() == 0 {
		d.run()
	}
	return d.Buffer.Write(data)
}

func rewriteLarge(t *testing.T, f *File, want contents, mark byte) {
	rows := map[string][]byte{}
	for i := range 300 {
		rows[fmt.Sprintf("%040d", i)] = bytes.Repeat([]byte{mark}, 3000)
	}
	require.NoError(t, f.Commit(want.change("large", false, rows)))
}

func TestCopyIsOneCommitWithNoDeletedRows(t *testing.T) {
	f, want := filled(t)
	rewriteLarge(t, f, want, 'a')
	rewriteLarge(t, f, want, 'b')
	out := &during{run: func() {
		for range 3 {
			rewriteLarge(t, f, contents{}, 'c')
		}
	}}
	require.NoError(t, f.Copy(out))
	require.NotContains(t, out.String(), "aaaaaaaa")

	path := filepath.Join(t.TempDir(), "copy")
	require.NoError(t, os.WriteFile(path, out.Bytes(), 0o600))
	copied := attached(t, path, nil)
	requireContents(t, want, copied)
	rewriteLarge(t, copied, want, 'd')
	require.NoError(t, copied.bolt.View(func(tx *bbolt.Tx) error { return <-tx.Check() }))
}

func TestCopyGivesWayToCommitsThatOutgrowTheMap(t *testing.T) {
	f, want := filled(t)
	rewriteLarge(t, f, want, 'a')
	out := &during{run: func() {
		f.mapped = 1 << 20 // as if the headroom had been used up
		for range 3 {
			rewriteLarge(t, f, want, 'b')
		}
	}}
	require.ErrorIs(t, f.Copy(out), ErrCopyOvertaken)
	requireContents(t, want, f)
}
