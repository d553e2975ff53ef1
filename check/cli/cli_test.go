package cli_test

import (
	"strings"
	"testing"

	"github.com/spf13/cobra"
	"github.com/stretchr/testify/assert"

	"github.com/tidemark-project/tidemark/check/cli"
)

// cmd/tidemark tests the commands in full. This mounts them with no catalogue and no protocol.
func TestAnotherProgramCanMountTheCommands(t *testing.T) {
	for line, want := range map[string]struct {
		status int
		says   string
	}{
		"check ../testdata/Queue.tla":                    {cli.ExitHeld, "35 distinct states"},
		"check ../testdata/Queue.tla --const Capacity=3": {cli.ExitFault, "Short violated at state 4"},
		"check":        {cli.ExitBadInput, "mine: name a FILE.tla"},
		"check queue":  {cli.ExitBadInput, "must end in .tla"},
		"check --list": {cli.ExitBadInput, "unknown flag"},
	} {
		var output strings.Builder
		app, root := &cli.App{Stdout: &output, Stderr: &output}, &cobra.Command{Use: "mine"}
		app.Bind(root)
		root.AddCommand(app.CheckCommand())
		assert.Equal(t, want.status, app.Execute(t.Context(), root, strings.Fields(line)), line)
		assert.Contains(t, output.String(), want.says, line)
	}
}

func TestCountSeparatesThousands(t *testing.T) {
	assert.Equal(t, "999", cli.Count(999))
	assert.Equal(t, "1,000", cli.Count(1000))
	assert.Equal(t, "12,345,678", cli.Count(12345678))
}
