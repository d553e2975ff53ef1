package db_test

import (
	"crypto/sha256"
	"io/fs"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/tidemark-project/tidemark/impl/db"
)

// eventually waits for something that must come, however busy the machine is.
func eventually(tb testing.TB, holds func() bool, about ...any) {
	tb.Helper()
	require.Eventually(tb, holds, time.Duration(sized(1, 30))*time.Minute, time.Duration(sized(5, 50))*time.Millisecond, about...)
}

var clusterKey = db.NewKey()

// quick returns options with few shards, short intervals and no logging.
func quick(name string) db.Options {
	config := db.DefaultConfig()
	config.Shards, config.RegistryShards = 2, 1
	config.SyncInterval, config.CompactionInterval = 10*time.Millisecond, 20*time.Millisecond
	return db.Options{Name: name, Config: &config, Logger: slog.New(slog.DiscardHandler)}
}

// member returns the options of quick, with a cluster key and the addresses of the given members.
func member(name string, others ...*db.DB) db.Options {
	options := quick(name)
	options.Key, options.Members = clusterKey, map[string]string{}
	for _, other := range others {
		options.Members[other.Status().Name] = other.Addr()
	}
	return options
}

func open(tb testing.TB, dir string, options db.Options) *db.DB {
	d, err := db.Open(dir, options)
	require.NoError(tb, err)
	tb.Cleanup(func() { require.NoError(tb, d.Close()) })
	return d
}

func openInMemory(tb testing.TB, options db.Options) *db.DB {
	d, err := db.OpenInMemory(options)
	require.NoError(tb, err)
	tb.Cleanup(func() { require.NoError(tb, d.Close()) })
	return d
}

func groups(tb testing.TB, d *db.DB) *db.Set {
	set, err := d.Set("groups")
	require.NoError(tb, err)
	return set
}

func add(tb testing.TB, d *db.DB, key string, elements ...string) db.Receipt {
	receipt, err := groups(tb, d).Add(tb.Context(), key, elements...)
	require.NoError(tb, err)
	return receipt
}

// contents returns every set of the table "groups".
func contents(tb testing.TB, d *db.DB) map[string][]string {
	sets := map[string][]string{}
	for entry, err := range groups(tb, d).Scan(tb.Context(), "") {
		require.NoError(tb, err)
		sets[entry.Key] = entry.Value
	}
	return sets
}

func converge(tb testing.TB, members ...*db.DB) {
	eventually(tb, func() bool {
		hash := members[0].Status().FrontierHash
		return !slices.ContainsFunc(members, func(d *db.DB) bool { return d.Status().FrontierHash != hash })
	}, "the frontiers stay apart")
}

func total(d *db.DB, of func(db.ShardStatus) int) (sum int) {
	for _, shard := range d.Status().Shards {
		sum += of(shard)
	}
	return sum
}

func retained(d *db.DB) int { return total(d, func(s db.ShardStatus) int { return s.Retained }) }

func installs(d *db.DB) int {
	return total(d, func(s db.ShardStatus) int { return int(s.Counters.Installs) })
}

// compacted waits until the members have truncated their history, so that a newcomer needs a snapshot.
func compacted(tb testing.TB, members ...*db.DB) {
	for _, d := range members {
		eventually(tb, func() bool { return retained(d) == 0 }, "history stays")
	}
}

func alarmed(d *db.DB, name string) bool {
	return slices.ContainsFunc(d.Status().Alarms, func(alarm db.Alarm) bool { return alarm.Name == name })
}

// fingerprint identifies the names and contents of the files in a directory.
func fingerprint(t *testing.T, dir string) map[string][sha256.Size]byte {
	files := map[string][sha256.Size]byte{}
	require.NoError(t, filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		data, err := os.ReadFile(path)
		files[path] = sha256.Sum256(data)
		return err
	}))
	return files
}

func copyDir(t *testing.T, from string) string {
	to := t.TempDir()
	require.NoError(t, os.CopyFS(to, os.DirFS(from)))
	return to
}

// logbook keeps what a database logs.
type logbook struct {
	mu   sync.Mutex
	text strings.Builder
}

func (l *logbook) Write(line []byte) (int, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.text.Write(line)
}

func (l *logbook) logger() *slog.Logger { return slog.New(slog.NewTextHandler(l, nil)) }

func (l *logbook) await(t *testing.T, text string) {
	eventually(t, func() bool {
		l.mu.Lock()
		defer l.mu.Unlock()
		return strings.Contains(l.text.String(), text)
	}, "never logged: %s", text)
}
