package study

import (
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tidemark-project/tidemark/bench/internal/workload"
)

func drawNothing([]Result, string) error { return nil }

// run runs a small sweep into dir. A flag in args replaces a scalar default and extends a list.
func run(dir string, args ...string) (code int, stdout, stderr string) {
	var out, diagnostics strings.Builder
	small := []string{"--n=6,2000", "--d=1,5,100", "--fanout=4,16", "--time=0", "--out", dir}
	code = Main(Methods(), drawNothing, append(small, args...), &out, &diagnostics)
	return code, out.String(), diagnostics.String()
}

func read(t *testing.T, path ...string) string {
	text, err := os.ReadFile(filepath.Join(path...))
	require.NoError(t, err)
	return string(text)
}

func write(t *testing.T, text string) string {
	path := filepath.Join(t.TempDir(), "in.csv")
	require.NoError(t, os.WriteFile(path, []byte(text), 0o644))
	return path
}

func TestSweep(t *testing.T) {
	dir := t.TempDir()
	code, stdout, stderr := run(dir)
	require.Zero(t, code, stderr)
	assert.Regexp(t, `(?m)^BenchmarkPagePull/fanout=16/shape=tail/n=2000/d=100\t1\t\d+ ns/op\t.*round-trips/op$`, stdout)
	text := read(t, dir, csvName)
	results, err := parseCSV(text)
	require.NoError(t, err)

	t.Run("a page pull fetches the pages that differ and no other", func(t *testing.T) {
		pages := map[string]map[Case]int{Diff.Name: {}, PagePull.Name: {}, GuidedPull.Name: {}}
		for _, r := range results {
			pages[r.Method][r.Case] = r.Pages
		}
		assert.Len(t, pages[Diff.Name], 28)
		assert.Equal(t, pages[Diff.Name], pages[PagePull.Name])
	})
	t.Run("a frontier names exactly what a prefix-closed replica lacks", func(t *testing.T) {
		for _, r := range results {
			if r.Method == GuidedPull.Name {
				assert.Less(t, r.Overhead(), 512, r.name())
				assert.Equal(t, []int{1, 0}, []int{r.RoundTrips, r.Pages}, r.name())
			}
		}
	})
	t.Run("counts repeat, and a changed one is noticed", func(t *testing.T) {
		code, _, stderr := run(t.TempDir(), "--check", write(t, text))
		assert.Zero(t, code, stderr)
		changed := results[0]
		changed.Pages++
		code, _, stderr = run(t.TempDir(), "--check", write(t, text+strings.Join(changed.row(), ",")))
		assert.Equal(t, 1, code)
		assert.Contains(t, stderr, changed.name())
	})
}

func TestBadInputIsNamed(t *testing.T) {
	head := strings.Join(header, ",") + "\n"
	for cause, args := range map[string][]string{
		`unknown shape "round"`:   {"--shape=round"},
		"not a power of two":      {"--fanout=5"},
		"must be from 1 to":       {"--d=0"},
		"in.csv: line 1":          {"--redraw", write(t, "a,b\n")},
		`line 2: pages is "many"`: {"--redraw", write(t, head+"Diff,tail,1,16,10,1,many,0,0,0,1,1\n")},
		"not a possible case":     {"--redraw", write(t, head+"Diff,tail,1,16,10,10,1,0,0,0,1,1\n")},
		"no result to draw":       {"--redraw", write(t, head)},
		"none of the measured":    {"--check", write(t, head)},
	} {
		code, _, stderr := run(t.TempDir(), args...)
		assert.Equal(t, 2, code, cause)
		assert.Contains(t, stderr, cause)
	}
	nothingFits := Sweep{Ns: []int{10}, Ds: []int{10}, Fanouts: []int{16}, Shapes: workload.Shapes}
	require.ErrorContains(t, nothingFits.Validate(), "d must be below n")
}

func TestAMethodThatMissesOperationsIsAFault(t *testing.T) {
	for cause, prepare := range map[string]func(*Pair) (Trial, error){
		"found 0 of 1 missing operations": func(p *Pair) (Trial, error) {
			p.laggard = p.source.tree
			return Diff.Prepare(p)
		},
		"did not end with the source's root": func(p *Pair) (Trial, error) {
			p.Missing = nil // its frontier now claims what it lacks
			return GuidedPull.Prepare(p)
		},
	} {
		var output strings.Builder
		blind := Method{"Blind", Diff.Applies, prepare}
		assert.Equal(t, 1, Main([]Method{blind}, drawNothing, []string{"--n=10", "--out", t.TempDir()}, &output, &output))
		assert.Contains(t, output.String(), cause)
	}
}

func TestPublishedCountsAreReproduced(t *testing.T) {
	var output strings.Builder
	args := []string{"--n=1000,10000", "--time=0", "--out", t.TempDir(), "--check", "../../../docs/benchmarks/" + csvName}
	require.Zero(t, Main(Methods(), drawNothing, args, io.Discard, &output), output.String())
	assert.Contains(t, output.String(), "wrote 224 results")
	assert.Contains(t, output.String(), "the 224 that")
}
