package transport

import (
	"bytes"
	"io/fs"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestKeyFile(t *testing.T) {
	path := filepath.Join(t.TempDir(), "key")
	require.NoError(t, GenerateKeyFile(path))
	info, err := os.Stat(path)
	require.NoError(t, err)
	require.Equal(t, fs.FileMode(0o600), info.Mode())
	key, err := LoadKey(path)
	require.NoError(t, err)
	require.ErrorIs(t, GenerateKeyFile(path), fs.ErrExist)

	text, err := os.ReadFile(path)
	require.NoError(t, err)
	text = bytes.TrimSpace(text)
	require.NoError(t, os.WriteFile(path, []byte("\ufeff\r\n"+string(text)+"\r\n\r\n"), 0o600))
	again, err := LoadKey(path)
	require.NoError(t, err)
	require.Equal(t, key, again)

	for _, bad := range [][]byte{nil, text[2:], []byte("hello"), bytes.Repeat(text, 100)} {
		require.NoError(t, os.WriteFile(path, bad, 0o600))
		_, err = LoadKey(path)
		require.ErrorContains(t, err, path)
	}
}
