package synchro

import (
	"flag"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/anishathalye/porcupine"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tidemark-project/tidemark/check"
	"github.com/tidemark-project/tidemark/impl/trace"
	"github.com/tidemark-project/tidemark/internal/testcluster"
	"github.com/tidemark-project/tidemark/tla"
)

var (
	faults = flag.Int("faults", 7, "how many faults to inject")
	seed   = flag.Uint64("seed", 1, "the seed of the clients and of the faults")
)

func TestCheckTellsHistoriesApart(t *testing.T) {
	put := func(value string, call, ret time.Duration) Op {
		return Op{Put: true, Key: "k", Value: value, Call: call, Return: ret}
	}
	get := func(value string, call, ret time.Duration) Op {
		return Op{Key: "k", Value: value, Call: call, Return: ret}
	}
	unknown := func(value string, call time.Duration) Op {
		return Op{Put: true, Key: "k", Value: value, Call: call, Return: call + 1, Unknown: true}
	}
	for name, c := range map[string]struct {
		history []Op
		want    porcupine.CheckResult
	}{
		"a get during a put":             {[]Op{put("x", 1, 6), get("", 2, 3), get("x", 4, 5)}, porcupine.Ok},
		"a lost put":                     {[]Op{put("x", 1, 2), get("", 3, 4)}, porcupine.Illegal},
		"a stale get":                    {[]Op{put("x", 1, 2), put("y", 3, 4), get("x", 5, 6)}, porcupine.Illegal},
		"a refused put that took effect": {[]Op{get("x", 1, 2)}, porcupine.Illegal},
		"an unknown put, late":           {[]Op{unknown("x", 1), get("", 5, 6), get("x", 7, 8)}, porcupine.Ok},
		"an unknown put, never":          {[]Op{unknown("x", 1), get("", 5, 6)}, porcupine.Ok},
		"an unknown put, undone":         {[]Op{unknown("x", 1), get("x", 5, 6), get("", 7, 8)}, porcupine.Illegal},
		"another key":                    {[]Op{put("x", 1, 2), {Key: "other", Call: 3, Return: 4}}, porcupine.Ok},
	} {
		got, _ := Check(c.history, time.Minute)
		assert.Equal(t, c.want, got, name)
	}
}

func TestRealProcessesAreLinearizableAndFollowTheSpecification(t *testing.T) {
	dir := t.TempDir()
	binary, err := testcluster.Build(t.Context(), dir)
	require.NoError(t, err)
	cluster, err := testcluster.NewSynchro(testcluster.Options{Binary: binary, Dir: dir, Settings: Settings, Trace: true})
	require.NoError(t, err)

	history, err := Record(t.Context(), cluster, *seed, *faults)
	assert.NoError(t, cluster.Close())
	require.NoError(t, err)

	verdict, info := Check(history, 5*time.Minute)
	if verdict != porcupine.Ok {
		picture := filepath.Join(t.ArtifactDir(), "history.html")
		require.NoError(t, porcupine.VisualizePath(Model, info, picture))
		t.Fatalf("porcupine says %s; with -artifacts, see %s", verdict, picture)
	}

	// The same history must fail once a late get returns the first value put.
	first := history[slices.IndexFunc(history, func(op Op) bool { return op.Put && !op.Unknown })]
	stale := Op{Key: first.Key, Value: first.Value, Call: time.Hour * 1000, Return: time.Hour * 1001}
	verdict, _ = Check(append(history, stale), 5*time.Minute)
	require.Equal(t, porcupine.Illegal, verdict)

	var files []trace.File
	starts := 0
	for _, path := range cluster.Traces() {
		file, err := trace.ReadFile(path)
		require.NoError(t, err)
		files, starts = append(files, file), starts+len(file.Segments)
	}
	result, err := check.NewTraceChecker(tla.Files).Check(t.Context(), check.TraceOptions{}, files...)
	require.NoError(t, err)
	if *faults >= 5 {
		for _, action := range []string{"Enrol", "Admit", "Promote", "Compact", "Evict", "Expel"} {
			assert.Positive(t, result.Actions[action], action)
		}
	}
	t.Logf("%d operations; %d steps in %d starts of %d nodes, with %d elections won and %d snapshots fetched",
		len(history), result.Events, starts, len(files), result.Actions["Promote"], result.Actions["OnSnapshot"])
}
