package server

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/tidemark-project/tidemark/impl/db"
)

func TestTableWithoutATypeIsRefused(t *testing.T) {
	d, err := db.OpenInMemory(db.Options{Name: "a"})
	require.NoError(t, err)
	_, err = Handler(d, "token", db.TableInfo{Name: "untyped"})
	require.ErrorIs(t, err, db.ErrTableType)
	require.NoError(t, d.Close())
}
