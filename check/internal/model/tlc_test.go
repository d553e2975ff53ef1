//go:build tlc

package model

import (
	"context"
	"fmt"
	"net"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tidemark-project/tidemark/check/internal/search"
	"github.com/tidemark-project/tidemark/check/internal/tlc"
)

func init() { engines = append(engines, TLC) }

func TestTLCsWarningsAreKept(t *testing.T) {
	w := newWorkspace(t)
	w.replace("Counter.tla", "!.seen = @", "!.unseen = @")
	result, err := w.open().Run(t.Context(), Options{Engine: TLC})
	require.NoError(t, err)
	require.Len(t, result.Warnings, 1)
	assert.Regexp(t, `non-existing fields .* Counter.tla:16:`, result.Warnings[0])

	result, err = trap(t, "Ring", "SPECIFICATION Spec PROPERTY Returns VIEW Whole").Run(t.Context(), Options{Engine: TLC})
	require.NoError(t, err)
	assert.Contains(t, fmt.Sprint(result.Warnings), "liveness is checked under a VIEW")
}

// The definition Late keeps TLC from ever printing its counterexample, so the time runs out first.
// The test repeats with longer timeouts until TLC has had enough time to find the fault.
func TestAViolationSurvivesATimeout(t *testing.T) {
	for timeout := 4 * time.Second; ; timeout *= 2 {
		ctx, cancel := context.WithTimeout(t.Context(), timeout)
		result, err := trap(t, "Late", "").Run(ctx, Options{Engine: TLC, Workers: 1})
		cancel()
		require.NoError(t, err)
		if result.Verdict != search.Incomplete || timeout > time.Minute {
			assert.Equal(t, Outcome{search.Violated, "Small"}, result.Outcome())
			return
		}
	}
}

// distribute runs a model on a server and one worker, both on loopback.
func distribute(t *testing.T, m *Model) (*Result, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	address := listener.Addr().(*net.TCPAddr).AddrPort()
	require.NoError(t, listener.Close())
	tool, err := tlc.Find(t.Context())
	require.NoError(t, err)

	ctx, cancel := context.WithTimeout(t.Context(), 5*time.Minute)
	var worker sync.WaitGroup
	defer worker.Wait()
	defer cancel()
	worker.Go(func() {
		err := tool.Work(ctx, tlc.Worker{Server: address, Threads: 2, Wait: time.Hour})
		if err != nil && ctx.Err() == nil {
			t.Error(err)
			cancel()
		}
	})
	return m.Run(ctx, Options{Engine: TLC, Server: &tlc.Server{Address: address}})
}

func TestADistributedSearchFindsWhatALocalOneDoes(t *testing.T) {
	for _, config := range []string{
		"SPECIFICATION Spec INVARIANT BelowThree",
		"SPECIFICATION Spec PROPERTY Rises",
		"INIT Init NEXT Climb",
		"INIT Init NEXT Climb CHECK_DEADLOCK FALSE",
		"INIT Init NEXT Hurry ACTION_CONSTRAINT Slow",
	} {
		m := trap(t, "Ring", config)
		local, err := m.Run(t.Context(), Options{})
		require.NoError(t, err)
		distributed, err := distribute(t, m)
		require.NoError(t, err, config)
		assert.Equal(t, local.Outcome(), distributed.Outcome(), config)
		assert.Equal(t, local.Counterexample(), distributed.Counterexample(), config)
		if local.Verdict == search.OK {
			assert.Equal(t, local.Distinct, distributed.Distinct, config)
		}
	}
}

func TestADistributedSearchPassesNothingThatItSkips(t *testing.T) {
	_, err := distribute(t, trap(t, "Ring", "SPECIFICATION Spec PROPERTY Returns"))
	require.ErrorContains(t, err, "cannot check liveness (Returns)")

	_, err = distribute(t, trap(t, "Ring", "INIT Init NEXT Broken"))
	require.ErrorContains(t, err, `\div`)

	w := newWorkspace(t)
	w.replace("Limits.tla", "CONSTANT Max", "CONSTANT Max\nASSUME Max > 9")
	_, err = distribute(t, w.open())
	assert.ErrorContains(t, err, "Limits.tla:5:")
}
