package gotest

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
)

// Go's fuzzer discards what its workers print, and reports a worker that crashed just like one that
// it ended for being slow, which a busy machine can cause. To tell them apart, the source in crashRecorder
// is added to a package's tests. It makes each process write its crash output to a file of its own.
const (
	crashVariable = "TIDEMARK_FUZZ_CRASHES"
	crashRecorder = `package %s_test

import (
	"os"
	"runtime/debug"
)

func init() {
	dir := os.Getenv("` + crashVariable + `")
	if dir == "" {
		return
	}
	file, err := os.CreateTemp(dir, "")
	if err == nil {
		err = debug.SetCrashOutput(file, debug.CrashOptions{})
	}
	if err != nil {
		panic(err)
	}
}
`
	// slowWorkerPanic is how a worker ends after ten seconds on one input.
	slowWorkerPanic = "panic: deadlocked!"
)

// BuildFuzzer compiles a package's tests for fuzzing by coverage, into the
// directory out. Sessions of the binary report how their workers died.
func (m Module) BuildFuzzer(ctx context.Context, pkg, out string) (Binary, error) {
	name, err := m.Go(ctx, "list", "-f={{.Name}}", "./"+pkg)
	if err != nil {
		return Binary{}, err
	}
	recorder, overlay := filepath.Join(out, "recorder.go"), filepath.Join(out, "overlay.json")
	replacements, err := json.Marshal(map[string]map[string]string{
		"Replace": {filepath.Join(m.Dir, pkg, "tidemark_crash_recorder_test.go"): recorder},
	})
	err = errors.Join(err, os.WriteFile(recorder, fmt.Appendf(nil, crashRecorder, name), 0o600), os.WriteFile(overlay, replacements, 0o600))
	if err != nil {
		return Binary{}, err
	}
	return m.BuildTests(ctx, pkg, out, Instrument, "-overlay="+overlay)
}

// readCrashes sorts the crash output in dir into stalls and crashes.
func (f *Fuzzed) readCrashes(dir string) error {
	files, err := os.ReadDir(dir)
	if err != nil {
		return err
	}
	for _, file := range files {
		text, err := os.ReadFile(filepath.Join(dir, file.Name()))
		switch {
		case err != nil:
			return err
		case bytes.HasPrefix(text, []byte(slowWorkerPanic)):
			f.slowWorker = true
		default:
			f.Crash += string(text)
		}
	}
	return nil
}

// LostWorker reports whether the session failed because a worker ended, for
// whatever reason, and not because a check failed.
func (f Fuzzed) LostWorker() bool { return workerLost.MatchString(f.Output) }

// Stalled reports whether the session failed only because a worker was slow.
// It is false unless the binary comes from BuildFuzzer.
func (f Fuzzed) Stalled() bool { return f.LostWorker() && f.slowWorker && f.Crash == "" }
