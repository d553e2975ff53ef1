package db_test

import (
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const module = "github.com/tidemark-project/tidemark/"

func TestLibraryAndNodeLinkNeitherSimulatorNorChecker(t *testing.T) {
	linked := strings.Fields(string(must(exec.Command("go", "list", "-deps", module+"impl/db", module+"impl/server").Output())))
	require.Contains(t, linked, module+"impl/convergence/replica")
	for _, path := range linked {
		if path, ours := strings.CutPrefix(path, module); ours && path != "check/trace" {
			assert.True(t, strings.HasPrefix(path, "impl/") && !strings.HasSuffix(path, "/sim") && !strings.HasSuffix(path, "/world"), "they link %s", path)
		}
	}
}

// A guard.Set has no exported field, so Without is the only way to one with a guard off.
func TestOnlySimulatorsSwitchGuardsOff(t *testing.T) {
	const guard = module + "impl/internal/guard"
	listing := must(exec.Command("go", "list", "-f", "{{range .GoFiles}}{{$.ImportPath}}\t{{$.Dir}}/{{.}}\n{{end}}", module+"impl/...").Output())
	var callers []string
	for line := range strings.Lines(string(listing)) {
		path, name, _ := strings.Cut(strings.TrimSpace(line), "\t")
		if name == "" {
			continue
		}
		source := string(must(os.ReadFile(name)))
		if strings.Contains(source, `"`+guard+`"`) && strings.Contains(source, ".Without") {
			callers = append(callers, path)
			assert.Contains(t, path+"/", "/impl/convergence/sim/", "%s switches guards off", name)
		}
	}
	assert.NotEmpty(t, callers, "the simulator does, so this test should have seen it")
}
