package wal

import (
	"fmt"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/tidemark-project/tidemark/impl/platform/vfs"
)

const benchRecordSize = 128

// BenchmarkBareAppend is the disk's own append-and-sync rate, for comparison.
func BenchmarkBareAppend(b *testing.B) {
	f, err := vfs.OS.Create(filepath.Join(b.TempDir(), "bare"))
	require.NoError(b, err)
	record := make([]byte, benchRecordSize)
	for offset := int64(0); b.Loop(); offset += benchRecordSize {
		_, err := f.WriteAt(record, offset)
		require.NoError(b, err)
		require.NoError(b, f.Sync())
	}
	require.NoError(b, f.Close())
}

func BenchmarkCommit(b *testing.B) {
	for _, group := range []int{1, 64} {
		b.Run(fmt.Sprint("records=", group), func(b *testing.B) {
			l, err := Open(vfs.OS, b.TempDir(), Options{})
			require.NoError(b, err)
			records := make([][]byte, group)
			for i := range records {
				records[i] = make([]byte, benchRecordSize)
			}
			for b.Loop() {
				_, err := l.Append(records...)
				require.NoError(b, err)
				require.NoError(b, l.Sync())
			}
			require.NoError(b, l.Close())
		})
	}
}
