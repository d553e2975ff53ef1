package main

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// sampleModule has a target that fails on every input but its seed, one that
// fails on one input, and one that never fails.
func sampleModule(t *testing.T) (dir string) {
	dir = t.TempDir()
	require.NoError(t, os.CopyFS(dir, fstest.MapFS{
		"go.mod": {Data: []byte("module sample\n\ngo 1.26\n")},
		"deep/down/sample_test.go": {Data: []byte(`package down
			import "testing"
			func FuzzBroken(f *testing.F) {
				f.Add(7)
				f.Fuzz(func(t *testing.T, n int) { if n != 7 { t.Fatal("not seven") } })
			}
			func FuzzOneFault(f *testing.F) { f.Fuzz(func(t *testing.T, b bool) { if b { t.Fatal("true") } }) }
			func FuzzSound(f *testing.F) { f.Fuzz(func(*testing.T, int) {}) }`)},
	}))
	return dir
}

// interrupter ends a context once a text has been written to it.
type interrupter struct {
	at     string
	cancel func()
}

func (i interrupter) Write(p []byte) (int, error) {
	if strings.Contains(string(p), i.at) {
		i.cancel()
	}
	return len(p), nil
}

func TestCampaignGoesOnPastFindingsAndReportsWhenInterrupted(t *testing.T) {
	dir := sampleModule(t)
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	var stdout strings.Builder
	status := run(ctx, dir, []string{"-time=1h", "-workers=1", "-corpus", t.TempDir()}, &stdout, interrupter{"FuzzSound: ", cancel})
	require.Equal(t, 1, status, stdout.String())
	assert.Regexp(t, `deep/down.FuzzSound .*s +[1-9]\d* +0 +0\n`, stdout.String())
	assert.Contains(t, stdout.String(), "not seven")
	assert.Regexp(t, `deep/down.FuzzOneFault .* 0 +1\n`, stdout.String(), "an input that is found again is one finding")

	kept, err := os.ReadDir(filepath.Join(dir, "deep/down/testdata/fuzz/FuzzBroken"))
	require.NoError(t, err)
	require.NotEmpty(t, kept)
	assert.Regexp(t, fmt.Sprintf(`deep/down.FuzzBroken .* 0 +%d\n`, len(kept)), stdout.String())
	for _, input := range kept {
		assert.Contains(t, stdout.String(), "Replay: go test ./deep/down -run '^FuzzBroken$/^"+input.Name()+"$'")
	}

	stdout.Reset()
	status = run(t.Context(), dir, []string{"-time=1h", "-workers=1", "-target=Broken", "-corpus", t.TempDir()}, &stdout, &strings.Builder{})
	assert.Equal(t, 1, status)
	assert.Regexp(t, `deep/down.FuzzBroken .* 0 +1\n`, stdout.String(), "an unfixed finding ends its target at once")
}

func TestBadUsageNamesTheCause(t *testing.T) {
	dir := sampleModule(t)
	for arg, message := range map[string]string{
		"-target=Absent": "the targets are [deep/down.FuzzBroken deep/down.FuzzOneFault deep/down.FuzzSound]",
		"-target=(":      "-target: error parsing",
		"-time=0s":       "must be positive",
		"-time=8":        "invalid value",
	} {
		var stderr strings.Builder
		assert.Equal(t, 2, run(t.Context(), dir, []string{arg}, &stderr, &stderr))
		assert.Contains(t, stderr.String(), message)
	}
}

// Each target ends its worker on the second input, so no one input fails when replayed.
func TestOnlyASlowWorkerCountsAsAStall(t *testing.T) {
	dir := t.TempDir()
	require.NoError(t, os.CopyFS(dir, fstest.MapFS{
		"go.mod": {Data: []byte("module sample\n\ngo 1.26\n")},
		"p/p_test.go": {Data: []byte(`package p
			import ("os"; "testing")
			func second(f *testing.F, end func()) {
				calls := 0
				f.Fuzz(func(*testing.T, int) { calls++; if calls == 2 { go end(); select {} } })
			}
			func FuzzPanic(f *testing.F) { second(f, func() { panic("in the background") }) }
			func FuzzExit(f *testing.F) { second(f, func() { os.Exit(2) }) }
			func FuzzSlow(f *testing.F) { second(f, func() { panic("deadlocked!") }) } // as the engine's timer does`)},
	}))
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	var stdout strings.Builder
	status := run(ctx, dir, []string{"-time=1h", "-workers=1", "-corpus", t.TempDir()}, &stdout, interrupter{"FuzzSlow: a worker stalled", cancel})
	assert.Equal(t, 1, status)
	assert.Contains(t, stdout.String(), "panic: in the background")
	assert.Regexp(t, `p.FuzzPanic .* 0 +[1-9]\n`, stdout.String())
	assert.Regexp(t, `p.FuzzExit .* 0 +[1-9]\n`, stdout.String())
	assert.Regexp(t, `p.FuzzSlow .* 1 +0\n`, stdout.String())
}
