// Package cataloguetest lets tests check that the models notice a mistake in the specifications.
package cataloguetest

import (
	"io/fs"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/stretchr/testify/require"

	"github.com/tidemark-project/tidemark/tla"
)

// Edited returns the built-in specifications with a piece of one file replaced. The piece must occur once.
func Edited(t *testing.T, file, old, replacement string) fstest.MapFS {
	t.Helper()
	specs := fstest.MapFS{}
	require.NoError(t, fs.WalkDir(tla.Files, ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		data, err := fs.ReadFile(tla.Files, name)
		specs[name] = &fstest.MapFile{Data: data}
		return err
	}))
	Edit(t, specs, file, old, replacement)
	return specs
}

// Edit replaces one more piece of what [Edited] returned.
func Edit(t *testing.T, specs fstest.MapFS, file, old, replacement string) {
	t.Helper()
	require.Contains(t, specs, file)
	text := string(specs[file].Data)
	require.Equal(t, 1, strings.Count(text, old), "%s in %s", old, file)
	specs[file].Data = []byte(strings.Replace(text, old, replacement, 1))
}
