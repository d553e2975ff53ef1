package testcluster_test

import (
	"context"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"os/exec"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tidemark-project/tidemark/impl/db"
	"github.com/tidemark-project/tidemark/internal/testcluster"
)

var (
	kills  = flag.Int("kills", 6, "how many times the soak kills a node")
	pause  = flag.Duration("pause", 40*time.Millisecond, "how long each writer of the soak rests between writes")
	traced = flag.Bool("traced", true, "check the soak's traces")
	seed   = flag.Uint64("seed", 1, "picks the soak's faults and writes, though not their timing")
	keep   = flag.String("keep", "", "run the soak in this empty directory, and keep it")
	other  = flag.String("binary", "", "run this tidemark command, such as a release, and not a new build")

	binary string
)

func TestMain(m *testing.M) { os.Exit(withBinary(m)) }

func withBinary(m *testing.M) int {
	flag.Parse()
	if *other != "" {
		binary = *other
		return m.Run()
	}
	dir, err := os.MkdirTemp("", "tidemark-testcluster-")
	if err != nil {
		panic(err)
	}
	defer os.RemoveAll(dir) //nolint:errcheck // only a temporary file
	binary, err = testcluster.Build(context.Background(), dir)
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		return 1
	}
	return m.Run()
}

// start runs a cluster whose timers are short, so that the faults also hit
// rounds, checkpoints and truncations.
func start(t *testing.T, dir string, trace bool) *testcluster.Convergence {
	options := testcluster.Options{Binary: binary, Dir: dir, Trace: trace, Settings: []string{
		"db.main.shard_count=4", "db.registry.shard_count=1", "db.aae.interval=200ms", "db.compaction.interval=200ms",
	}}
	cluster, err := testcluster.StartConvergence(t.Context(), testcluster.ConvergenceOptions{Options: options})
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, cluster.Close()) })
	return cluster
}

func links(t *testing.T, cluster *testcluster.Convergence, command string, patterns ...string) {
	_, err := cluster.Links.Do(command, patterns...)
	require.NoError(t, err)
}

// healAndAudit heals a cluster, requires equal values on all its nodes, and audits them.
func healAndAudit(t *testing.T, cluster *testcluster.Convergence, writers ...*writer) error {
	links(t, cluster, "heal")
	_, err := cluster.AwaitQuiescence(t.Context())
	require.NoError(t, err)
	for _, name := range testcluster.Names {
		require.NoError(t, cluster.Node(name).AwaitHealthy())
	}
	var all []values
	for _, name := range testcluster.Names {
		v, err := readAll(t.Context(), cluster.Node(name), writers)
		require.NoError(t, err)
		all = append(all, v)
		require.Equal(t, all[0], v, "a and %s have equal frontiers", name)
	}
	return errors.Join(audit(all[0], writers)...)
}

type traceReport struct {
	Verdict string
	Events  int
	Seconds float64
}

func checkTraces(t *testing.T, cluster *testcluster.Convergence) (report traceReport, output string) {
	for _, name := range testcluster.Names {
		require.NoError(t, cluster.Stop(name))
	}
	out, err := exec.Command(binary, append([]string{"trace", "check", "--json"}, cluster.Traces()...)...).Output()
	if exit, failed := errors.AsType[*exec.ExitError](err); failed {
		output = string(exit.Stderr)
	}
	require.NoError(t, json.Unmarshal(out, &report), "%s %v", output, err)
	return report, fmt.Sprintf("%.4000s%s", out, output)
}

func TestSoak(t *testing.T) {
	dir := *keep
	if dir == "" {
		dir = t.TempDir()
	}
	cluster, began := start(t, dir, *traced), time.Now()
	ctx, stop := context.WithCancel(t.Context())
	defer stop()
	writers := make([]*writer, 6)
	var writing sync.WaitGroup
	for i := range writers {
		w := newWriter(*seed, i)
		writers[i] = w
		writing.Go(func() {
			for ; ctx.Err() == nil; time.Sleep(*pause) {
				name := testcluster.Names[w.random.IntN(len(testcluster.Names))]
				if p := cluster.Node(name); p != nil {
					w.write(name, p)
				}
			}
		})
	}
	partitions := runNemesis(t, cluster, rand.New(rand.NewPCG(*seed, 1<<32)))
	stop()
	writing.Wait()
	require.NoError(t, healAndAudit(t, cluster, writers...))

	acknowledged, removed := 0, 0
	for _, w := range writers {
		acknowledged += w.acknowledged
		for _, f := range w.elements {
			if f.removedAt != "" {
				removed++
			}
		}
	}
	t.Logf("%d kills and %d partitions in %s: %d writes acknowledged, %d elements removed",
		*kills, partitions, time.Since(began).Round(time.Second), acknowledged, removed)
	require.Positive(t, acknowledged)
	if *traced {
		report, output := checkTraces(t, cluster)
		require.Equal(t, "accepted", report.Verdict, output)
		t.Logf("%d events accepted in %.1fs", report.Events, report.Seconds)
	}
}

// runNemesis kills one, two or all of the nodes at a time, under changing partitions and
// bandwidths. Meanwhile an operator starts twins, and removes nodes that are about to return.
func runNemesis(t *testing.T, cluster *testcluster.Convergence, random *rand.Rand) (partitions int) {
	rest := func() { time.Sleep(time.Duration(random.Int64N(int64(700 * time.Millisecond)))) }
	for left, turn := *kills, 0; left > 0; turn++ {
		x, y := testcluster.Names[random.IntN(3)], testcluster.Names[random.IntN(3)]
		command := []string{"cut", "stall"}[random.IntN(2)]
		switch {
		case turn%2 == 1:
			links(t, cluster, "heal")
			require.NoError(t, cluster.StartTwin(t.Context(), x))
		case x == y:
			partitions++
			links(t, cluster, command, "*"+x+"*")
		default:
			partitions++
			links(t, cluster, command, x+"-"+y, y+"-"+x)
		}
		rate := []int{0, 0, 100_000}[random.IntN(3)]
		for _, link := range cluster.Links {
			link.Throttle(rate)
		}
		rest()
		victims := random.Perm(3)[:min(left, []int{1, 1, 1, 1, 2, 3}[random.IntN(6)])]
		for _, i := range victims {
			require.NoError(t, cluster.Kill(testcluster.Names[i]))
		}
		if remover := cluster.Node(y); remover != nil && random.IntN(2) == 0 {
			_, err := remover.Leave(t.Context(), testcluster.Names[victims[0]], false)
			if err != nil { // it may not have heard of that node's last return
				require.ErrorContains(t, err, db.ErrNoMember.Error())
			}
		}
		rest()
		for _, i := range victims {
			require.NoError(t, cluster.Restart(t.Context(), testcluster.Names[i]))
		}
		left -= len(victims)
	}
	for _, link := range cluster.Links {
		link.Throttle(0)
	}
	return partitions
}

func writeAt(cluster *testcluster.Convergence, name string, w *writer) {
	for range 40 {
		w.write(name, cluster.Node(name))
	}
}

// The soak's checks must be able to fail: here a disk forgets what nobody else holds.
func TestAuditAndTraceCheckNoticeALyingDisk(t *testing.T) {
	cluster, w := start(t, t.TempDir(), true), newWriter(1, 0)
	links(t, cluster, "cut", "*c*")
	writeAt(cluster, "c", w)
	require.NoError(t, cluster.Kill("c"))
	old := t.TempDir()
	require.NoError(t, os.CopyFS(old, os.DirFS(cluster.DataDir("c"))))
	require.NoError(t, cluster.Restart(t.Context(), "c"))
	writeAt(cluster, "c", w)
	require.NoError(t, cluster.Kill("c"))
	require.NoError(t, os.RemoveAll(cluster.DataDir("c")))
	require.NoError(t, os.Rename(old, cluster.DataDir("c")))
	require.NoError(t, cluster.Restart(t.Context(), "c"))

	err := healAndAudit(t, cluster, w)
	for _, fault := range []string{"lost w0-", "revived w0-", "lost version", "the counter is"} {
		require.ErrorContains(t, err, fault)
	}
	report, output := checkTraces(t, cluster)
	assert.Equal(t, "rejected", report.Verdict)
	assert.Contains(t, output, "Recover")
}

func TestTracesOfAWipeAndARestoreAreAccepted(t *testing.T) {
	cluster, w, backup := start(t, t.TempDir(), true), newWriter(2, 0), t.TempDir()
	writeAt(cluster, "b", w)
	require.NoError(t, cluster.Node("b").Backup(t.Context(), func(r io.Reader) error { return db.SaveBackup(backup, r) }))
	writeAt(cluster, "b", w)
	writeAt(cluster, "c", w)
	require.NoError(t, healAndAudit(t, cluster, w))

	for _, name := range []string{"b", "c"} {
		require.NoError(t, cluster.Kill(name))
		require.NoError(t, os.RemoveAll(cluster.DataDir(name)))
	}
	require.NoError(t, os.Rename(backup, cluster.DataDir("b")))
	newcomers := []*writer{w}
	for i, name := range []string{"b", "c"} {
		require.NoError(t, cluster.Restart(t.Context(), name))
		newcomers = append(newcomers, newWriter(2, i+1))
		writeAt(cluster, name, newcomers[i+1])
	}
	require.NoError(t, healAndAudit(t, cluster, newcomers...))
	report, output := checkTraces(t, cluster)
	require.Equal(t, "accepted", report.Verdict, output)
}

func TestDemo(t *testing.T) {
	out, err := exec.Command(binary, "demo").CombinedOutput()
	require.NoError(t, err, "%s", out)
	for _, line := range []string{"Not converged", "c holds compaction back", "c reads [bob cy dee]", "accepted"} {
		assert.Contains(t, string(out), line)
	}
}
