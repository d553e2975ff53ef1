package catalogue

import (
	"bytes"
	"io/fs"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tidemark-project/tidemark/check"
)

func copyOfTestdata(t *testing.T) string {
	dir := t.TempDir()
	require.NoError(t, os.CopyFS(dir, os.DirFS("testdata")))
	return dir
}

func replace(t *testing.T, dir, file, old, replacement string) {
	text, err := fs.ReadFile(os.DirFS(dir), file)
	require.NoError(t, err)
	require.NoError(t, os.WriteFile(filepath.Join(dir, file), bytes.ReplaceAll(text, []byte(old), []byte(replacement)), 0o600))
}

func open(t *testing.T, dir, name string) *Model {
	m, err := Load(os.DirFS(dir), name)
	require.NoError(t, err)
	return m
}

func TestAnEntrysChangesCountAsInputs(t *testing.T) {
	dir := copyOfTestdata(t)
	assert.Equal(t, []string{"Max = 2", `Off = {"cap"}`}, open(t, dir, "without-cap").Bounds())
	original := open(t, dir, "counter").Hash()
	replace(t, dir, "manifest/counter.json", "holds", "is kept")
	assert.Equal(t, original, open(t, dir, "counter").Hash())
	replace(t, dir, "manifest/counter.json", `"tier"`, `"off": ["cap"], "tier"`)
	assert.NotEqual(t, original, open(t, dir, "counter").Hash())
}

func TestRecordsAreComparedOnlyWhileFresh(t *testing.T) {
	dir := copyOfTestdata(t)
	m := open(t, dir, "counter")
	result, err := m.Run(t.Context(), check.Options{})
	require.NoError(t, err)
	assert.Equal(t, Missing, m.Freshness(m.Hash()))

	offByOne := result
	offByOne.States++
	require.NoError(t, m.WriteRecord(dir, offByOne, "test"))
	assert.Equal(t, Fresh, open(t, dir, "counter").Freshness(m.Hash()))
	require.ErrorContains(t, open(t, dir, "counter").Judge(result), "distinct states, and TLC's record has")

	replace(t, dir, "Counter.tla", "Naturals", "Integers")
	m = open(t, dir, "counter")
	assert.Equal(t, Stale, m.Freshness(m.Hash()))
	result.Inputs = m.Hash()
	require.NoError(t, open(t, dir, "counter").Judge(result))
	require.ErrorContains(t, open(t, dir, "without-cap").Judge(result), "found ok, and the manifest expects Capped violated")
}

func TestFaultyManifests(t *testing.T) {
	for _, c := range []struct{ old, replacement, want string }{
		{`"tier"`, `"teir"`, "manifest/counter.json:4:"},
		{"\n}", "\n}\n{}", "text follows the end of the object"},
		{`"quick"`, `"fast"`, `"tier" is "fast"`},
		{`"ok"`, `"violated"`, `names a "property"`},
		{`"Counter"`, `"Countr"`, "Countr.tla"},
	} {
		dir := copyOfTestdata(t)
		replace(t, dir, "manifest/counter.json", c.old, c.replacement)
		_, err := Models(os.DirFS(dir), "")
		assert.ErrorContains(t, err, c.want)
	}
}

// inFolder copies the flat testdata into a folder, and puts its root module among the models.
func inFolder(t *testing.T, dir, folder string) {
	folder = filepath.Join(dir, folder)
	require.NoError(t, os.CopyFS(folder, os.DirFS("testdata")))
	require.NoError(t, os.Rename(filepath.Join(folder, "Counter.tla"), filepath.Join(folder, "models", "Counter.tla")))
}

func TestAModelInAFolderKeepsItsHashAndIsRecordedThere(t *testing.T) {
	dir := t.TempDir()
	inFolder(t, dir, "counting")
	m := open(t, dir, "counter")
	assert.Equal(t, open(t, "testdata", "counter").Hash(), m.Hash())
	result, err := m.Run(t.Context(), check.Options{})
	require.NoError(t, err)
	require.NoError(t, m.WriteRecord(dir, result, "test"))
	assert.Equal(t, Fresh, open(t, dir, "counter").Freshness(m.Hash()))

	inFolder(t, dir, "second")
	_, err = Load(os.DirFS(dir), "counter")
	assert.ErrorContains(t, err, "counting/manifest/counter.json and second/manifest/counter.json")
}
