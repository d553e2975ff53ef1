package sim_test

import (
	"bytes"
	"crypto/sha256"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tidemark-project/tidemark/impl/convergence/sim"
	"github.com/tidemark-project/tidemark/impl/trace"
)

func play(text string, off ...string) (sim.Result, error) {
	script, err := sim.Parse("story.sim", text)
	if err != nil {
		return sim.Result{}, err
	}
	return sim.Run(script, off...)
}

func traceOf(t *testing.T, text string) string {
	result, err := play(text)
	require.NoError(t, err)
	require.Nil(t, result.Violation)
	var out bytes.Buffer
	require.NoError(t, trace.Write(&out, result.Trace))
	return out.String()
}

func TestScenarios(t *testing.T) {
	scripts, err := sim.Scenarios()
	require.NoError(t, err)
	require.NotEmpty(t, scripts)
	for _, script := range scripts {
		t.Run(strings.TrimPrefix(script.Name, "scenarios/"), func(t *testing.T) {
			result, err := sim.Run(script)
			require.NoError(t, err)
			require.Nil(t, result.Violation)
		})
	}
}

func TestASeedReplaysExactlyFromItsText(t *testing.T) {
	for seed := range uint64(20) {
		text := sim.FromSeed(seed).String()
		require.Equal(t, text, sim.FromSeed(seed).String())
		first, second := traceOf(t, text), traceOf(t, text)
		require.Equal(t, sha256.Sum256([]byte(first)), sha256.Sum256([]byte(second)), "seed %d", seed)
	}
}

func TestScriptAsWindowsSavesItGivesTheSameRun(t *testing.T) {
	assert.Equal(t, traceOf(t, "cluster a b\na add x\n"), traceOf(t, "\ufeffcluster a b\r\n\r\n\ta  add x  # why\r\n\r\n"))
}

func TestBadScriptsAreRefusedByLine(t *testing.T) {
	for text, want := range map[string]string{
		"":                                     "story.sim:1: a script begins with",
		"\na add x":                            "story.sim:2: a script begins with",
		"cluster a a":                          `story.sim:1: the name "a" is taken`,
		"cluster a:early":                      "NAME:late",
		"cluster a fanout=3":                   "story.sim:1: mst",
		"cluster a pushes=off":                 `unknown option "pushes"`,
		"cluster a push=no":                    "push must be on or off",
		"cluster a\nb add x":                   `story.sim:2: unknown command "b"`,
		"cluster a\na ad x":                    `story.sim:2: unknown command "ad"`,
		"cluster a\na add":                     `"add" cannot take 0 arguments`,
		"cluster a\na add x table=users":       `a has not opened a set named "users"`,
		"cluster a\na increment one":           "the amount must be a whole number",
		"cluster a\na stop\na add x":           "story.sim:3: a is down",
		"cluster a\na restore":                 "a has no backup",
		"cluster a\ncut a z":                   `"z" is not a node`,
		"cluster a\nrun forever":               "the time to run must be a duration",
		"cluster a\nexpect a happiness":        `unknown fact "happiness"`,
		strings.Repeat("heal\n", 10_001):       "story.sim:10001: a script may have 10000 commands",
		strings.Repeat("#", 1<<20+1):           "bytes at most",
		"cluster a\na add x key=1 key=2":       `option "key" comes twice`,
		"cluster a\na open counter":            "counter is a counter, not a set",
		"cluster a\nwhen Fold ad x":            `story.sim:2: unknown command "ad"`,
		"cluster a\nwhen z:Fold crash":         `"z" is not a node`,
		"cluster a\nthen Fold crash":           `"then" must come right after`,
		"cluster a\nwhen Fold sync z\na add x": `story.sim:3: after Fold at a: "z" is not a node`,
		"cluster a\na batch x":                 "needs a +",
		"cluster a\nrun 1s until=z:Checkpoint": `"z" is not a node`,
	} {
		_, err := play(text)
		assert.ErrorContains(t, err, want)
	}
}

// Each of the simulator's own checks must be able to fail.
func TestEveryCheckCanFail(t *testing.T) {
	const overtaken = "cluster a b\ncut a b\na add x\nheal\na add y\nb remove x y\n"
	const stalemate = "cluster a:standalone b:standalone\na add x\nb add y\nrun 2s\n"
	const reused = "cluster a b\na backup\na add x\ncut a b\na restore\na add y\n"
	for _, c := range []struct{ script, off, property string }{
		{"cluster a\na add x\nexpect a set y", "", "Expected"},
		{"cluster a\nrun 1s until=a:Install", "", "Expected"},
		{"cluster a b memory=on\na add x\nroll", "", "KeepsReplicatedWrites"},
		{"cluster a b ready=pretend\na add x\nb wipe", "", "ServesOnceCaughtUp"},
		{"cluster a b\ncut a b\nroll flags=off move=on", "", "Converges"},
		{"cluster a b\nb pause store\na add x\nb sync a\na wait 2", "durable-witness", "WaitsAreEarned"},
		{"cluster a slice=1\na add x\na add y\na crash", "boot-mark", "ReadsOwnWrites"},
		{overtaken, "hold", "MatchesOracle"},
		{stalemate, "merge-install", "Converges"},
		{reused, "fresh-origin", "MatchesOracle"},
	} {
		result, err := play(c.script, strings.Fields(c.off)...)
		require.NoError(t, err)
		require.NotNil(t, result.Violation, c.script)
		assert.Equal(t, c.property, result.Violation.Property, c.script)
	}
}

func TestShrinkKeepsOnlyWhatMatters(t *testing.T) {
	script, err := sim.Parse("long", "cluster a b\na add p\nrun 1s\ncut a b\na add x\nb put v\nheal\na add y\nb increment 1\nb remove x y\nrun 1s\n")
	require.NoError(t, err)
	shrunk := sim.Shrink(script, func(s sim.Script) bool {
		result, err := sim.Run(s, "hold")
		return err == nil && result.Violation != nil
	})
	assert.Equal(t, "cluster a b\ncut a b\na add x\nheal\na add y\nb remove x y\n", shrunk.String())
}
