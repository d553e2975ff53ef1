package prove

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/tidemark-project/tidemark/check/internal/child"
)

const howToGetIt = "install TLAPS 1.5 from https://github.com/tlaplus/tlapm, with Z3, Zenon and LS4, and put its bin folder on the PATH"

// Tool is an installation of TLAPS.
type Tool struct {
	path string
	// Versions has those of tlapm and its back ends, as tlapm reports them.
	Versions map[string]string
}

var (
	versionLine    = regexp.MustCompile(`(?m)^(?:(zenon|SMT|LS4) )?version == "(.*)"`)
	missingBackEnd = regexp.MustCompile(`Executable "(z3|zenon|ls4)" not found`)
)

// Find looks for tlapm on the PATH.
func Find(ctx context.Context) (*Tool, error) {
	path, err := exec.LookPath("tlapm")
	if err != nil {
		return nil, errors.New("tlapm is not on the PATH: " + howToGetIt)
	}
	config, err := exec.CommandContext(ctx, path, "--config").CombinedOutput()
	if err != nil {
		return nil, errors.Join(ctx.Err(), fmt.Errorf("%s --config: %w\n%s", path, err, config))
	}
	if missing := missingBackEnd.FindSubmatch(config); missing != nil {
		return nil, fmt.Errorf("tlapm cannot find %s: %s", missing[1], howToGetIt)
	}
	tool := &Tool{path: path, Versions: map[string]string{}}
	for _, match := range versionLine.FindAllStringSubmatch(string(config), -1) {
		name := strings.ToLower(match[1])
		if name == "" {
			name = "tlapm"
		}
		tool.Versions[name] = match[2]
	}
	return tool, nil
}

// attempt is one run of tlapm.
type attempt struct {
	module           string
	files            map[string]string
	from, to         int // lines; both are 0 for the whole module
	threads, stretch int
}

// run starts tlapm in a new directory, so with no cached results. Neither the
// directory nor any process outlives the call.
func (t *Tool) run(ctx context.Context, a attempt, out *output) error {
	dir, err := os.MkdirTemp("", "tidemark-tlapm-")
	if err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(dir) }()
	for name, text := range a.files {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600); err != nil {
			return err
		}
	}

	cmd := exec.CommandContext(ctx, t.path, "--toolbox", strconv.Itoa(a.from), strconv.Itoa(a.to), "--nofp",
		"--method", "smt,zenon", // the default list ends with Isabelle
		"--threads", strconv.Itoa(a.threads), "--stretch", strconv.Itoa(a.stretch), a.module+".tla")
	// The front end spends much of its time collecting garbage. A user's own setting comes later, and wins.
	cmd.Env = append([]string{"OCAMLRUNPARAM=s=16M,o=400"}, os.Environ()...)
	cmd.Dir, cmd.Stdout, cmd.Stderr, cmd.WaitDelay = dir, out, out, time.Second
	child.Group(cmd)
	child.HearHangups() // tlapm ends a back end that has timed out with SIGHUP
	// tlapm polls its input for commands, and would spin on one that has ended.
	if _, err := cmd.StdinPipe(); err != nil {
		return err
	}
	if err := cmd.Start(); err != nil {
		return err
	}
	release, err := child.EndWithUs(cmd.Process, dir)
	if err != nil {
		return errors.Join(err, cmd.Cancel(), cmd.Wait())
	}
	defer release()
	out.exit = cmd.Wait()
	if errors.Is(out.exit, exec.ErrWaitDelay) { // tlapm ended well, and a back end still holds its output
		out.exit = nil
	}
	_ = cmd.Cancel() // for any back end that is left; usually there is none
	return ctx.Err()
}
