package wal

import (
	"fmt"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/tidemark-project/tidemark/impl/platform/vfs"
)

func TestDamageBeforeAPositionCostsNoRecordBehindIt(t *testing.T) {
	intact := vfs.NewMem()
	l := mustOpen(t, intact)
	var records []string
	for i := range 12 {
		records = append(records, fmt.Sprint("record ", i))
		require.NoError(t, commit(l, records[i]))
	}
	intact.Kill()
	names, err := intact.List("log")
	require.NoError(t, err)
	for index := uint64(1); index <= 13; index++ {
		at, found := l.PositionBefore(index)
		require.True(t, found)
		require.Equal(t, index, at.Index)
		for _, name := range names {
			first, _ := parseSegmentName(name)
			data := read(t, intact, "log/"+name)
			for offset := 0; offset < len(data); offset += 5 {
				m, flipped := intact.Clone(), slices.Clone(data)
				flipped[offset] ^= 1
				require.NoError(t, vfs.ReplaceFile(m, "log/"+name, flipped))
				err := DropBefore(m, "log", at)
				if first < at.Segment || (first == at.Segment && int64(offset) < at.Offset) {
					require.NoError(t, err, "%s at %d, from record %d", name, offset, index)
				}
				if err != nil {
					require.ErrorAs(t, err, new(*CorruptError))
					require.Equal(t, flipped, read(t, m, "log/"+name))
					continue
				}
				require.NoError(t, DropBefore(m, "log", at), "it can be repeated")
				mended := mustOpen(t, m)
				require.Equal(t, index, mended.First())
				require.True(t, slices.Equal(records[index-1:], replay(t, mended, index)), "%s at %d, from record %d", name, offset, index)
			}
		}
	}
}
