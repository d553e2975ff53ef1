package main

import (
	"bytes"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tidemark-project/tidemark/check/cli"
	"github.com/tidemark-project/tidemark/impl/convergence/cell"
	"github.com/tidemark-project/tidemark/impl/convergence/sim"
	workload "github.com/tidemark-project/tidemark/internal/workload/convergence"
	"github.com/tidemark-project/tidemark/linearizability"
)

const withNewType = "TIDEMARK_TEST_NEW_TYPE"

// This is the type of docs/table-types.md. A type cannot be undefined, so only a child process has it.
func init() {
	if os.Getenv(withNewType) != "" {
		cell.Define(5, cell.Definition{
			Name: "maxmap", Named: true, Holds: cell.Bytes,
			Resolve: func(siblings [][]byte) []byte { return slices.MaxFunc(siblings, bytes.Compare) },
		})
	}
}

func TestNewTypeNeedsOnlyItsDefinition(t *testing.T) {
	if os.Getenv(withNewType) == "" {
		child := exec.CommandContext(t.Context(), os.Args[0], "-test.v", "-test.run=^"+t.Name()+"$")
		child.Env = append(os.Environ(), withNewType+"=1")
		output, err := child.CombinedOutput()
		require.NoError(t, err, "%s", output)
		require.Contains(t, string(output), "--- PASS: "+t.Name())
		return
	}
	// Two nodes write while they are apart, and the earlier value is the greater.
	t.Chdir(t.TempDir())
	for _, write := range [][2]string{{"a", "9"}, {"b", "1"}} {
		alone := startMember(t, write[0], write[0], "--set=cluster.enabled=off", "--table=scores=maxmap")
		alone.says("add", "--session", write[0]+".session", "scores", "k", "ada", write[1])
		alone.stop()
	}
	require.Equal(t, cli.ExitHeld, invoke(t, "keygen", "key").status)
	a := startMember(t, "a", "a", "--cluster-key=key")
	b := startMember(t, "b", "b", "--cluster-key=key", "--member=a="+a.Listen)
	assert.JSONEq(t, `{"fields":{"ada":{"value":"9","siblings":["9","1"]}}}`, b.says("get", "--json", "--session=a.session", "--wait=50s", "scores", "k"))
	assert.Equal(t, "k\tada\t9\nk\tada\t1\n", b.says("scan", "scores"))
	b.says("remove", "scores", "k", "ada")
	assert.Empty(t, b.says("get", "scores", "k"))

	written := false
	for seed := range uint64(5) {
		script := sim.FromSeed(seed)
		written = written || strings.Contains(script.String(), "table=maxmap")
		result, err := sim.Run(script)
		require.NoError(t, err)
		require.Nil(t, result.Violation)
	}
	assert.True(t, written, "the simulator writes to it")

	var outcome workload.Outcome
	require.NoError(t, workload.Run(t.Context(), workload.Options{Seed: 1, Runs: 1}, func(o workload.Outcome) error { outcome = o; return nil }))
	assert.Equal(t, linearizability.OK, outcome.Verdict)
	assert.True(t, slices.ContainsFunc(outcome.History, func(op linearizability.Op) bool {
		return op.Kind == linearizability.Put && strings.HasPrefix(op.Key, "maxmap/")
	}), "the histories write to it")
}
