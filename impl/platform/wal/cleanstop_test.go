package wal

import (
	"fmt"
	"slices"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/tidemark-project/tidemark/impl/platform/vfs"
)

// closedLog writes four segments, with a clean stop after every group. It
// returns the disk as it was at each stop.
func closedLog(t *testing.T, text string) (stops []*vfs.Mem, records []string) {
	t.Helper()
	m := vfs.NewMem()
	for i := range 12 {
		l := mustOpen(t, m)
		records = append(records, fmt.Sprint(text, i))
		require.NoError(t, commit(l, records[i]))
		require.NoError(t, l.Close())
		stops = append(stops, m.Clone())
	}
	return stops, records
}

func TestAfterACleanStopAnyDamageIsHarmlessOrRefused(t *testing.T) {
	stops, records := closedLog(t, "record ")
	otherHistory, _ := closedLog(t, "RECORD ")
	intact := stops[len(stops)-1]
	names, err := intact.List("log")
	require.NoError(t, err)
	require.Len(t, names, 5)

	refused := 0
	check := func(what, name string, data []byte) {
		m := intact.Clone()
		require.NoError(t, m.Remove(name))
		if data != nil {
			require.NoError(t, vfs.ReplaceFile(m, name, data))
		}
		if l, err := Open(m.Clone(), "log", small); err == nil {
			require.Equal(t, records, replay(t, l, 1), "%s: %s", name, what)
			return
		}
		require.ErrorAs(t, openUnchanged(t, m), new(*CorruptError), "%s: %s", name, what)
		refused++
	}
	for _, name := range names {
		name = "log/" + name
		data := read(t, intact, name)
		check("deleted", name, nil)
		for at := range data {
			flipped := slices.Clone(data)
			flipped[at] ^= 1 << (at % 8)
			check(fmt.Sprint("flipped at ", at), name, flipped)
			check(fmt.Sprint("cut at ", at), name, data[:at])
			check(fmt.Sprint("zeroed from ", at), name, slices.Concat(data[:at], make([]byte, len(data)-at)))
		}
		for i, other := range slices.Concat(stops, otherHistory) {
			if data, err := vfs.ReadFile(other, name); err == nil {
				check(fmt.Sprint("replaced by version ", i), name, data)
			}
		}
	}
	require.Positive(t, refused)
}

func TestLosingEverySegmentIsRefused(t *testing.T) {
	stops, _ := closedLog(t, "record ")
	require.NoError(t, stops[0].Remove("log/"+segmentName(1)))
	require.ErrorAs(t, openUnchanged(t, stops[0]), new(*CorruptError))
}

func TestACleanStopStaysALowerBoundAfterACrash(t *testing.T) {
	stops, _ := closedLog(t, "record ")
	m, name := stops[1], "log/"+segmentName(1)
	require.NoError(t, commit(mustOpen(t, m), "later"))
	m.Kill()
	require.EqualValues(t, 3, mustOpen(t, m.Clone()).Synced())
	require.NoError(t, vfs.ReplaceFile(m, name, read(t, stops[0], name)))
	require.ErrorContains(t, openUnchanged(t, m), "ends at record 1, but held 2")
}

func TestALogWithNoRecordOfACleanStopOpensWhole(t *testing.T) {
	stops, records := closedLog(t, "record ")
	m := stops[len(stops)-1]
	require.NoError(t, m.Remove("log/"+CleanStopFile))
	require.Equal(t, records, replay(t, mustOpen(t, m), 1))
}

// On a full copy-on-write file system, even an overwrite fails.
func TestOpenReleaseAndCloseNeedNoSpace(t *testing.T) {
	killed, _, _ := filled(t)
	stops, _ := closedLog(t, "record ")
	for _, m := range []*vfs.Mem{killed, stops[len(stops)-1]} {
		m.Fault = func(op vfs.Op, _ string) error {
			if op == vfs.OpWrite {
				return syscall.ENOSPC
			}
			return nil
		}
		l := mustOpen(t, m)
		next := l.Next()
		require.NoError(t, l.Release(next))
		require.NoError(t, l.Close())
		require.Equal(t, next, mustOpen(t, m).Next())
	}
}
