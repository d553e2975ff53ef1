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

const gossipSpecs = "../../check/internal/tracecheck/testdata"

// traceReport is what the tests read of "trace check --json".
type traceReport struct {
	Verdict      string
	Line, Silent int
	Refusal      struct{ Differences []struct{ Path string } }
	Unchecked    uncheckedReport
}

type uncheckedReport struct{ Variables, Guards, Actions, Periodic, Waived, Caveats []string }

func TestAcceptanceSaysWhatWentUnchecked(t *testing.T) {
	const example = "../../docs/emitter/accepted.ndjson"
	unchecked := func(path string, flags ...string) uncheckedReport {
		return jsonLines[traceReport](t, invoke(t, append([]string{"trace", "check", "--json", path}, flags...)...))[0].Unchecked
	}
	got := unchecked(example)
	assert.Equal(t, []string{"disk", "ghost"}, got.Variables)
	assert.Equal(t, []string{"prefix-bound", "table-hold"}, got.Guards)
	assert.Contains(t, got.Actions, "Compact")
	assert.NotContains(t, got.Actions, "Fold")
	assert.Contains(t, got.Periodic, "AddWins")
	assert.Regexp(t, `Not checked:\n  variables not logged +disk ghost\n  logged only in part +replica\n  guards off +prefix-bound`, invoke(t, "trace", "check", example).stdout)

	got = unchecked(example, "--guarded", "--period=1")
	assert.Empty(t, got.Guards)
	assert.Empty(t, got.Periodic)

	blind := filepath.Join(t.TempDir(), "blind.ndjson")
	require.NoError(t, os.WriteFile(blind, []byte(`{"trace":1,"spec":"Convergence","constants":{"Replica":{"$set":["a"]}}}
		{"action":"Checkpoint","args":["a"]}
		{"end":true}`), 0o600))
	assert.Equal(t, []string{"disk", "ghost", "replica"}, unchecked(blind).Variables)
}

func TestTraceCheckStatuses(t *testing.T) {
	text, err := os.ReadFile(gossipSpecs + "/gossip.ndjson")
	require.NoError(t, err)
	check := func(old, replacement string, flags ...string) invocation {
		path := filepath.Join(t.TempDir(), "run.ndjson")
		require.NoError(t, os.WriteFile(path, []byte(strings.ReplaceAll(string(text), old, replacement)), 0o600))
		return invoke(t, append([]string{"trace", "check", "--spec", gossipSpecs, path}, flags...)...)
	}

	got := check("\n", "\r\n")
	assert.Equal(t, cli.ExitHeld, got.status)
	assert.Contains(t, got.stdout, "accepted: 7 events")

	got = check(`"remove"`, `"add"`, "--json")
	assert.Equal(t, cli.ExitFault, got.status)
	report := jsonLines[traceReport](t, got)[0]
	assert.Equal(t, "rejected", report.Verdict)
	assert.Equal(t, 7, report.Line)
	assert.Equal(t, "node.a.seen{member}", report.Refusal.Differences[0].Path)

	got = check(`{"end":true}`, "")
	assert.Equal(t, cli.ExitBadInput, got.status)
	assert.Contains(t, got.stderr, "run.ndjson:8: the trace is unclosed")

	assert.Equal(t, cli.ExitFault, check("", "", "--off", "newest").status)
	assert.Equal(t, cli.ExitHeld, check(`"logged"`, `"off":["newest"],"logged"`, "--guarded").status)
	assert.Equal(t, cli.ExitIncomplete, check("", "", "--timeout", "1ns").status)
	assert.Equal(t, cli.ExitBadInput, invoke(t, "trace", "chek").status)
}

func TestASearchAtItsBoundExitsIncomplete(t *testing.T) {
	const lease = gossipSpecs + "/lease"
	check := func(flags ...string) invocation {
		return invoke(t, append([]string{"trace", "check", "--json", "--spec", lease, lease + "/notick.ndjson"}, flags...)...)
	}
	assert.Equal(t, cli.ExitFault, check().status)
	assert.Equal(t, cli.ExitBadInput, check("--silent", "Tock").status)
	got := check("--silent", "Tick")
	assert.Equal(t, cli.ExitHeld, got.status)
	assert.Equal(t, 2, jsonLines[traceReport](t, got)[0].Silent)

	got = invoke(t, "trace", "check", "--json", "--spec", lease, lease+"/noarg.ndjson", "--max-states", "1")
	assert.Equal(t, cli.ExitIncomplete, got.status)
	report := jsonLines[traceReport](t, got)[0]
	assert.Equal(t, "incomplete", report.Verdict)
	assert.Equal(t, 2, report.Line)
}

func TestASynchroTraceOfRelease01IsGivenItsNodes(t *testing.T) {
	check := func(nodes string) int {
		path := filepath.Join(t.TempDir(), "run.ndjson")
		require.NoError(t, os.WriteFile(path, []byte(`{"trace":1,"spec":"Synchro","constants":{"Variant":"learner","Node":{"$set":[`+nodes+`]},"Legacy":{"$set":[]}}}
			{"node":"a","action":"Start","args":["a"]}
			{"end":true}`), 0o600))
		return invoke(t, "trace", "check", path).status
	}
	assert.Equal(t, cli.ExitHeld, check(``))
	assert.Equal(t, cli.ExitFault, check(`"b"`))
}

func TestAcceptanceSaysWhichPromisesALossWaived(t *testing.T) {
	for name, c := range map[string]struct {
		script string
		waived []string // the first property of each line
	}{
		"a first start and a crash": {"cluster a b\na add x\na crash", nil},
		"retention":                 {"cluster a b memory=on max-age=100ms\ncut a b\na add x\nrun 2s", []string{"HealthyNeedsNoSnapshot"}},
		"a restore": {
			"cluster a b\na backup\na add x\na restore",
			[]string{"HealthyNeedsNoSnapshot", "NothingUnconfirmedIsTruncated", "ReadsOwnWrites"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			script, path := filepath.Join(t.TempDir(), "story.sim"), filepath.Join(t.TempDir(), "run.ndjson")
			require.NoError(t, os.WriteFile(script, []byte(c.script), 0o600))
			require.Equal(t, cli.ExitHeld, invoke(t, "sim", "--script", script, "--trace", path).status)

			report := jsonLines[traceReport](t, invoke(t, "trace", "check", "--json", path))[0]
			assert.Equal(t, "accepted", report.Verdict)
			var properties []string
			for _, line := range report.Unchecked.Waived {
				properties = append(properties, line[:strings.IndexAny(line, ",:")])
			}
			assert.Equal(t, c.waived, properties)
			verdict, _, _ := strings.Cut(invoke(t, "trace", "check", path).stdout, "\n")
			assert.Equal(t, c.waived != nil, strings.HasSuffix(verdict, "with promises waived"), verdict)
		})
	}
}

func TestAcceptanceSaysWhatItCouldNotCheckOfTheProofs(t *testing.T) {
	for name, c := range map[string]struct {
		script  string
		flags   []string
		caveats []string // the first name of each line
	}{
		"no write":       {"cluster a b\na crash", nil, nil},
		"a write":        {"cluster a b\na add x\na crash", nil, []string{"MintsNewOrigins"}},
		"a restore":      {"cluster a b\na backup\na add x\na restore", nil, []string{"FindsOwnDisk", "MintsNewOrigins"}},
		"a long history": {"cluster a\n" + strings.Repeat("a add x\n", 129), nil, []string{"MintsNewOrigins", "TraceRefinesAbstract"}},
		"a guard is off": {"cluster a b\na add x", []string{"--off", "door"}, []string{"TraceRefinesAbstract"}},
	} {
		t.Run(name, func(t *testing.T) {
			script, path := filepath.Join(t.TempDir(), "story.sim"), filepath.Join(t.TempDir(), "run.ndjson")
			require.NoError(t, os.WriteFile(script, []byte(c.script), 0o600))
			require.Equal(t, cli.ExitHeld, invoke(t, append([]string{"sim", "--script", script, "--trace", path}, c.flags...)...).status)

			var names []string
			printed := invoke(t, "trace", "check", path).stdout
			for _, line := range jsonLines[traceReport](t, invoke(t, "trace", "check", "--json", path))[0].Unchecked.Caveats {
				names = append(names, line[:strings.IndexAny(line, ",:")])
				assert.Contains(t, printed, line)
			}
			assert.Equal(t, c.caveats, names)
		})
	}
}
