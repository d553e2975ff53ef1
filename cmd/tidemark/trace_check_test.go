package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const gossipSpecs = "../../internal/tracecheck/testdata"

func TestTraceCheckStatuses(t *testing.T) {
	text, err := os.ReadFile(gossipSpecs + "/gossip.ndjson")
	require.NoError(t, err)
	check := func(old, replacement string, flags ...string) invocation {
		path := filepath.Join(t.TempDir(), "run.ndjson")
		require.NoError(t, os.WriteFile(path, []byte(strings.ReplaceAll(string(text), old, replacement)), 0o600))
		return invoke(t, append([]string{"trace", "check", "--spec", gossipSpecs, path}, flags...)...)
	}

	got := check("\n", "\r\n")
	assert.Equal(t, exitHeld, got.status)
	assert.Contains(t, got.stdout, "accepted: 7 events")

	got = check(`"remove"`, `"add"`, "--json")
	assert.Equal(t, exitFault, got.status)
	report := jsonLines[traceReport](t, got)[0]
	assert.Equal(t, "rejected", report.Verdict)
	assert.Equal(t, 7, report.Line)
	assert.Equal(t, "node.a.seen{member}", report.Refusal.Differences[0].Path)

	got = check(`{"end":true}`, "")
	assert.Equal(t, exitBadInput, got.status)
	assert.Contains(t, got.stderr, "run.ndjson:8: the trace is unclosed")

	assert.Equal(t, exitFault, check("", "", "--off", "newest").status)
	assert.Equal(t, exitHeld, check(`"logged"`, `"off":["newest"],"logged"`, "--guarded").status)
	assert.Equal(t, exitIncomplete, check("", "", "--timeout", "1ns").status)
	assert.Equal(t, exitBadInput, invoke(t, "trace", "chek").status)
}
