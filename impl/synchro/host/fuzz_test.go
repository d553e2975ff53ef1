package host

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/tidemark-project/tidemark/impl/synchro/replica"
	"github.com/tidemark-project/tidemark/impl/synchro/store"
)

// FuzzSynchroFormats gives the same bytes to the decoders of frames and of transactions.
func FuzzSynchroFormats(f *testing.F) {
	f.Add(transferFrame{"id", "a/1", (&replica.Message{Type: replica.MsgSnapshot, From: "a"}).Append(nil)}.frame(frameOffer))
	f.Add(store.AppendPut(nil, "key", "value"))
	f.Fuzz(func(t *testing.T, data []byte) {
		if event, err := new(Node).decodeFrame("a", data); err == nil {
			require.NotNil(t, event)
		}
		var s store.Store
		_ = s.Apply(data) // either way, it holds no more than it was given
		require.LessOrEqual(t, s.Bytes(), len(data))
	})
}
