package main

import (
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tidemark-project/tidemark/bench/internal/study"
)

func TestACSVSavedByASpreadsheetRedrawsTheSameFigures(t *testing.T) {
	run := func(args ...string) {
		require.Zero(t, study.Main(study.Methods(), drawFigures, args, io.Discard, t.Output()))
	}
	read := func(dir, name string) string {
		text, err := os.ReadFile(filepath.Join(dir, name))
		require.NoError(t, err)
		return string(text)
	}
	measured, redrawn := t.TempDir(), t.TempDir()
	run("--n=6,2000", "--d=1,5,100", "--fanout=4,16", "--time=0", "--out", measured)
	saved := filepath.Join(redrawn, "saved.csv")
	text := "\ufeff" + strings.ReplaceAll(read(measured, "diffcost.csv"), "\n", "\r\n\r\n")
	require.NoError(t, os.WriteFile(saved, []byte(text), 0o644))
	run("--redraw", saved, "--out", redrawn)
	for _, f := range figures([]study.Result{{}}) {
		assert.Equal(t, read(measured, f.file+".svg"), read(redrawn, f.file+".svg"))
	}
}
