package linearizability

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/anishathalye/porcupine"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"
)

func TestScripts(t *testing.T) {
	for _, c := range []struct{ name, failing, script string }{
		// Black boxes.
		{"stale read", "", "a add s x; b read s; * final s x"},
		{"add wins", "", "a add s x; b read s x; b remove s x; a add s x; * final s x"},
		{"remove sees the add", "", "a add s x; b remove s x; * final s"},
		{"remove wins", "cluster", "b remove s x; a add s x; * final s"},
		{"revived element", "cluster", "a add s x; b read s x; b remove s x; * final s x"},
		{"never replicates", "cluster convergence", "a add s x; a final s x; b final s"},
		{"all agree on a loss", "cluster", "a add s x; * final s"},
		{"own write unread", "cluster", "a add s x; a read s; * final s x"},
		{"read goes back", "cluster", "a add s x; b read s x; b read s; * final s x"},
		{"read of the future", "cluster", "b read s x; a add s x; * final s x"},
		{"half a batch", "cluster", "a add s x y; b read s x; * final s x y"},
		{"element twice", "cluster", "a add s x; * final s x x"},
		{"order across keys", "cluster", "a add s x; a add t y; b read t y; b read s; * final s x; * final t y"},
		{"missed remove", "cluster", "a add s x; c read s x; a remove s x; b read s; a add s y; c read s x y; * final s y; c final s y"},
		{"siblings", "", "a put r 1; b put r 2; * final r 1 2"},
		{"overwritten value", "cluster", "a put r 1; b read r 1; b put r 2; * final r 1 2"},
		{"last writers differ", "convergence", "a put r 1; b put r 2; a final r 1 2; b final r 2 1"},
		{"delete", "", "a put r 1; b delete r; * final r"},
		{"sum", "", "a increment n 1; b increment n 2; a read n 1; b read n 3; * final n 3"},
		{"counted twice", "cluster", "a increment n 1; b increment n 2; * final n 4"},
		{"in doubt, lost", "", "a add? s x; * final s"},
		{"in doubt, late", "", "a add? s x; a read s; * final s x"},
		{"in doubt, flickers", "cluster", "a add? s x; a read s x; * final s"},
		{"restart forgets a delivery", "", "a add s x; b read s x; b restart; b read s; * final s x"},
		{"restart forgets a write", "cluster", "a add s x; a restart; a read s; * final s x"},
		{"restart forgets a write's past", "cluster", "a add s x; b read s x; b add s y; b restart; b read s y; * final s x y"},
		{"wipe loses the only copy", "", "a add s x; a wipe; * final s"},
		{"wipe spreads", "cluster", "a add s x; b read s x; a wipe; * final s"},
		{"fields are apart", "", "a put m f:1; a put m g:2; b put m f:3; a delete m g; * final m f:1 f:3"},
		{"a put takes another field", "cluster", "a put m f:1; a put m g:2; * final m g:2"},
		{"a delete of a field wins", "cluster", "b delete m f; a put m f:1; * final m"},
		{"a field's last writers differ", "convergence", "a put m f:1; b put m f:2; a final m f:1 f:2; b final m f:2 f:1"},

		// Sessions. Each fault is legal without its session.
		{"session hops", "", "a/p add s x; c read s; b/p read s x; b/p remove s x; a/p read s; * final s; c final s"},
		{"sessions are apart", "", "a/p add s x; b/q read s; * final s x"},
		{"session misses its write", "cluster", "a/p add s x; b/p read s; * final s x"},
		{"session reads backwards", "cluster", "a add s x; a/p read s x; b/p read s; * final s x"},
		{"session's remove misses its read", "cluster", "a add s x; a/p read s x; b/p remove s x; * final s x"},
		{"session's writes are siblings", "cluster", "a/p put m f:1; b/p put m f:2; * final m f:1 f:2"},
		{"session across keys", "cluster", "a/p add s x; b/p add t y; b read s; * final s x; * final t y"},
		{"session across a restart", "cluster", "a add s x; b/p read s x; b restart; b/p read s; * final s x"},
		{"session reads past a lost write", "cluster", "a/p add s x; a wipe; a/p read s; * final s"},
		{"session is not bound by a write in doubt", "", "a/p add? s x; b/p read s; * final s x"},

		// Observed histories.
		{"delivery", "", "a add! s x; b read s; b apply 1; b read s x; * final s x"},
		{"read before delivery", "replicas", "a add! s x; b read s x; b apply 1; * final s x"},
		{"stale after delivery", "replicas", "a add! s x; b apply 1; b read s; * final s x"},
		{"unseen add removed", "convergence replicas", "a add! s x; b remove! s x; a apply 2; b apply 1; * final s"},
		{"delivery after the issue", "", "a add! s x; b remove? s x; b issue 2; b apply 1; * apply 2; * final s x"},
		{"unapplied own write is seen", "", "a put? r 1; a issue 1; a put? r 2; a issue 2; * apply 1; * apply 2; * final r 2"},
		{"applied over a hole", "order", "a add! s x; a add! t y; b apply 2; b apply 1; * final s x; * final t y"},
		{"applied before another's write", "order", "a add! s x; c apply 1; c add! t y; * apply 2; b apply 1; * final s x; * final t y; c final s x; c final t y"},
		{"applied twice", "order", "a add! s x; b apply 1; b apply 1; * final s x"},
		{"applied before the call", "order", "b apply 1; a add! s x; * final s x"},
		{"acknowledged early", "order replicas", "a add s x; a read s; * apply 1; * final s x"},
		{"snapshot with a hole", "order", "a add! s x; a add! s y; b install 2; b apply 1; * final s x y"},
		{"refold", "", "a add! s x; b add! s y; b install 1; b apply 2; b read s x y; a apply 2; * final s x y"},
		{"read during the refold", "replicas", "a add! s x; b add! s y; b install 1; b read s x; * apply 2; * final s x y"},
		{"write during the refold", "order", "a add! s x; a install; a add! t y; a apply 1; b apply 1; b apply 2; * final s x; * final t y"},
		{"no refold", "convergence replicas", "a add! s x; b add! s y; b install 1; * final s x"},
		{"log replay", "", "a add! s x; a restart; * apply 1; * final s x"},
		{"lost at a restart", "convergence replicas", "a add! s x; a restart; * final s"},
		{"lost at a wipe", "", "a add! s x; a wipe; * final s"},
		{"loss that no value shows", "convergence", "a add! s x; b apply 1; a add! s x; * final s x"},
	} {
		t.Run(c.name, func(t *testing.T) {
			assert.Equal(t, c.failing, strings.Join(failing(t, script(c.script)), " "))
			if strings.Contains(c.script, "/p") {
				assert.Empty(t, failing(t, script(strings.ReplaceAll(c.script, "/p", ""))))
			}
		})
	}
}

func load(t *testing.T, name string) History {
	text, err := os.ReadFile(filepath.Join("testdata", name))
	require.NoError(t, err)
	h, err := Parse(strings.NewReader(string(text)))
	require.NoError(t, err)
	return h
}

// plainSet is the sequential set that a linearizable store would have to be.
var plainSet = porcupine.Model{
	Init:  func() any { return []string(nil) },
	Equal: func(a, b any) bool { return slices.Equal(a.([]string), b.([]string)) },
	Step: func(state, input, _ any) (bool, any) {
		set, op := state.([]string), input.(Op)
		if op.Kind == Read {
			return slices.Equal(set, op.Elements), set
		}
		set = slices.DeleteFunc(slices.Clone(set), func(element string) bool { return slices.Contains(op.Elements, element) })
		if op.Kind == Add {
			set = slices.Sorted(slices.Values(append(set, op.Elements...)))
		}
		return true, set
	},
}

func isPlainSet(h History) bool {
	var operations []porcupine.Operation
	for _, op := range h {
		operations = append(operations, porcupine.Operation{Input: op, Call: *op.Call, Return: *op.Return})
	}
	return porcupine.CheckOperations(plainSet, operations)
}

func TestPlainSetRejectsWhatAddWinsAllows(t *testing.T) {
	h := load(t, "add-wins.ndjson")
	assert.Empty(t, failing(t, h))
	assert.False(t, isPlainSet(h))
	// Two controls: that both elements survive is what a plain set forbids, and plainSet does accept
	// some histories.
	assert.False(t, isPlainSet(slices.DeleteFunc(h, func(op Op) bool { return op.Kind == Read && !op.Final })))
	assert.True(t, isPlainSet(script("a add s x; b add s y; b remove s x; * final s y")))
}

var toyKeys = [][]string{{"set"}, {"register"}, {"counter"}, {"set", "register"}, {"set", "register", "counter"}, {"map"}, {"map", "set"}}

func TestCorrectStorePasses(t *testing.T) {
	rapid.Check(t, func(r *rapid.T) {
		seed, keys := rapid.Uint64().Draw(r, "seed"), rapid.SampledFrom(toyKeys).Draw(r, "keys")
		for _, h := range []History{toyHistory(seed, 60, keys...), toyHistory(seed, 8, keys...).BlackBox()} {
			report, err := Check(t.Context(), h)
			require.NoError(r, err)
			require.Equal(r, OK, report.Verdict, report.Faults)
		}
	})
}

// The lazy search leaves out deliveries and guesses. It must decide as one that tries them all.
func TestLazySearchAgreesWithEagerSearch(t *testing.T) {
	verdicts := map[porcupine.CheckResult]int{}
	for seed := range uint64(600) {
		keys := toyKeys[seed%uint64(len(toyKeys))]
		h := toyHistory(seed, 4, keys...).BlackBox()
		disturb(h, seed)
		x, err := newIndex(h)
		require.NoError(t, err)
		eager := cluster{index: x, shard: x.shards[0], eager: true}.search().run(t.Context())
		require.Equal(t, eager, x.clusterSearches()[0].run(t.Context()), "seed %d", seed)
		verdicts[eager]++
	}
	assert.Greater(t, verdicts[porcupine.Ok], 100)
	assert.Greater(t, verdicts[porcupine.Illegal], 100)
	assert.Zero(t, verdicts[porcupine.Unknown])
}

func TestUnfinishedSearchIsNoPass(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	for _, name := range []string{"add-wins.ndjson", "observed.ndjson", "lost-write.ndjson"} {
		report, err := Check(ctx, load(t, name))
		require.NoError(t, err)
		assert.Equal(t, Incomplete, report.Verdict, name)
	}
}

func TestOverlapsAreCountedWithinAReplica(t *testing.T) {
	for name, want := range map[string]int{"add-wins.ndjson": 1, "observed.ndjson": 1, "lost-write.ndjson": 0} {
		report, err := Check(t.Context(), load(t, name))
		require.NoError(t, err)
		assert.Equal(t, want, report.Overlapping, name)
	}
}

func TestTimesMayBeNegative(t *testing.T) {
	h := script("a add s x; a add s y; a read s x y; * final s x y")
	for _, op := range h {
		*op.Call, *op.Return = *op.Call-100, *op.Return-100
	}
	report, err := Check(t.Context(), h)
	require.NoError(t, err)
	assert.Equal(t, OK, report.Verdict)
	assert.Zero(t, report.Overlapping)
}

// Comparing every element of a remove with every element of an add would take many minutes.
func TestLargeBatchesAreDecided(t *testing.T) {
	h := script(strings.Repeat("a add s; a remove s; ", 4) + "a final s")
	elements := map[Kind][]string{}
	for i := range 100_000 {
		elements[Add], elements[Remove] = append(elements[Add], fmt.Sprint("a", i)), append(elements[Remove], fmt.Sprint("r", i))
	}
	elements[Read] = elements[Add]
	for i := range h {
		h[i].Elements = elements[h[i].Kind]
	}
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	report, err := Check(ctx, h)
	require.NoError(t, err)
	assert.Equal(t, OK, report.Verdict)
}

func TestFaultNamesTheLineAndIsDrawnAsText(t *testing.T) {
	report, err := Check(t.Context(), script("a add! s <b>; b apply 1; b read s; * final s <b>"))
	require.NoError(t, err)
	require.Len(t, report.Faults, 1)
	assert.Equal(t, `line 4: replicas: read "s" = {} at "b" fits no order; the longest legal one ends with: {"\u003cb\u003e"}`,
		report.Faults[0].String())

	path := filepath.Join(t.TempDir(), "fault.html")
	require.NoError(t, report.Faults[0].Draw(t.Context(), path))
	page, err := os.ReadFile(path)
	require.NoError(t, err)
	assert.Contains(t, string(page), `read \"s\" = {} at \"b\"`)
	assert.NotContains(t, string(page), `"\u003cb`, "the page would decode this to a tag")
}

func BenchmarkCheck(b *testing.B) {
	for _, c := range []struct {
		name    string
		history History
	}{
		{"observed", toyHistory(1, 500, "set", "register", "counter")},
		{"black box", toyHistory(1, 12, "set", "register", "counter").BlackBox()},
	} {
		b.Run(fmt.Sprintf("%s/%d lines", c.name, len(c.history)), func(b *testing.B) {
			for b.Loop() {
				report, err := Check(b.Context(), c.history)
				require.NoError(b, err)
				require.Equal(b, OK, report.Verdict)
			}
		})
	}
}

// BenchmarkBlackBoxReach counts how many of ten histories of one key are decided within SearchMemory.
func BenchmarkBlackBoxReach(b *testing.B) {
	for _, key := range []string{"register", "set", "counter"} {
		for _, writes := range []int{12, 16} {
			b.Run(fmt.Sprintf("%s/%d writes", key, writes), func(b *testing.B) {
				decided := 0
				for b.Loop() {
					for seed := range uint64(10) {
						report, err := Check(b.Context(), toyHistory(seed, writes, key).BlackBox())
						require.NoError(b, err)
						if report.Verdict != Incomplete {
							decided++
						}
					}
				}
				b.ReportMetric(float64(decided)/float64(b.N), "decided")
			})
		}
	}
}
