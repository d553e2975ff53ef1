package host

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tidemark-project/tidemark/check"
	"github.com/tidemark-project/tidemark/impl/platform/transport"
	"github.com/tidemark-project/tidemark/impl/platform/vfs"
	"github.com/tidemark-project/tidemark/impl/platform/wal"
	"github.com/tidemark-project/tidemark/impl/synchro/datadir"
	"github.com/tidemark-project/tidemark/impl/synchro/replica"
	"github.com/tidemark-project/tidemark/impl/synchro/scheduler"
	"github.com/tidemark-project/tidemark/impl/trace"
	"github.com/tidemark-project/tidemark/tla"
)

const testTimeout = time.Minute

// cluster runs nodes in this process, each with a trace.
type cluster struct {
	*testing.T
	dir      string
	key      transport.Key
	settings Settings
	nodes    map[string]*Node // by directory
	untraced bool
}

func newCluster(t *testing.T) *cluster {
	t.Helper()
	c := &cluster{T: t, dir: t.TempDir(), key: transport.NewKey(), settings: DefaultSettings(), nodes: map[string]*Node{}}
	c.settings.Heartbeat, c.settings.SynchroTimeout = 20*time.Millisecond, testTimeout
	t.Cleanup(func() {
		for _, n := range c.nodes {
			_ = n.Close() // tests that care about this error have closed the node themselves
		}
	})
	return c
}

// config returns the configuration for a directory such as "b2", whose first letter is the node's name.
func (c *cluster) config(dir string, through *Node) Config {
	config := Config{
		Name: dir[:1], Dir: filepath.Join(c.dir, dir), Trace: filepath.Join(c.dir, dir+".ndjson"),
		Key: c.key, Settings: c.settings, Logger: slog.New(slog.DiscardHandler),
	}
	if c.untraced {
		config.Trace = ""
	}
	if through != nil {
		config.Join = through.Addr()
	}
	return config
}

func (c *cluster) start(dir string, through *Node) *Node {
	c.Helper()
	config := c.config(dir, through)
	if _, err := os.Stat(config.Dir); through == nil && err != nil {
		require.NoError(c, datadir.Init(config.Dir, config.Name))
	}
	n, err := Open(config)
	require.NoError(c, err)
	c.nodes[dir] = n
	return n
}

// until waits for a condition on the node's scheduler.
func (c *cluster) until(n *Node, what string, holds func(*scheduler.Scheduler) bool) {
	c.Helper()
	ctx, cancel := context.WithTimeout(c.Context(), testTimeout)
	defer cancel()
	require.NoError(c, n.await(ctx, func() (bool, error) { return holds(n.scheduler), nil }), what)
}

func (c *cluster) voter(dir string, through *Node) *Node {
	c.Helper()
	n := c.start(dir, through)
	c.until(n, dir+" becomes a voter", func(s *scheduler.Scheduler) bool {
		return s.Configuration.IsVoter(s.ID()) && s.Leader() != ""
	})
	return n
}

func (c *cluster) failure(n *Node) error {
	c.Helper()
	select {
	case <-n.Done():
	case <-time.After(testTimeout):
		c.Fatal("the node keeps running")
	}
	return n.Close()
}

func (c *cluster) requireValue(n *Node, key, want string) {
	c.Helper()
	got, _, err := n.Get(c.Context(), key)
	require.NoError(c, err)
	require.Equal(c, want, got)
}

// checkTraces stops every node, and returns how often each action was taken.
func (c *cluster) checkTraces() map[string]int {
	c.Helper()
	var files []trace.File
	for dir, n := range c.nodes {
		if err := n.Close(); !errors.Is(err, ErrRemoved) {
			require.NoError(c, err)
		}
		file, err := trace.ReadFile(c.config(dir, nil).Trace)
		require.NoError(c, err)
		files = append(files, file)
	}
	result, err := check.NewTraceChecker(tla.Files).Check(c.Context(), check.TraceOptions{}, files...)
	require.NoError(c, err)
	return result.Actions
}

func TestAJoinThroughAFollowerAndAHandover(t *testing.T) {
	c := newCluster(t)
	a := c.voter("a", nil)
	large := strings.Repeat("x", MaxValue)
	for i := range 3 {
		require.NoError(t, a.Put(t.Context(), fmt.Sprint(i), large))
	}
	b := c.voter("b", a)
	third := c.voter("c", b)
	require.NoError(t, third.Failover(t.Context()))
	c.requireValue(third, "2", large)
	require.ErrorIs(t, a.Put(t.Context(), "k", "v"), ErrNotLeader)
	status, err := third.Status(t.Context())
	require.NoError(t, err)
	assert.Equal(t, Status{
		Name: "c", Role: "leader", Term: status.Term, Quorum: 2, Leader: "c", Commit: status.Commit, Keys: 3,
		Members: []datadir.Member{{Name: "a", Role: "voter"}, {Name: "b", Role: "voter"}, {Name: "c", Role: "voter"}},
	}, status)
	c.checkTraces()
}

// The node is refused after its checkpoint and before its registration, so this also tests a restart from there.
func TestAWipedNodeIsRefusedLateAndReusesWhatItFetched(t *testing.T) {
	c := newCluster(t)
	a := c.voter("a", nil)
	c.voter("b", a)
	require.NoError(t, c.voter("c", a).Close())
	require.NoError(t, a.Put(t.Context(), "k", "v"))

	require.ErrorContains(t, c.failure(c.start("c2", a)), string(replica.ErrNameTaken))
	require.NoError(t, a.Remove(t.Context(), "c"))
	again := c.voter("c2", a)
	require.NoError(t, again.Failover(t.Context()))
	c.requireValue(again, "k", "v")
	assert.Equal(t, 3, c.checkTraces()["OnSnapshot"], "one fetch for each of b, c and the new c")
}

func TestALostRegistrationIsFoundInTheBallot(t *testing.T) {
	c := newCluster(t)
	a := c.voter("a", nil)
	require.NoError(t, c.voter("b", a).Close())
	c.settings.LinkTimeout = testTimeout // so that c stays in its REGISTER
	joiner := c.start("c", a)
	c.until(a, "the row of c waits for b", func(s *scheduler.Scheduler) bool { return len(s.ListedMembers()) == 3 })
	require.NoError(t, joiner.Close())

	c.settings.LinkTimeout = time.Second
	c.voter("b", nil)
	c.until(a, "the row commits unheard", func(s *scheduler.Scheduler) bool { return len(s.Configuration) == 3 })
	c.voter("c", a)
	actions := c.checkTraces()
	assert.Equal(t, 2, actions["Enrol"])
	assert.Equal(t, 2, actions["OnSnapshot"])
}

func TestCheckpointsBoundTheLogAndSurviveRestarts(t *testing.T) {
	c := newCluster(t)
	c.settings.CheckpointBytes = 1000
	for round := range 4 {
		a := c.voter("a", nil)
		for i := range 40 {
			if round > 0 {
				c.requireValue(a, fmt.Sprint(i), fmt.Sprint(round-1))
			}
			require.NoError(t, a.Put(t.Context(), fmt.Sprint(i), fmt.Sprint(round)))
		}
		require.NoError(t, a.Close())
	}
	assert.Positive(t, c.checkTraces()["Compact"])
	c.start("a", nil)
	snapshots, err := filepath.Glob(filepath.Join(c.dir, "a", datadir.SnapshotPrefix+"*"))
	require.NoError(t, err)
	assert.LessOrEqual(t, len(snapshots), 2, "the one in use, and perhaps one being written")
}

// A refusal stops the replica, and a checkpoint can finish later in the same batch.
func TestACheckpointThatOutlivesTheReplicaLeavesTheLogReadable(t *testing.T) {
	c := newCluster(t)
	a := c.voter("a", nil)
	for _, stops := range []bool{false, true} {
		require.NoError(t, a.Put(t.Context(), "k", fmt.Sprint(stops)))
		finished := make(chan error)
		a.post(func() {
			anchor, errAnchor := a.dir.BeginCheckpoint(&a.scheduler.Durable, a.applied)
			s, errSnapshot := a.dir.WriteSnapshot(a.ctx, a.applied, a.store.View().Chunks())
			var errCrash error
			if stops {
				errCrash = a.scheduler.Crash()
			}
			a.finishCheckpoint(s, anchor, nil)
			finished <- errors.Join(errAnchor, errSnapshot, errCrash)
		})
		require.NoError(t, <-finished)
	}
	require.Error(t, c.failure(a))
	c.requireValue(c.voter("a", nil), "k", "true")
}

func TestAWriteWithoutAQuorumHasAnUnknownOutcome(t *testing.T) {
	c := newCluster(t)
	a := c.voter("a", nil)
	require.NoError(t, c.voter("b", a).Close())
	ctx, cancel := context.WithCancel(t.Context())
	failed := make(chan error)
	go func() { failed <- a.Put(ctx, "k", "v") }()
	c.until(a, "the write is in the limbo", func(s *scheduler.Scheduler) bool { return len(s.Limbo()) > 0 })
	cancel()
	require.ErrorIs(t, <-failed, ErrUnknown)
	c.voter("b", nil)
	c.requireValue(a, "k", "v")
}

func TestAWriteAfterTheStopHasNoEffect(t *testing.T) {
	a := newCluster(t).voter("a", nil)
	require.NoError(t, a.Close())
	err := a.Put(t.Context(), "k", "v")
	require.ErrorIs(t, err, ErrStopped)
	require.NotErrorIs(t, err, ErrUnknown)
}

func TestARemovalThatIsCutShortHasAnUnknownOutcome(t *testing.T) {
	c := newCluster(t)
	a := c.voter("a", nil)
	require.NoError(t, c.voter("b", a).Close())
	remove := func(ctx context.Context) int {
		request := httptest.NewRequestWithContext(ctx, http.MethodDelete, "/v1/members/b", nil)
		request.Header.Set("Authorization", "Bearer secret")
		response := httptest.NewRecorder()
		a.Handler("secret").ServeHTTP(response, request)
		return response.Code
	}
	status := make(chan int)
	go func() { status <- remove(t.Context()) }()
	c.until(a, "the removal is in the limbo", func(s *scheduler.Scheduler) bool { return len(s.Limbo()) > 0 })
	abandoned, cancel := context.WithCancel(t.Context())
	cancel()
	assert.Equal(t, http.StatusGatewayTimeout, remove(abandoned))
	require.NoError(t, a.Close())
	assert.Equal(t, http.StatusGatewayTimeout, <-status)
	assert.Equal(t, http.StatusServiceUnavailable, remove(t.Context()), "this one came after the stop")

	a = c.start("a", nil)
	c.start("b", a)
	c.until(a, "the removal commits after all", func(s *scheduler.Scheduler) bool { return len(s.Configuration) == 1 })
}

func TestTheNextStartCompletesATraceThatLagsTheLog(t *testing.T) {
	c := newCluster(t)
	a := c.voter("a", nil)
	require.NoError(t, a.Put(t.Context(), "k", "v"))
	require.NoError(t, a.Close())
	path := c.config("a", nil).Trace
	text, err := os.ReadFile(path)
	require.NoError(t, err)
	require.NoError(t, os.Truncate(path, int64(strings.LastIndex(string(text), `"Write"`))))
	c.voter("a", nil)
	assert.Equal(t, 1, c.checkTraces()["Write"])
}

func TestStartsThatWouldDoHarmAreRefused(t *testing.T) {
	c := newCluster(t)
	a := c.voter("a", nil)
	_, err := Open(c.config("a", nil))
	require.ErrorContains(t, err, "in use")

	other := c.voter("x", nil)
	require.NoError(t, c.voter("y", other).Close())
	require.NoError(t, other.Close())
	renamed := c.config("y", nil)
	renamed.Name = "z"
	_, err = Open(renamed)
	require.ErrorContains(t, err, string(replica.ErrNameMismatch))
	_, err = c.start("y", a).transport.Dial(t.Context(), a.Addr())
	require.ErrorContains(t, err, "cluster", "y has the key, and belongs to another cluster")

	c.key = transport.NewKey()
	require.ErrorIs(t, c.failure(c.start("b", a)), transport.ErrWrongKey)
	_, err = Open(c.config("b", nil))
	require.ErrorContains(t, err, "has yet to join", "it must not found a cluster of its own")

	require.NoError(t, os.Remove(filepath.Join(c.dir, "x", datadir.IdentityFile)))
	c.settings.LinkTimeout = 2 * c.settings.Heartbeat
	_, err = Open(c.config("x", nil))
	require.ErrorContains(t, err, "no "+datadir.IdentityFile)
}

func TestAMissingSnapshotIsNotAnEmptyStore(t *testing.T) {
	c := newCluster(t)
	a := c.voter("a", nil)
	require.NoError(t, c.voter("b", a).Close())
	snapshots, err := filepath.Glob(filepath.Join(c.dir, "b", datadir.SnapshotPrefix+"*", "*"))
	require.NoError(t, err)
	require.NoError(t, os.Remove(snapshots[0]))
	c.settings.LinkTimeout = 2 * c.settings.Heartbeat // a alone is no quorum, so it cannot replace b
	_, err = Open(c.config("b", nil))
	require.ErrorContains(t, err, "every segment is missing")
}

func TestANodeThatLostItsLogDoesNotStart(t *testing.T) {
	c := newCluster(t)
	a := c.voter("a", nil)
	require.NoError(t, a.Put(t.Context(), "k", "v"))
	require.NoError(t, c.voter("b", a).Close())
	require.NoError(t, a.Close())
	c.settings.LinkTimeout = 2 * c.settings.Heartbeat // nobody is up to replace either
	for _, config := range []Config{c.config("a", nil), c.config("b", a)} {
		log, aside := filepath.Join(config.Dir, datadir.LogDir), filepath.Join(c.dir, "aside")
		refused := func(how string) {
			before, _ := filepath.Glob(filepath.Join(config.Dir, "*", "*"))
			_, err := Open(config)
			require.ErrorIs(t, err, datadir.ErrLogLost, "%s with %s", config.Name, how)
			after, _ := filepath.Glob(filepath.Join(config.Dir, "*", "*"))
			require.Equal(t, before, after)
		}
		require.NoError(t, os.Rename(log, aside))
		refused("no log directory")
		require.NoError(t, os.Mkdir(log, 0o700))
		refused("no segment")
		empty, err := wal.Open(vfs.OS, log, wal.Options{})
		require.NoError(t, err)
		require.NoError(t, empty.Close())
		refused("no record")
		require.NoError(t, os.RemoveAll(log))
		require.NoError(t, os.Rename(aside, log))
	}
	c.settings.LinkTimeout = time.Second
	a = c.start("a", nil)
	c.voter("b", a)
	c.requireValue(a, "k", "v")
}

func TestSettings(t *testing.T) {
	s := DefaultSettings()
	require.NoError(t, s.Set("replication.promotion_lag", "7"))
	require.NoError(t, s.Set("replication.link_timeout", "3s"))
	assert.Equal(t, 7, s.PromotionLag)
	assert.Equal(t, 3*time.Second, s.LinkTimeout)
	require.ErrorContains(t, s.Set("lag", "1"), `unknown setting "lag"`)
	require.ErrorContains(t, s.Set("checkpoint.bytes", "lots"), "whole number")
	require.ErrorContains(t, s.Set("replication.heartbeat", "5"), "duration")
	require.NoError(t, s.check(), "a refused value changes nothing")
	require.NoError(t, s.Set("replication.heartbeat", "2s"))
	require.ErrorContains(t, s.check(), "twice")
}

func TestHTTP(t *testing.T) {
	c := newCluster(t)
	a := c.voter("a", nil)
	b := c.voter("b", a)
	for _, call := range []struct {
		node               *Node
		method, path, body string
		status             int
		answer             string
	}{
		{a, "GET", "/v1/kv/k", "", 404, "no such key"},
		{a, "PUT", "/v1/kv/a%2F%C3%A9", "\x00é", 204, ""},
		{a, "GET", "/v1/kv/a%2F%C3%A9", "", 200, "\x00é"},
		{a, "DELETE", "/v1/kv/a%2F%C3%A9", "", 204, ""},
		{a, "GET", "/v1/kv/a%2F%C3%A9", "", 404, "no such key"},
		{a, "GET", "/livez", "", 200, ""},
		{a, "PUT", "/v1/kv/empty", "", 204, ""},
		{a, "GET", "/v1/kv/empty", "", 200, ""},
		{a, "PUT", "/v1/kv/k", strings.Repeat("x", MaxValue+1), 413, ""},
		{a, "PUT", "/v1/kv/" + strings.Repeat("k", MaxKey+1), "", 413, "a key may have"},
		{b, "GET", "/v1/kv/empty", "", 421, "a does"},
		{b, "GET", "/v1/status", "", 200, `"role":"voter","term":1,"quorum":2`},
		{b, "DELETE", "/v1/members/a", "", 421, ""},
		{a, "DELETE", "/v1/members/a", "", 409, "fail over"},
		{a, "DELETE", "/v1/members/nobody", "", 404, "nobody"},
		{b, "POST", "/v1/failover", "", 204, ""},
		{b, "DELETE", "/v1/members/a", "", 204, ""},
		{b, "GET", "/v1/status", "", 200, `"quorum":1`},
	} {
		request := httptest.NewRequest(call.method, call.path, strings.NewReader(call.body))
		request.Header.Set("Authorization", "Bearer secret")
		response := httptest.NewRecorder()
		call.node.Handler("secret").ServeHTTP(response, request)
		answer, _ := io.ReadAll(response.Body)
		require.Equal(t, call.status, response.Code, "%s %.30s: %s", call.method, call.path, answer)
		assert.Contains(t, string(answer), call.answer)
	}
	response := httptest.NewRecorder()
	b.Handler("secret").ServeHTTP(response, httptest.NewRequest(http.MethodGet, "/v1/status", nil))
	assert.Equal(t, http.StatusUnauthorized, response.Code)
	c.checkTraces()
}
