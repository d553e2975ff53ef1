package main

import (
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tidemark-project/tidemark/fuzz/internal/gotest"
)

func seededModule(t *testing.T) (m gotest.Module, overlay string) {
	m, err := gotest.FindModule(t.Context(), ".")
	require.NoError(t, err)
	overlay, err = writeOverlay(m.Dir, t.TempDir(), catalogue)
	require.NoError(t, err)
	return m, overlay
}

func TestEveryFaultAppliesAndCompiles(t *testing.T) {
	m, overlay := seededModule(t)
	_, err := m.Go(t.Context(), "build", overlay, "./impl/db")
	require.NoError(t, err)
}

func TestOnlyThePickedFaultIsOn(t *testing.T) {
	m, overlay := seededModule(t)
	p := propertyProbe("impl/convergence/hlc", "Test.*")
	require.NoError(t, p.build(t.Context(), m, overlay, t.TempDir(), nil))
	for name, want := range map[string]verdict{"": missed, "remove-wins": missed, "clock-stands": caught} {
		o, err := p.try(t.Context(), fault{name: name}, time.Minute)
		require.NoError(t, err)
		assert.Equal(t, want, o.verdict, "fault %q:\n%s", name, o.output)
	}
	p.args = propertyProbe(p.pkg, "TestThatIsGone").args
	_, err := p.try(t.Context(), fault{}, time.Minute)
	assert.ErrorContains(t, err, "nothing in impl/convergence/hlc matches")
}

func TestAFaultThatNoLongerAppliesIsAnError(t *testing.T) {
	for right, message := range map[string]string{
		"no such text":           "0 times",
		"c.last":                 "must have it once",
		"const logicalBits = 16": "not within one function",
	} {
		_, err := seed("../..", []fault{{name: "old", file: "convergence/hlc/hlc.go", right: right}})
		assert.ErrorContains(t, err, message)
	}
}

func TestSurvivorsAndWeakChecksAreShortfalls(t *testing.T) {
	full := table{faults: catalogue, kinds: []kind{{name: "strong"}, {name: "weak"}}}
	for range catalogue {
		full.rows = append(full.rows, []outcome{{verdict: caught}, {verdict: crashed}})
	}
	full.rows[0] = []outcome{{verdict: undecided}, {verdict: missed}}
	assert.Equal(t, []string{
		"no check that was run catches " + catalogue[0].name,
		"weak catches 0 faults, and should catch 5",
	}, full.shortfalls())
}

func TestTheManualListsEveryFault(t *testing.T) {
	page, err := os.ReadFile(filepath.Join("..", "..", "docs", "faults.md"))
	require.NoError(t, err)
	for _, f := range catalogue {
		assert.Contains(t, string(page), "| `"+f.name+"` | "+f.summary+" |")
	}
}
