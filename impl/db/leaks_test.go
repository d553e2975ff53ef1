package db_test

import (
	"encoding/hex"
	"encoding/json"
	"fmt"
	"log/slog"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tidemark-project/tidemark/impl/db"
)

func TestSnapshotOfTheRegistryTouchesNoDisk(t *testing.T) {
	dirA, dirC := t.TempDir(), t.TempDir()
	a := open(t, dirA, member("a"))
	b := openInMemory(t, member("b", a))
	must(b.Set("sessions", db.InRegistry))
	must(must(a.Set("sessions", db.InRegistry)).Add(t.Context(), "k", "secret"))
	compacted(t, a, b)
	c := open(t, dirC, member("c", a))
	must(c.Set("sessions", db.InRegistry))
	eventually(t, func() bool { return installs(c) > 0 })
	for _, dir := range []string{dirA, dirC} {
		assert.NoDirExists(t, filepath.Join(dir, "log", "spool"))
	}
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
	require.NoError(t, d.Close()) // close it first, since printing reads its fields without the lock
	fmt.Fprintf(&printed, "%+v", d)
	for _, leak := range []string{"171 171", "171,171", "0xab, 0xab", hex.EncodeToString(options.Key[:4]), `\xab\xab`, "\xab\xab"} {
		assert.NotContains(t, printed.String(), leak)
	}
}
