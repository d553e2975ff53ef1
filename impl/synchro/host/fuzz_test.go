package host

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/tidemark-project/tidemark/impl/synchro/replica"
)

// FuzzSynchroFormats gives the same bytes to each of the node's own decoders.
func FuzzSynchroFormats(f *testing.F) {
	f.Add((&record{layout: layout{cluster: "a/1", snapshot: snapshot{"snapshot-1-x", 1}}}).append(nil))
	f.Add(piece{"id", "a/1", (&replica.Message{Type: replica.MsgSnapshot, From: "a"}).Append(nil)}.frame(frameOffer))
	f.Add(appendPut(nil, "key", "value"))
	f.Fuzz(func(t *testing.T, data []byte) {
		if r, err := decodeRecord(data); err == nil {
			again, err := decodeRecord(r.append(nil))
			require.NoError(t, err)
			require.Equal(t, r, again)
		}
		if event, err := new(Node).decodeFrame("a", data); err == nil {
			require.NotNil(t, event)
		}
		s := newStore()
		_ = s.apply(data) // either way, it holds no more than it was given
		require.LessOrEqual(t, s.bytes, len(data))
	})
}
