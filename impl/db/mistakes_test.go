package db_test

import (
	"encoding/hex"
	"encoding/json"
	"fmt"
	"io"
	"log/slog"
	"runtime"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tidemark-project/tidemark/impl/db"
	"github.com/tidemark-project/tidemark/impl/node"
)

// addBehindAWrongTable has b open "users" as a counter, and then add to 50 sets of an old table.
func addBehindAWrongTable(t *testing.T, b *db.DB) {
	users := must(b.Counter("users"))
	for i := range 50 {
		must(users.Add(t.Context(), strconv.Itoa(i), 1))
		add(t, b, strconv.Itoa(i), "x")
	}
}

func TestWrongTableBlocksNoOtherAfterItsNodeIsGone(t *testing.T) {
	a := open(t, t.TempDir(), member("a"))
	b, c := open(t, t.TempDir(), member("b", a)), open(t, t.TempDir(), member("c", a))
	groups(t, a)
	groups(t, c)
	awaitMembers(t, b, "a", "c")
	awaitMembers(t, c, "a", "b")
	addBehindAWrongTable(t, b)
	must(a.Set("users"))
	must(c.Set("users"))
	eventually(t, func() bool { return len(contents(t, a)) == 50 }, "the adds are held")
	require.NoError(t, b.Close())

	b = open(t, t.TempDir(), member("b", a))
	groups(t, b)
	must(b.Set("users"))
	converge(t, a, b, c)
	compacted(t, a, b, c)
	for _, d := range []*db.DB{a, b, c} {
		assert.Len(t, contents(t, d), 50)
		eventually(t, func() bool { return !alarmed(d, node.AlarmConflict) })
	}
}

func TestNodeWithTheWrongTypeStartsAgainWithTheRightOne(t *testing.T) {
	dir := t.TempDir()
	a := open(t, t.TempDir(), member("a"))
	b := open(t, dir, member("b", a))
	must(must(a.Set("users")).Add(t.Context(), "k", "ada"))
	addBehindAWrongTable(t, b)
	eventually(t, func() bool { return alarmed(b, node.AlarmConflict) })
	converge(t, a, b)
	require.NoError(t, b.Close())

	b = open(t, dir, member("b", a))
	_, err := b.Register("users")
	require.ErrorIs(t, err, db.ErrTableType, "no member has that type")
	assert.Equal(t, []string{"ada"}, must(must(b.Set("users")).Get(t.Context(), "k")))
	eventually(t, func() bool { return !alarmed(a, node.AlarmConflict) })
	require.NoError(t, b.Close())

	b = open(t, dir, member("b", a))
	assert.EqualValues(t, 1, must(must(b.Counter("users")).Get(t.Context(), "7")), "the mistaken writes are kept")
}

func TestHistoryInMemoryIsBoundedWhileAMemberIsDead(t *testing.T) {
	heap := func() int64 {
		var stats runtime.MemStats
		runtime.GC()
		runtime.ReadMemStats(&stats)
		return int64(stats.HeapAlloc)
	}
	for name, table := range map[string][]db.TableOption{"registry": {db.InRegistry}, "OpenInMemory": nil} {
		t.Run(name, func(t *testing.T) {
			a := openInMemory(t, member("a"))
			b := openInMemory(t, member("b", a))
			blobs := must(a.Register("blobs", table...))
			awaitMembers(t, a, "b")
			require.NoError(t, b.Close())

			const writes, size = 2000, 50_000 // 100 MB of history, for 100 KB of data
			before := heap()
			for i := range writes {
				must(blobs.Put(t.Context(), strconv.Itoa(i%2), fmt.Appendf(make([]byte, size), "%d", i)))
			}
			eventually(t, func() bool { return retained(a)*size <= 16<<20 && heap()-before < 64<<20 }, "history stays")

			b = openInMemory(t, member("b", a))
			blobs = must(b.Register("blobs", table...))
			converge(t, a, b)
			assert.Equal(t, "1999", string(must(blobs.Get(t.Context(), "1"))[size:]))
		})
	}
}

func TestCloseDoesNotWaitForAStalledBackup(t *testing.T) {
	d := must(db.Open(t.TempDir(), quick("a")))
	add(t, d, "k", "x")
	reader, stalled := io.Pipe()
	backedUp, closed := make(chan error), make(chan error, 1)
	go func() { backedUp <- d.WriteBackup(t.Context(), stalled) }()
	must(reader.Read(make([]byte, 1)))

	go func() { closed <- d.Close() }()
	eventually(t, func() bool { return len(closed) > 0 }, "Close hangs")
	require.NoError(t, <-closed)
	go func() { _, _ = io.Copy(io.Discard, reader) }() // it ends when the pipe closes
	require.ErrorIs(t, <-backedUp, db.ErrClosed)
	require.NoError(t, stalled.Close())
}

func TestClusterKeyIsNeverPrinted(t *testing.T) {
	options := member("a")
	for i := range options.Key {
		options.Key[i] = 171
	}
	d := openInMemory(t, options)
	settings := struct{ Key db.Key }{options.Key}
	var printed strings.Builder
	for _, value := range []any{options.Key, &options.Key, options, settings, []db.Key{options.Key}} {
		for _, verb := range []string{"%v", "%+v", "%#v", "%s", "%q", "%x", "%d"} {
			fmt.Fprintf(&printed, verb, value)
		}
		slog.New(slog.NewJSONHandler(&printed, nil)).Info("", "value", value)
		slog.New(slog.NewTextHandler(&printed, nil)).Info("", "value", value)
	}
	printed.Write(must(json.Marshal(settings)))
	require.NoError(t, d.Close()) // printing reads it without its lock
	fmt.Fprintf(&printed, "%+v", d)
	for _, leak := range []string{"171 171", "171,171", "0xab, 0xab", hex.EncodeToString(options.Key[:4]), `\xab\xab`, "\xab\xab"} {
		assert.NotContains(t, printed.String(), leak)
	}
}
