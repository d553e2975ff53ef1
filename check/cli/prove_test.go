//go:build unix

package cli_test

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/spf13/cobra"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tidemark-project/tidemark/check"
	"github.com/tidemark-project/tidemark/check/cli"
)

// counter is a copy of testdata/counter.
type counter struct {
	*testing.T
	dir string
}

func newCounter(t *testing.T) counter {
	c := counter{t, t.TempDir()}
	require.NoError(t, os.CopyFS(c.dir, os.DirFS("testdata/counter")))
	return c
}

// mockedCounter also puts the mock of tlapm first on the PATH.
func mockedCounter(t *testing.T, mishap string) counter {
	mock, err := filepath.Abs("testdata/mock")
	require.NoError(t, err)
	t.Setenv("PATH", mock+string(os.PathListSeparator)+os.Getenv("PATH"))
	t.Setenv("MOCK", mishap)
	return newCounter(t)
}

func (c counter) edit(file, old, replacement string) {
	text, err := os.ReadFile(filepath.Join(c.dir, file))
	require.NoError(c, err)
	require.Contains(c, string(text), old)
	require.NoError(c, os.WriteFile(filepath.Join(c.dir, file), []byte(strings.ReplaceAll(string(text), old, replacement)), 0o644))
}

func (c counter) run(ctx context.Context, line string) (status int, said string) {
	var stdout, stderr strings.Builder
	app, root := &cli.App{Stdout: &stdout, Stderr: &stderr}, &cobra.Command{Use: "mine"}
	app.Bind(root)
	root.AddCommand(app.ProveCommand())
	status = app.Execute(ctx, root, append([]string{"prove", "--spec", c.dir}, strings.Fields(line)...))
	return status, stdout.String() + stderr.String()
}

func (c counter) prove(line string, wantStatus int, says ...string) {
	c.Helper()
	status, said := c.run(c.Context(), line)
	assert.Equal(c, wantStatus, status, "prove %s\n%s", line, said)
	for _, want := range says {
		assert.Contains(c, said, want, "prove %s", line)
	}
}

// records describes the records of Safety, Steps and the control.
func (c counter) records() string {
	proofs, err := check.ReadProofs(os.DirFS(c.dir))
	require.NoError(c, err)
	var states []string
	for _, proof := range proofs {
		switch {
		case proof.Established:
			states = append(states, "established")
		case proof.Record == "fresh" && !proof.AsExpected:
			states = append(states, "wrong")
		default:
			states = append(states, proof.Record)
		}
	}
	return strings.Join(states, " ")
}

func TestProveRunsEveryModuleAndControl(t *testing.T) {
	c := mockedCounter(t, "")
	c.prove("", cli.ExitHeld, "Safety: proved (2 obligations", "Steps: proved (3 obligations", "3 as expected", "5 obligations proved")
	c.prove("--off limit", cli.ExitHeld, "Steps!Stays without limit: unproved, as expected (2 obligations", "proofs/Steps.tla:5: no proof found, in Stays")
	c.prove("Steps --json", cli.ExitHeld, `{"module":"Steps","obligations":3,"verdict":"proved",`)
	c.prove("Steps --off limit --json", cli.ExitHeld, `"verdict":"unproved","as_expected":true,"unproved":[{"lemma":"Stays","line":5}]`)
	assert.Equal(t, "missing missing missing", c.records())
}

func TestProveTakesNoMishapForAProofOrAControl(t *testing.T) {
	for mishap, says := range map[string]string{
		"fatal": "Exiting because of the above error",
		"short": "tlapm decided 1 obligations of",
		"crash": "exit status 3",
		"error": "Oops",
		"weak":  "no proof found, in Stays",
	} {
		t.Run(mishap, func(t *testing.T) {
			c := mockedCounter(t, mishap)
			c.prove("Steps --record", cli.ExitFault, "Steps: UNPROVED", says)
			c.prove("--off limit --record", cli.ExitFault, "Stays is not proved even with the guard on", says)
			assert.Contains(t, []string{"missing missing missing", "missing wrong missing"}, c.records())
		})
	}
	c := mockedCounter(t, "strong")
	c.prove("--record", cli.ExitFault, "PROVED, so it does not need the guard")
	assert.Equal(t, "established established wrong", c.records())
}

func TestProveRefusesWhatTLAPSTakesOnTrust(t *testing.T) {
	for name, edit := range map[string]struct{ file, old, replacement, says string }{
		"omitted":         {"proofs/Steps.tla", "BY DEF Next", "OMITTED", "Steps.tla:5:1: its proof is omitted or missing"},
		"bare step":       {"proofs/Steps.tla", "BY DEF Next", "", "Steps.tla:5:1: its proof"},
		"bare lemma":      {"proofs/Steps.tla", "BY DEF Init, Small", "", "Steps.tla:3:1: its proof"},
		"pragma":          {"proofs/Steps.tla", "BY DEF Next", "(*{_}*) BY DEF Next", "Steps.tla:5:28: TLAPS reads this comment as a pragma"},
		"axiom":           {"Counter.tla", "ASSUME Off", "AXIOM Off", "Counter.tla:4:1: this AXIOM"},
		"another ASSUME":  {"Counter.tla", `{"limit"}`, `{"limit"} /\ FALSE`, "Counter.tla:4:1: this ASSUME"},
		"outside theorem": {"Counter.tla", "Init ==", "THEOREM Lie == FALSE OBVIOUS\nInit ==", "move them to proofs"},
		"outside USE":     {"Counter.tla", "Init ==", "USE FALSE\nInit ==", "move them to proofs"},
		"another name":    {"Counter.tla", "MODULE Counter", "MODULE Other", "not that of its file"},
	} {
		t.Run(name, func(t *testing.T) {
			c := mockedCounter(t, "")
			c.edit(edit.file, edit.old, edit.replacement)
			c.prove("Safety --record", cli.ExitFault, "Safety: UNPROVED", edit.says)
			assert.Equal(t, "missing missing missing", c.records())
		})
	}
	c := mockedCounter(t, "")
	c.edit("proofs/Safety.tla", "EXTENDS Steps", "S == INSTANCE Steps")
	c.edit("proofs/Steps.tla", "BY DEF Next", "OMITTED")
	c.prove("Safety", cli.ExitFault, "Steps.tla:5:1")
}

func TestARecordIsAboutAllThatAModuleUses(t *testing.T) {
	c := mockedCounter(t, "")
	c.prove("Safety --record", cli.ExitHeld)
	assert.Equal(t, "fresh missing missing", c.records(), "Safety cites lemmas that have no record")
	c.prove("--record", cli.ExitHeld)
	assert.Equal(t, "established established fresh", c.records())
	proofs, err := check.ReadProofs(os.DirFS(c.dir))
	require.NoError(t, err)
	assert.Equal(t, map[string]string{"tlapm": "mock", "smt": "mock Z3"}, proofs[0].Versions)

	c.edit("Counter.tla", "VARIABLE n\n", "VARIABLE n \\* AXIOM, OMITTED\n\n")
	c.edit("proofs/Steps.tla", "\n", "\r\n")
	assert.Equal(t, "established established fresh", c.records())
	c.prove("", cli.ExitHeld, "Steps.tla:5: no proof found")
	c.edit("proofs/Safety.tla", "Safe ==", "Safer ==")
	assert.Equal(t, "stale established fresh", c.records())
	c.edit("Counter.tla", "n < 3", "n < 4")
	assert.Equal(t, "stale stale stale", c.records())
}

func TestProveRefusesBadInput(t *testing.T) {
	c := mockedCounter(t, "")
	c.prove("Counter", cli.ExitBadInput, "the modules are Safety, Steps")
	c.prove("--off door", cli.ExitBadInput, "they have limit")
	c.prove("Safety --off limit", cli.ExitBadInput, "they have none")
	c.prove("--stretch 0", cli.ExitBadInput, "--stretch must be positive")
	c.prove("--spec= --record", cli.ExitBadInput, "name their folder with --spec")
	t.Setenv("MOCK", "no-z3")
	c.prove("", cli.ExitBadInput, "tlapm cannot find z3")
	t.Setenv("PATH", t.TempDir())
	c.prove("", cli.ExitBadInput, "tlapm is not on the PATH", "github.com/tlaplus/tlapm")
	c.edit("proofs/plan.json", "Stays", "Starts")
	c.prove("", cli.ExitBadInput, `has a lemma Starts that assumes On("limit")`)
}

func TestAnInterruptedProofLeavesNothingBehind(t *testing.T) {
	c, report := mockedCounter(t, "hang"), filepath.Join(t.TempDir(), "report")
	t.Setenv("MOCK_REPORT", report)
	ctx, interrupt := context.WithCancel(t.Context())
	defer interrupt()
	status := make(chan int, 1)
	go func() {
		ended, _ := c.run(ctx, "Steps --record")
		status <- ended
	}()
	var left []string // tlapm, its back end and its directory
	require.Eventually(t, func() bool {
		text, err := os.ReadFile(report)
		left = strings.SplitN(strings.TrimSpace(string(text)), " ", 3)
		return err == nil
	}, time.Minute, 10*time.Millisecond)
	isRunning := func(pid string) bool {
		state, _ := exec.Command("ps", "-o", "stat=", "-p", pid).Output() // it fails if there is no such process
		return len(state) > 0 && !strings.Contains(string(state), "Z")
	}
	require.True(t, isRunning(left[1]))

	interrupt()
	assert.Equal(t, cli.ExitIncomplete, <-status)
	assert.Eventually(t, func() bool { return !isRunning(left[0]) && !isRunning(left[1]) }, time.Minute, 10*time.Millisecond)
	assert.NoDirExists(t, left[2])
	assert.Equal(t, "missing missing missing", c.records())
}
