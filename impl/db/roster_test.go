package db_test

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tidemark-project/tidemark/impl/convergence/datadir"
	"github.com/tidemark-project/tidemark/impl/db"
)

func TestRosterOfManyBlocksSurvivesACrashABackupAndDamage(t *testing.T) {
	t.Parallel()
	const tables = 900
	dir, backup := t.TempDir(), t.TempDir()
	options := quick("a")
	options.Config.CompactionInterval = time.Hour // so that no checkpoint changes the files while they are copied
	d := open(t, dir, options)
	for i := range tables {
		must(d.Counter(fmt.Sprintf("table-%04d", i)))
		if i%300 == 150 { // so that the stored roster grows, and begins again
			require.NoError(t, d.Backup(t.Context(), t.TempDir()))
		}
	}
	must(must(d.Counter("table-0000")).Add(t.Context(), "k", 1)) // its sync covers the tables' records
	crashed := copyDir(t, dir)
	require.NoError(t, d.Backup(t.Context(), backup))
	require.NoError(t, d.Close())

	path := filepath.Join(dir, datadir.StateFile)
	require.NoError(t, os.WriteFile(path, bytes.ReplaceAll(must(os.ReadFile(path)), []byte("table-0300"), []byte("table-0X00")), 0o600))
	withoutSpare := copyDir(t, dir)
	require.NoError(t, os.Remove(filepath.Join(withoutSpare, datadir.SpareFile)))
	_, err := db.Open(withoutSpare, quick("a"))
	require.ErrorIs(t, err, db.ErrDamaged)

	for _, dir := range []string{crashed, backup, dir} {
		found := open(t, dir, quick("a")).Tables()
		require.Len(t, found, tables)
		assert.Equal(t, "table-0300", found[300].Name)
	}
}
