//go:build examples

package model

import (
	"context"
	"encoding/json"
	"errors"
	"flag"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tidemark-project/tidemark/check/internal/eval"
	"github.com/tidemark-project/tidemark/check/internal/search"
	"github.com/tidemark-project/tidemark/check/internal/syntax"
)

var (
	examplesDir    = flag.String("examples", "", "a checkout of github.com/tlaplus/Examples")
	libraryPath    = flag.String("library", "", "the module directories of CommunityModules and of tlapm, as a path list")
	exampleTimeout = flag.Duration("each", 2*time.Minute, "the time allowed for one model")
)

const (
	longestExample = "00:00:30" // TLC's run time, as the manifests write it
	leastRight     = 130
)

// example is a model as a manifest of tlaplus/Examples describes it.
type example struct {
	Module         string          `json:"-"`
	Config         string          `json:"path"`
	Runtime        string          `json:"runtime"` // hh:mm:ss or "unknown", so it sorts as text
	Mode           json.RawMessage `json:"mode"`    // a string, or an object for a simulation
	Result         string          `json:"result"`
	DistinctStates *int64          `json:"distinctStates"`
}

func quickExamples(t *testing.T, dir string) (examples []example) {
	checkout := os.DirFS(dir)
	files, err := fs.Glob(checkout, "specifications/*/manifest.json")
	require.NoError(t, err)
	require.NotEmpty(t, files, "%s has no specifications/*/manifest.json", dir)
	for _, file := range files {
		var manifest struct {
			Modules []struct {
				Path   string    `json:"path"`
				Models []example `json:"models"`
			} `json:"modules"`
		}
		text, err := fs.ReadFile(checkout, file)
		require.NoError(t, err)
		require.NoError(t, json.Unmarshal(text, &manifest), file)
		for _, module := range manifest.Modules {
			for _, e := range module.Models {
				e.Module = module.Path
				if string(e.Mode) == `"exhaustive search"` && e.Runtime <= longestExample {
					examples = append(examples, e)
				}
			}
		}
	}
	return examples
}

// manifestResult names a verdict as the manifests do. They go by TLC's exit
// code, for which only a violated invariant is a failure of safety.
func manifestResult(t *testing.T, m *Model, r *Result) string {
	compiled, err := m.Compile()
	require.NoError(t, err)
	violated := func(invariant *eval.Operator) bool { return invariant.Name == r.Property }
	switch {
	case r.Verdict == search.OK:
		return "success"
	case r.Verdict == search.Deadlock:
		return "deadlock failure"
	case r.Verdict == search.Incomplete:
		return "unfinished after " + exampleTimeout.String()
	case r.Loop == nil && slices.ContainsFunc(compiled.Invariants, violated):
		return "safety failure"
	}
	return "liveness failure"
}

// Any other error blames a model that TLC can check, and so is a wrong answer.
var refusal = regexp.MustCompile(`does not support [^;]+`)

// refusalIn returns the reason if err is a refusal that gives its file and line, and else "".
// TLC passes a liveness check with no fair behaviour, which both engines here refuse to.
func refusalIn(err error) string {
	if errors.Is(err, search.ErrNoFairBehaviour) {
		return "there is no fair behaviour"
	}
	located, ok := errors.AsType[*syntax.Error](err)
	if !ok || located.Pos.File == "" || located.Pos.Line == 0 {
		return ""
	}
	return refusal.FindString(located.Msg)
}

func TestEmbeddedCheckerAgreesWithExamples(t *testing.T) {
	require.NotEmpty(t, *examplesDir, "name a checkout of github.com/tlaplus/Examples: make examples EXAMPLES=DIR")
	require.NotEmpty(t, *libraryPath, "name the library directories: make examples LIBRARY='DIR DIR'")
	t.Chdir(*examplesDir) // some models read files from there
	var ran, right, counted, refused int
	reasons := map[string]int{}
	for _, e := range quickExamples(t, ".") {
		t.Run(strings.TrimPrefix(e.Config, "specifications/"), func(t *testing.T) {
			ran++
			ctx, cancel := context.WithTimeout(t.Context(), *exampleTimeout)
			defer cancel()
			// These two calls are tidemark check FILE.tla --config FILE.cfg --library DIR.
			m, err := OpenFile(e.Module, e.Config, filepath.SplitList(*libraryPath)...)
			require.NoError(t, err)
			result, err := m.Run(ctx, Options{})
			if reason := refusalIn(err); reason != "" {
				t.Log(err)
				refused++
				reasons[reason]++
				return
			}
			require.NoError(t, err)
			require.Equal(t, e.Result, manifestResult(t, m, result), "after %d distinct states", result.Distinct)
			if e.DistinctStates != nil && result.Verdict == search.OK {
				require.Equal(t, *e.DistinctStates, result.Distinct, "distinct states")
				counted++
			}
			right++
		})
	}
	t.Logf("%d models: %d right (%d with a state count), %d refused, %d wrong or unfinished",
		ran, right, counted, refused, ran-right-refused)
	for _, reason := range slices.Sorted(maps.Keys(reasons)) {
		t.Logf("%3d  %s", reasons[reason], reason)
	}
	assert.GreaterOrEqual(t, right, leastRight, "too few models are right")
}
