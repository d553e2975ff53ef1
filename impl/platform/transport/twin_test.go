package transport

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

func reportTwin(stopped chan error) func(*Config) {
	return func(c *Config) { c.OnTwin = func(err error) { stopped <- err } }
}

func TestAPeerRefusesATwinAndKeepsTheFirst(t *testing.T) {
	a, first := start(t, "a", nil), start(t, "b", nil)
	first.SetPeers(map[string]string{"a": a.Addr()})
	require.NoError(t, first.CheckForTwin(t.Context()))
	a.expect(t, "up b")

	stopped := make(chan error, 1)
	second := start(t, "b", reportTwin(stopped))
	second.SetPeers(map[string]string{"a": a.Addr()})
	err := second.CheckForTwin(t.Context())
	require.ErrorIs(t, err, ErrTwin)
	require.ErrorContains(t, err, first.Addr())
	require.Equal(t, err, <-stopped)

	require.NoError(t, a.Send("b", []byte("still you")))
	first.expect(t, "up a", "a: still you")
	require.Empty(t, a.events)
	require.Empty(t, second.events)
}

func TestATwinFindsTheFirstAtItsOwnFormerAddress(t *testing.T) {
	first := start(t, "b", nil)
	time.Sleep(200 * time.Millisecond) // the two hellos are not written at the same instant
	second := start(t, "b", nil)
	require.NoError(t, first.CheckForTwin(t.Context(), link(t, first).Addr()), "it only meets itself")
	require.ErrorIs(t, second.CheckForTwin(t.Context(), first.Addr()), ErrTwin)
	require.NoError(t, first.CheckForTwin(t.Context(), second.Addr()))

	require.NoError(t, first.Close())
	require.NoError(t, start(t, "b", nil).CheckForTwin(t.Context(), first.Addr()))
}

func TestATwinThatGotInDuringAPartitionStopsWhenItEnds(t *testing.T) {
	a, first := start(t, "a", nil), start(t, "b", nil)
	time.Sleep(time.Second) // far more than the delay of a hello
	stopped := make(chan error, 1)
	second := start(t, "b", reportTwin(stopped))
	second.SetPeers(map[string]string{"a": a.Addr()})
	require.NoError(t, second.CheckForTwin(t.Context()))
	a.expect(t, "up b")

	first.SetPeers(map[string]string{"a": a.Addr()})
	select {
	case err := <-stopped:
		require.ErrorIs(t, err, ErrTwin)
	case <-time.After(timeout):
		require.FailNow(t, "the second still runs")
	}
	require.NoError(t, first.CheckForTwin(t.Context()))
}
