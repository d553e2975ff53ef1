package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tidemark-project/tidemark/check/cli"
)

const counterSpecs = "../../internal/catalogue/testdata"

// modelReport is what the tests read of "check --json".
type modelReport struct {
	Verdict, Property   string
	Distinct, Generated int64
	Steps               int
	Held                bool
	Walks               *int64
	Actions             map[string]int64
}

func TestCheckStatuses(t *testing.T) {
	for line, want := range map[string]struct {
		status int
		says   string
	}{
		"":                                 {cli.ExitHeld, "bounds  Max = 3, Off = {}"},
		"--tier full":                      {cli.ExitHeld, "Capped violated at state 4, as expected"},
		"without-cap":                      {cli.ExitHeld, "count: 2 -> 3"},
		"without-cap --const Max=1":        {cli.ExitFault, "Capped violated at state 3"},
		"counter --off cap":                {cli.ExitFault, "5. Add(1)"},
		"--list":                           {cli.ExitHeld, "Without the cap"},
		"counter --off cup":                {cli.ExitBadInput, `no guard "cup"`},
		"counter --const Mux=1":            {cli.ExitBadInput, `no constant "Mux"`},
		"counter --const Max":              {cli.ExitBadInput, "NAME=VALUE"},
		"countr":                           {cli.ExitBadInput, `no model "countr"`},
		"--engine tcl":                     {cli.ExitBadInput, "embedded or tlc"},
		"--record --engine embedded":       {cli.ExitBadInput, "only what TLC finds"},
		"counter --record --off cap":       {cli.ExitBadInput, "record"},
		counterSpecs + "/Counter.tla":      {cli.ExitBadInput, "Counter.cfg"},
		"counter --simulate --walks 3":     {cli.ExitHeld, "ok in this sample"},
		"counter --simulate --off cap":     {cli.ExitFault, "Capped violated at state 5"},
		"without-cap --simulate --depth 1": {cli.ExitFault, "the walks found ok"},
		"counter --coverage":               {cli.ExitHeld, "3  Add\n  never   Overflow"},
		"--simulate":                       {cli.ExitBadInput, "the free tier has no models"},
		"--tier free":                      {cli.ExitBadInput, "the free tier has no models"},
		"counter --seed 2":                 {cli.ExitBadInput, "need --simulate"},
		"counter --simulate --walks 0":     {cli.ExitBadInput, "must be positive"},
		"counter --simulate --record":      {cli.ExitBadInput, "record"},
		"counter --library absent":         {cli.ExitBadInput, "library: open absent"},
		"--itf out.json":                   {cli.ExitBadInput, "exactly one model"},
		"counter --serve 127.0.0.1:1":      {cli.ExitBadInput, "needs --engine tlc"},
		"counter --engine tlc --serve :1":  {cli.ExitBadInput, "must name one interface"},
		"--const Max=9999 --timeout 1ns":   {cli.ExitIncomplete, "incomplete"},
		counterSpecs + "/Counter.tla --config " + counterSpecs + "/models/counter.cfg": {cli.ExitHeld, "result  ok"},
	} {
		got := invoke(t, append([]string{"check", "--spec", counterSpecs}, strings.Fields(line)...)...)
		assert.Equal(t, want.status, got.status, line)
		assert.Contains(t, got.stdout+got.stderr, want.says, line)
	}
}

func TestCheckJSON(t *testing.T) {
	reports := jsonLines[modelReport](t, invoke(t, "check", "--spec", counterSpecs, "--json", "counter", "without-cap"))
	require.Len(t, reports, 2)
	assert.Equal(t, "ok", reports[0].Verdict)
	assert.EqualValues(t, 4, reports[0].Distinct)
	assert.Equal(t, "Capped", reports[1].Property)
	assert.Equal(t, 4, reports[1].Steps)
	assert.True(t, reports[1].Held)
}

func TestCheckWalksTheFreeTier(t *testing.T) {
	dir := t.TempDir()
	require.NoError(t, os.CopyFS(dir, os.DirFS(counterSpecs)))
	entry := `{"module": "Counter", "cfg": "models/counter.cfg", "tier": "free", "summary": "Walked.", "expect": {"verdict": "ok"}}`
	require.NoError(t, os.WriteFile(filepath.Join(dir, "manifest", "walked.json"), []byte(entry), 0o600))
	reports := jsonLines[modelReport](t, invoke(t, "check", "--spec", dir, "--json", "--simulate", "--walks", "5", "--depth", "2", "--coverage"))
	require.Len(t, reports, 1)
	assert.True(t, reports[0].Held)
	assert.Equal(t, []int64{5, 10}, []int64{*reports[0].Walks, reports[0].Generated})
	assert.Equal(t, map[string]int64{"Add": 10, "Overflow": 0}, reports[0].Actions)

	named := jsonLines[modelReport](t, invoke(t, "check", "walked", "--spec", dir, "--json", "--steps", "7", "--depth", "2"))
	assert.EqualValues(t, 8, named[0].Generated, "a free model is walked without --simulate")
}

func TestCheckWritesITF(t *testing.T) {
	file := filepath.Join(t.TempDir(), "trace.itf.json")
	assert.Equal(t, cli.ExitFault, invoke(t, "check", "--spec", counterSpecs, "counter", "--off", "cap", "--itf", file).status)
	text, err := os.ReadFile(file)
	require.NoError(t, err)
	assert.Contains(t, string(text), `"#bigint": "4"`)
}
