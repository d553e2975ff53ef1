package check_test

import (
	"os/exec"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestTheToolkitLinksNothingElseOfTheRepository(t *testing.T) {
	const module = "github.com/tidemark-project/tidemark/"
	listing, err := exec.CommandContext(t.Context(), "go", "list", "-deps", "./...").Output()
	require.NoError(t, err)
	linked := strings.Fields(string(listing))
	require.Contains(t, linked, module+"check/cli")
	for _, path := range linked {
		if path, ours := strings.CutPrefix(path, module); ours {
			assert.True(t, strings.HasPrefix(path+"/", "check/"), "it links %s", path)
		}
	}
}
