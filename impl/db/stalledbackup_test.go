package db_test

import (
	"io"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/tidemark-project/tidemark/impl/db"
)

func TestCloseDoesNotWaitForAStalledBackup(t *testing.T) {
	d := must(db.Open(t.TempDir(), quick("a")))
	must(must(d.Register("blobs")).Put(t.Context(), "k", make([]byte, db.MaxValueSize))) // more than one write of the copy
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
