package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tidemark-project/tidemark/fuzz/internal/gotest"
)

// finding is an input that fails.
type finding struct {
	replay string // the command
	// Go's fuzzer writes a failing input to testdata, where it would make the next session fail at once.
	// So the input is kept elsewhere until the campaign ends.
	home, aside string // its path in testdata, and where it waits
}

// investigate replays what a session failed on, and reports it.
func (c *campaign) investigate(ctx context.Context, t *target, session gotest.Fuzzed) error {
	subtest := "^" + t.Name + "$"
	if session.Input != "" {
		subtest += "/^" + session.Input + "$"
	}
	f := finding{replay: fmt.Sprintf("go test ./%s -run '%s'", t.Package, subtest)}
	replayed, err := t.binary.Run(ctx, nil, "-test.run="+subtest, "-test.timeout=5m")
	if err != nil && ctx.Err() == nil {
		return err
	}
	passes, output := err == nil && replayed.ExitCode == 0, replayed.Output
	if passes || ctx.Err() != nil {
		output = session.Output + session.Crash
	}
	if session.IsNew {
		f.home = filepath.Join(t.binary.Dir, "testdata", "fuzz", t.Name, session.Input)
		f.aside = filepath.Join(c.corpus, t.Package, t.Name+".findings", session.Input)
		if err := move(f.home, f.aside); err != nil {
			return err
		}
	}
	if passes && session.Stalled() {
		t.stalls++
		fmt.Fprintf(c.stderr, "%s: a worker stalled on an input that passes when replayed %s\n", t, f.aside)
		return nil
	}
	if passes {
		output += "The input passes when it is replayed, so the failure depends on something else.\n"
	}
	t.failures++
	t.retired = !session.IsNew || t.failures == maxFailures
	if slices.Contains(t.findings, f) { // many inputs shrink to the same one
		return nil
	}
	t.findings = append(t.findings, f)
	fmt.Fprintf(c.stdout, "FINDING in %s\n%s\nReplay: %s\n\n", t, strings.TrimSpace(output), f.replay)
	return nil
}

// restoreFindings moves the failing inputs back, so that they are part of the corpus that go test runs.
func (c *campaign) restoreFindings() (err error) {
	for _, t := range c.targets {
		for _, f := range t.findings {
			if f.aside != "" {
				err = errors.Join(err, move(f.aside, f.home))
			}
		}
	}
	return err
}

// move moves a file. Unlike os.Rename, it works between file systems.
func move(from, to string) error {
	data, err := os.ReadFile(from)
	if err != nil {
		return err
	}
	if err := os.MkdirAll(filepath.Dir(to), 0o755); err != nil {
		return err
	}
	if err := os.WriteFile(to, data, 0o644); err != nil {
		return err
	}
	return os.Remove(from)
}
