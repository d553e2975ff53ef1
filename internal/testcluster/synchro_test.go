package testcluster_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/tidemark-project/tidemark/impl/platform/httpapi"
	"github.com/tidemark-project/tidemark/internal/proxy"
	"github.com/tidemark-project/tidemark/internal/testcluster"
)

// These tests use real processes under default settings, and only what an operator
// has, so that -binary can run them against any release.

type scenario struct {
	*testing.T
	*testcluster.Synchro
}

func newScenario(t *testing.T) scenario {
	t.Helper()
	c, err := testcluster.NewSynchro(testcluster.Options{Binary: binary, Dir: t.TempDir()})
	require.NoError(t, err)
	t.Cleanup(func() { _ = c.Close() }) // some have stopped by themselves
	t.Parallel()
	return scenario{t, c}
}

func threeVoters(t *testing.T) scenario {
	t.Helper()
	s := newScenario(t)
	s.voter("a", "")
	s.voter("b", "a")
	s.voter("c", "a")
	return s
}

func (s scenario) must(errs ...error) {
	s.Helper()
	require.NoError(s, errors.Join(errs...))
}

func (s scenario) eventually(name string, call func(context.Context, testcluster.SynchroClient) error) {
	s.Helper()
	s.must(s.Retry(s.Context(), name, call))
}

func (s scenario) voter(name, through string) {
	s.Helper()
	s.must(s.Start(name, through))
	s.must(s.AwaitVoter(s.Context(), name))
	s.awaitHealth(name, http.StatusOK)
}

func (s scenario) awaitHealth(name string, want int) {
	s.Helper()
	s.eventually(name, func(ctx context.Context, c testcluster.SynchroClient) error {
		err := c.Ready(ctx)
		if (err == nil && want == http.StatusOK) || httpapi.StatusOf(err) == want {
			return nil
		}
		return errors.Join(fmt.Errorf("/healthz is not %d", want), err)
	})
}

func (s scenario) failOver(name string) {
	s.Helper()
	s.eventually(name, func(ctx context.Context, c testcluster.SynchroClient) error { return c.Failover(ctx) })
}

func (s scenario) write(leader, prefix string, count int, value string) {
	s.Helper()
	for i := range count {
		s.eventually(leader, func(ctx context.Context, c testcluster.SynchroClient) error {
			return c.Put(ctx, fmt.Sprint(prefix, i), value)
		})
	}
}

func (s scenario) awaitKeys(name string, want int) {
	s.Helper()
	s.eventually(name, func(ctx context.Context, c testcluster.SynchroClient) error {
		status, err := c.Status(ctx)
		if err == nil && status.Keys != want {
			err = fmt.Errorf("it has %d keys, not %d", status.Keys, want)
		}
		return err
	})
}

// zeroLogFrom wipes a node's log from the first place that holds some text.
func (s scenario) zeroLogFrom(name, text string) {
	s.Helper()
	segments, err := filepath.Glob(filepath.Join(s.DataDir(name), "log", "*.wal"))
	s.must(err)
	data, err := os.ReadFile(segments[0])
	s.must(err)
	at := bytes.Index(data, []byte(text))
	require.NotEqual(s, -1, at, "the log does not hold %q", text)
	clear(data[at:])
	s.must(os.WriteFile(segments[0], data, 0o600))
}

// behindProxy starts a node that the others reach only through the link returned.
func (s scenario) behindProxy(name, through string) *proxy.Link {
	s.Helper()
	link, err := proxy.Listen("127.0.0.1:0", "127.0.0.1:0")
	s.must(err)
	s.Cleanup(func() { _ = link.Close() })
	s.Advertise[name] = link.Addr()
	s.must(s.Start(name, through))
	link.Retarget(s.Address(name))
	s.must(s.AwaitVoter(s.Context(), name))
	return link
}

const fourMegabits = 4_000_000 / 8

func TestAVoterCatchesUpOverASlowLink(t *testing.T) {
	s := newScenario(t)
	toA := s.behindProxy("a", "")
	s.voter("b", "a")
	toC := s.behindProxy("c", "a")
	s.must(s.Stop("c"))
	s.write("a", "k", 3, strings.Repeat("x", 1_000_000))
	toA.Throttle(fourMegabits)
	toC.Throttle(fourMegabits)
	s.must(s.Start("c", ""))
	s.awaitKeys("c", 3)
}

func TestASnapshotChunkMayOutlastEveryTimeout(t *testing.T) {
	s := newScenario(t)
	toA := s.behindProxy("a", "")
	s.write("a", "k", 1, strings.Repeat("x", 1_000_000))
	toA.Throttle(fourMegabits / 4)
	s.must(s.Start("b", "a"))
	s.awaitKeys("b", 1)
}

func TestAFounderThatLostItsDiskFoundsNothing(t *testing.T) {
	s := newScenario(t)
	s.voter("a", "")
	s.must(s.Kill("a"), os.RemoveAll(s.DataDir("a")))
	require.ErrorContains(t, s.Start("a", ""), "synchro init")
}

func TestMembersThatHaveMovedFindEachOther(t *testing.T) {
	s := threeVoters(t)
	for _, name := range []string{"b", "c"} {
		s.must(s.Stop(name))
		s.Move(name)
		s.voter(name, "")
	}
	s.must(s.Kill("a"))
	s.failOver("b")

	// Without a quorum nothing is replicated, so each node must itself store the addresses that it hears.
	s.must(s.Stop("b"), s.Stop("c"))
	s.must(s.Start("c", ""))
	s.Move("b")
	s.must(s.Start("b", ""))
	s.failOver("c")
}

func TestAMemberThatHasMovedFindsALeaderThatJoinedMeanwhile(t *testing.T) {
	s := threeVoters(t)
	s.must(s.Stop("c"))
	s.Move("c")
	s.voter("d", "a")
	s.failOver("d")
	s.voter("c", "") // it has never heard of d, and d dials its old address
}

func TestAMemberThatHasMovedAndKnowsNoOtherNeedsToJoinOnce(t *testing.T) {
	s := threeVoters(t)
	s.must(s.Stop("c"))
	s.Move("c")
	s.voter("d", "a")
	s.voter("e", "a")
	s.failOver("d")
	for _, name := range []string{"a", "b"} {
		s.eventually("d", func(ctx context.Context, c testcluster.SynchroClient) error { return c.Remove(ctx, name) })
		_ = s.Kill(name) // it may have stopped by itself
	}
	s.voter("c", "e")
	s.must(s.Stop("c"))
	s.voter("c", "")
}

func TestARemovalThatWouldEndTheQuorumIsRefused(t *testing.T) {
	s := threeVoters(t)
	s.must(s.Kill("c"))
	err := s.Client("a").Remove(t.Context(), "b")
	require.ErrorContains(t, err, "no answer from c")
	require.Equal(t, http.StatusConflict, httpapi.StatusOf(err))
	s.write("a", "k", 1, "v")
	s.eventually("a", func(ctx context.Context, c testcluster.SynchroClient) error { return c.Remove(ctx, "c") })
}

func TestALostQuorumIsRecoveredByForce(t *testing.T) {
	s := threeVoters(t)
	s.write("a", "k", 5, "v")
	s.awaitKeys("b", 5)
	s.must(s.Kill("a"), s.Kill("c"), s.Stop("b"))
	out, err := exec.Command(binary, "synchro", "recover", "--name", "b", "--data", s.DataDir("b"), "--force").CombinedOutput()
	require.NoError(t, err, "%s", out)
	s.voter("b", "a") // its usual flags
	s.write("b", "later", 1, "v")
	s.must(os.RemoveAll(s.DataDir("c")))
	s.voter("c", "b")
	s.awaitKeys("c", 6)
}

func TestAContradictionOfCommittedRowsStopsTheNode(t *testing.T) {
	s := threeVoters(t)
	s.must(s.Kill("c"))
	s.write("a", "lost", 50, "v")
	s.awaitKeys("b", 50)
	s.must(s.Kill("a"), s.Kill("b"))
	s.zeroLogFrom("a", "lost9")
	s.must(s.Start("c", ""), s.Start("a", ""))
	s.write("a", "later", 100, "v")
	s.must(s.Start("b", ""))
	s.eventually("a", func(ctx context.Context, c testcluster.SynchroClient) error {
		status, err := c.Status(ctx)
		if err == nil && len(status.Alarms) == 0 {
			err = errors.New("it has no alarm")
		}
		return err
	})
	s.eventually("b", func(ctx context.Context, c testcluster.SynchroClient) error {
		if _, err := c.Call(ctx, http.MethodGet, "", "livez"); err == nil {
			return errors.New("it keeps running")
		}
		return nil
	})
	require.ErrorContains(t, s.Stop("b"), "ER_SPLIT_BRAIN")
	s.failOver("c")
	s.awaitKeys("c", 109)
}

func TestALogShorterThanAtItsCleanStopIsRefused(t *testing.T) {
	s := threeVoters(t)
	s.must(s.Stop("c"))
	s.write("a", "committed", 1, "v")
	s.must(s.Stop("b"), s.Kill("a"))
	s.zeroLogFrom("b", "committed0")
	s.must(s.Start("c", ""))
	require.ErrorContains(t, s.Start("b", ""), "at its last clean stop")

	s.must(s.Start("a", ""))
	s.failOver("a")
	s.voter("b", "")
	s.failOver("b")
	s.awaitKeys("b", 1)
}

func TestHealthFollowsTheQuorum(t *testing.T) {
	s := newScenario(t)
	s.voter("a", "")
	s.voter("b", "a")
	s.must(s.Stop("b"))
	s.awaitHealth("a", http.StatusServiceUnavailable)
	s.must(s.Stop("a"), s.Start("b", ""))
	s.awaitHealth("b", http.StatusServiceUnavailable)
	_, err := s.Client("b").Call(t.Context(), http.MethodGet, "", "livez")
	s.must(err)
	s.voter("a", "")
	s.awaitHealth("b", http.StatusOK)
}
