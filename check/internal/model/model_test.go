package model

import (
	"context"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tidemark-project/tidemark/check/internal/search"
)

// engines gains TLC under the build tag tlc.
var engines = []Engine{Embedded}

// workspace is a copy of testdata that a test may edit.
type workspace struct {
	*testing.T
	dir string
}

func newWorkspace(t *testing.T) workspace {
	w := workspace{t, t.TempDir()}
	require.NoError(t, os.CopyFS(w.dir, os.DirFS("testdata")))
	return w
}

func (w workspace) write(file, text string) string {
	path := filepath.Join(w.dir, file)
	require.NoError(w, os.WriteFile(path, []byte(text), 0o600))
	return path
}

func (w workspace) replace(file, old, replacement string) {
	text, err := os.ReadFile(filepath.Join(w.dir, file))
	require.NoError(w, err)
	require.Contains(w, string(text), old)
	w.write(file, strings.ReplaceAll(string(text), old, replacement))
}

func (w workspace) open() *Model {
	m, err := Open("counter", os.DirFS(w.dir), "Counter.tla", "models/counter.cfg")
	require.NoError(w, err)
	return m
}

func TestVerdictsAndCounterexamples(t *testing.T) {
	const lasso = `  1. Initial state
       count = 0
       log = [note |-> "(* not a comment *)", seen |-> {}]
  2. Add(1)
       count: 0 -> 1
       log.seen + 0
  3. Add(1)
       count: 1 -> 2
       log.seen + 1
  4. Reset
       count: 2 -> 1
     Add(1) leads back to state 3, and so on for ever.
`
	for _, engine := range engines {
		for config, want := range map[string]struct {
			outcome string
			states  int
		}{
			"SPECIFICATION Spec INVARIANT Capped PROPERTY ReachesMax": {"ok", 0},
			"SPECIFICATION Spec INVARIANT Started":                    {"Started violated", 1},
			"SPECIFICATION Spec PROPERTY Rises":                       {"Rises violated", 4},
			"SPECIFICATION Spec PROPERTIES ReachesMax StaysAtMax":     {"StaysAtMax violated", 4},
			"INIT Init NEXT Climb":                                    {"deadlock", 3},
		} {
			t.Run(string(engine)+"/"+want.outcome, func(t *testing.T) {
				w := newWorkspace(t)
				w.write("Counter.cfg", "CONSTANTS Max = 2 Off = {}\n"+config)
				m, err := OpenFile(filepath.Join(w.dir, "Counter.tla"), "")
				require.NoError(t, err)
				result, err := m.Run(t.Context(), Options{Engine: engine, Workers: 1})
				require.NoError(t, err)
				assert.Equal(t, want.outcome, result.Outcome().String())
				assert.Len(t, result.Steps(), want.states)
				if result.Loop != nil {
					assert.Equal(t, lasso, result.Counterexample())
				}
				files, err := os.ReadDir(w.dir)
				require.NoError(t, err)
				assert.Len(t, files, 5, "the run leaves nothing beside the user's files")
			})
		}
	}
}

func TestFaultyInputNamesFileAndLine(t *testing.T) {
	for _, engine := range engines {
		for _, c := range []struct{ file, old, replacement, want string }{
			{"Counter.tla", "count + n", "count + ]", "Counter.tla:15:"},
			{"Counter.tla", "count + n", "count + m", "Counter.tla:15:"},
			{"Counter.tla", "count <= Max", "log.size <= Max", "Counter.tla:26:"},
			{"Limits.tla", "Naturals", "Naturls", "Limits.tla:2:"},
			{"Limits.tla", "CONSTANT Max", "CONSTANT Max\nASSUME Max > 9", "Limits.tla:5:"},
			{"models/counter.cfg", "Capped", "Caped", "models/counter.cfg:4:"},
			{"models/counter.cfg", "Max = 3", "Max 3", "models/counter.cfg:3:"},
		} {
			w := newWorkspace(t)
			w.replace(c.file, c.old, c.replacement)
			_, err := w.open().Run(t.Context(), Options{Engine: engine})
			assert.ErrorContains(t, err, c.want, "%s on %s", c.replacement, engine)
		}
	}
}

func TestAnEndedContextGivesNoVerdict(t *testing.T) {
	m, err := newWorkspace(t).open().With(Changes{Constants: map[string]string{"Max": "1000000"}})
	require.NoError(t, err)
	for _, engine := range engines {
		ctx, cancel := context.WithCancel(t.Context())
		cancel()
		result, err := m.Run(ctx, Options{Engine: engine})
		require.NoError(t, err)
		assert.Equal(t, search.Incomplete, result.Verdict)
	}
}

func TestChanges(t *testing.T) {
	w := newWorkspace(t)
	run := func(changes Changes) (*Result, error) {
		m, err := w.open().With(changes)
		if err != nil {
			return nil, err
		}
		return m.Run(t.Context(), Options{})
	}
	result, err := run(Changes{Constants: map[string]string{"Max": "1"}, Off: []string{"cap"}})
	require.NoError(t, err)
	assert.Equal(t, Outcome{search.Violated, "Capped"}, result.Outcome())
	assert.Len(t, result.Trace, 3)

	for want, changes := range map[string]Changes{
		`no constant "max"; it has [Max, Off]`: {Constants: map[string]string{"max": "1"}},
		"constant Max:":                        {Constants: map[string]string{"Max": "{1"}},
		`no guard "cup"; the guards are cap`:   {Off: []string{"cup"}},
		`no guard "cop"`:                       {Constants: map[string]string{"Off": `{"cop"}`}},
	} {
		_, err := run(changes)
		assert.ErrorContains(t, err, want)
	}
}

func TestHashFollowsWhatARunDependsOn(t *testing.T) {
	original := newWorkspace(t).open().Hash()
	for _, c := range []struct {
		file, old, replacement string
		same                   bool
	}{
		{"Counter.tla", "\n", "\r\n", true},
		{"Counter.tla", "Counts up", "Climbs (* up", true},
		{"Counter.tla", "CONSTANT Off", "(* a (* nested *)\n note *)\n\nCONSTANT Off \\* why", true},
		{"models/counter.cfg", "Max = 3 ", "Max=3 \\* small\r\n", true},
		{"Counter.tla", "not a comment", "not a remark", false},
		{"Counter.tla", "    /\\ log'", "  /\\ log'", false},
		{"Limits.tla", "Naturals", "Integers", false},
		{"models/counter.cfg", "Max = 3", "Max = 4", false},
	} {
		w := newWorkspace(t)
		w.replace(c.file, c.old, c.replacement)
		assert.Equal(t, c.same, w.open().Hash() == original, "%q in %s", c.replacement, c.file)
	}
}
