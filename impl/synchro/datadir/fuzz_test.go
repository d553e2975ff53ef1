package datadir

import (
	"testing"

	"github.com/stretchr/testify/require"
)

// FuzzSynchroRecord decodes records of the log. What decodes must survive a round trip.
func FuzzSynchroRecord(f *testing.F) {
	f.Add((&record{layout: layout{cluster: "a/1", snapshot: Snapshot{name: "snapshot-1-x", Index: 1}}}).append(nil))
	f.Fuzz(func(t *testing.T, data []byte) {
		if r, err := decodeRecord(data); err == nil {
			again, err := decodeRecord(r.append(nil))
			require.NoError(t, err)
			require.Equal(t, r, again)
		}
	})
}
