package eval_test

import (
	"testing"
	"testing/fstest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tidemark-project/tidemark/check/internal/eval"
	"github.com/tidemark-project/tidemark/check/internal/syntax"
)

func TestTLAPSNeedsNoFileForProofs(t *testing.T) {
	files := fstest.MapFS{}
	loadWith := func(unit string) error {
		files["Proved.tla"] = &fstest.MapFile{Data: []byte("---- MODULE Proved ----\nEXTENDS TLAPS\n" + unit + "\n====")}
		_, err := eval.Load(files, "Proved.tla", &syntax.Config{})
		return err
	}
	require.NoError(t, loadWith("THEOREM TRUE BY Zenon"))
	require.ErrorContains(t, loadWith("ASSUME Zenon"), "Proved.tla:3:8: Zenon is not defined")

	files["TLAPS.tla"] = &fstest.MapFile{Data: []byte("---- MODULE TLAPS ----\nZenon == TRUE\n====")}
	assert.NoError(t, loadWith("ASSUME Zenon"), "a file beside the module comes first")
}
