package model

import (
	"context"
	"fmt"
	"io/fs"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tidemark-project/tidemark/check/internal/eval"
	"github.com/tidemark-project/tidemark/check/internal/search"
	"github.com/tidemark-project/tidemark/check/internal/syntax"
	"github.com/tidemark-project/tidemark/check/internal/value"
)

// trap opens a module of testdata/traps. An empty config means the file beside it.
func trap(t *testing.T, module, config string) *Model {
	if config != "" {
		config = workspace{t, t.TempDir()}.write(module+".cfg", config)
	}
	m, err := OpenFile("testdata/traps/"+module+".tla", config)
	require.NoError(t, err)
	return m
}

func forEachEngine(t *testing.T, test func(t *testing.T, engine Engine)) {
	for _, engine := range engines {
		t.Run(string(engine), func(t *testing.T) { test(t, engine) })
	}
}

func TestAnEmptyOrUnsoundCheckIsNoPass(t *testing.T) {
	forEachEngine(t, func(t *testing.T, engine Engine) {
		for _, c := range []struct {
			module, config string
			walks          *search.Walks
			want           string
		}{
			{"Empty", "", nil, "no initial state"},
			{"Empty", "", &search.Walks{}, "no initial state"},
			{"Ring", "SPECIFICATION Spec CONSTRAINT Positive", nil, "no initial state"},
			{"Ring", "SPECIFICATION Spec CONSTRAINT Positive", &search.Walks{}, "no initial state"},
			{"Cons", "", nil, "no fair behaviour"},
			{"Ring", "SPECIFICATION Unfair PROPERTY Returns", nil, "no fair behaviour"},
			{"Sym", "", nil, "liveness under a SYMMETRY"},
		} {
			_, err := trap(t, c.module, c.config).Run(t.Context(), Options{Engine: engine, Walks: c.walks})
			assert.ErrorContains(t, err, c.want, "%s %s", c.module, c.config)
		}
	})
}

func TestANarrowedPassNamesItsConstraints(t *testing.T) {
	forEachEngine(t, func(t *testing.T, engine Engine) {
		m := trap(t, "Ring", "INIT Init NEXT Hurry CONSTRAINT BelowThree ACTION_CONSTRAINT Slow")
		result, err := m.Run(t.Context(), Options{Engine: engine})
		require.NoError(t, err)
		assert.Equal(t, search.OK, result.Verdict)
		assert.Equal(t, []string{"BelowThree", "Slow"}, result.Narrowed)
	})
}

func TestAnEarlyStopIsIncomplete(t *testing.T) {
	forEachEngine(t, func(t *testing.T, engine Engine) {
		result, err := trap(t, "Early", "").Run(t.Context(), Options{Engine: engine})
		require.NoError(t, err)
		assert.Equal(t, search.Incomplete, result.Verdict)
		assert.Len(t, result.Warnings, 1)
	})
}

func TestATimeoutHoldsInsideOneEvaluation(t *testing.T) {
	forEachEngine(t, func(t *testing.T, engine Engine) {
		for _, config := range []string{"INIT SlowInit NEXT Next", "INIT Init NEXT SlowNext", "INIT Init NEXT Next INVARIANT SlowInvariant"} {
			for _, walks := range []*search.Walks{nil, {}} {
				ctx, cancel := context.WithTimeout(t.Context(), 100*time.Millisecond)
				result, err := trap(t, "Endless", config).Run(ctx, Options{Engine: engine, Walks: walks})
				cancel()
				require.NoError(t, err, config)
				assert.Equal(t, search.Incomplete, result.Verdict, config)
			}
		}
	})
}

func TestAStatefulCounterexampleIsNotComputedTwice(t *testing.T) {
	for _, walks := range []*search.Walks{nil, {}} {
		result, err := trap(t, "Late", "").Run(t.Context(), Options{Walks: walks})
		require.NoError(t, err)
		assert.Equal(t, "[{ [0]} {Next [1]} {Next [2]} {Next [3]} {Next [4]} {Next [5]}]", fmt.Sprint(result.Trace))
	}
}

func TestPostconditionsAndLevels(t *testing.T) {
	for config, want := range map[string]string{
		"POSTCONDITION SawFour":                    "ok 0",
		"POSTCONDITION SawFour CONSTRAINT Shallow": "SawFour violated 0",
		"INVARIANT Shallow":                        "Shallow violated 3",
	} {
		result, err := trap(t, "Ring", "SPECIFICATION Spec "+config).Run(t.Context(), Options{})
		require.NoError(t, err)
		assert.Equal(t, want, fmt.Sprint(result.Outcome(), len(result.Trace)), config)
	}
}

func TestAliasAndLibrary(t *testing.T) {
	forEachEngine(t, func(t *testing.T, engine Engine) {
		w := workspace{t, t.TempDir()}
		module := w.write("Mine.tla", "---- MODULE Mine ----\nEXTENDS Ring\nShown == [twice |-> 2 * x]\nSmall == x < 1\n====")
		w.write("Mine.cfg", "SPECIFICATION Spec INVARIANT Small ALIAS Shown")
		m, err := OpenFile(module, "", "testdata", "testdata/traps")
		require.NoError(t, err)
		result, err := m.Run(t.Context(), Options{Engine: engine})
		require.NoError(t, err)
		assert.Equal(t, "  1. Initial state\n       twice = 0\n  2. Next\n       twice: 0 -> 2\n", result.Counterexample())

		_, err = OpenFile(module, "", "testdata/absent")
		assert.ErrorIs(t, err, fs.ErrNotExist)
	})
}

func TestWalks(t *testing.T) {
	forEachEngine(t, func(t *testing.T, engine Engine) {
		walk := func(config string) *Result {
			result, err := trap(t, "Ring", config).Run(t.Context(),
				Options{Engine: engine, Coverage: true, Walks: &search.Walks{Count: 7, Depth: 5}})
			require.NoError(t, err)
			assert.True(t, result.Sampled)
			return result
		}
		passed := walk("SPECIFICATION Spec PROPERTY Returns")
		assert.Equal(t, search.OK, passed.Verdict)
		assert.Equal(t, []int64{7, 35}, []int64{passed.Walks, passed.Generated})
		assert.Equal(t, []search.ActionCount{{Name: "Next", Count: 35}}, passed.Actions)
		assert.Equal(t, []string{"Returns"}, passed.Unchecked)

		for config, want := range map[string]string{
			"SPECIFICATION Spec INVARIANT BelowThree": "BelowThree violated 4",
			"SPECIFICATION Spec PROPERTY Rises":       "Rises violated 5",
			"SPECIFICATION Spec PROPERTY Positive":    "Positive violated 1",
			"INIT Init NEXT Climb":                    "deadlock 4",
		} {
			failed := walk(config)
			assert.Equal(t, want, fmt.Sprint(failed.Outcome(), len(failed.Trace)))
		}
	})
}

func TestCoverageNamesWhatNeverFired(t *testing.T) {
	forEachEngine(t, func(t *testing.T, engine Engine) {
		w := newWorkspace(t)
		w.replace("Counter.tla", "Reset == count = Max", "Reset == count > Max")
		result, err := w.open().Run(t.Context(), Options{Engine: engine, Coverage: true})
		require.NoError(t, err)
		assert.ElementsMatch(t, []search.ActionCount{{Name: "Reset"}, {Name: "Add", Count: 3}}, result.Actions)
	})
}

func TestITF(t *testing.T) {
	m := trap(t, "Ring", "SPECIFICATION Spec")
	rich, err := syntax.ParseValue(`[a |-> <<TRUE, "s">>, b |-> {m}, c |-> (2 :> <<>>), d |-> ("#set" :> -1)]`)
	require.NoError(t, err)
	result := &Result{Variables: []string{"x"}, Result: search.Result{
		Verdict: search.Violated, Property: "P", Loop: &search.Loop{To: 0},
		Trace: []search.Step{{State: eval.State{value.Int(0)}}, {Action: eval.Call{Name: "Go", Args: []value.Value{value.Int(1)}}, State: eval.State{rich}}},
	}}
	var text strings.Builder
	require.NoError(t, m.WriteITF(&text, result))
	assert.JSONEq(t, `{
		"#meta": {"format": "ITF", "source": "testdata/traps/Ring.tla", "description": "P violated"},
		"vars": ["x"],
		"states": [
			{"#meta": {"index": 0}, "x": {"#bigint": "0"}},
			{"#meta": {"index": 1, "action": "Go(1)"}, "x": {
				"a": [true, "s"], "b": {"#set": ["m"]},
				"c": {"#map": [[{"#bigint": "2"}, []]]}, "d": {"#map": [["#set", {"#bigint": "-1"}]]}}}
		],
		"loop": 0
	}`, text.String())
}
