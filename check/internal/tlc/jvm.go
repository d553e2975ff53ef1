package tlc

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"slices"

	"github.com/tidemark-project/tidemark/check/internal/child"
)

// The status of a JVM that got the terminal's Ctrl-C before we did.
const interruptedStatus = 130

// ending is how a JVM ended.
type ending struct {
	exit        error // nil for status 0
	interrupted bool  // by the context or by Ctrl-C
}

// runJava starts a JVM in a new directory that holds the files, and passes what
// it prints to out. Neither the JVM nor the directory outlives the call.
func (t *Tool) runJava(ctx context.Context, files map[string]string, args []string, out *output) (ending, error) {
	dir, err := os.MkdirTemp("", "tidemark-tlc-")
	if err != nil {
		return ending{}, err
	}
	defer func() { _ = os.RemoveAll(dir) }()
	for name, text := range files {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600); err != nil {
			return ending{}, err
		}
	}

	running, kill := context.WithCancel(ctx)
	defer kill()
	cmd := exec.CommandContext(running, t.java, slices.Concat([]string{
		"-XX:+UseParallelGC", "-XX:-UsePerfData",
		"-Xss64m",                 // TLC evaluates by recursion
		"-Djava.io.tmpdir=" + dir, // it unpacks the standard modules there
		"-Duser.language=en", "-Duser.country=US", "-Dfile.encoding=UTF-8",
		"-cp", t.jar,
	}, args)...)
	cmd.Dir = dir
	pipe, err := cmd.StdoutPipe()
	if err != nil {
		return ending{}, err
	}
	cmd.Stderr = cmd.Stdout
	if err := cmd.Start(); err != nil {
		if ctx.Err() != nil {
			return ending{exit: err, interrupted: true}, nil
		}
		return ending{}, err
	}
	release, err := child.EndWithUs(cmd.Process, dir)
	if err == nil {
		defer release()
		err = out.read(pipe)
	}
	if err != nil || out.enough() {
		kill()
	}
	end := ending{exit: cmd.Wait()}
	end.interrupted = ctx.Err() != nil || cmd.ProcessState.ExitCode() == interruptedStatus
	return end, err
}
