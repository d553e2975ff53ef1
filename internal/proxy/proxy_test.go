package proxy

import (
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

func TestCutStallAndHeal(t *testing.T) {
	target := httptest.NewServer(http.NotFoundHandler())
	defer target.Close()
	l, err := Listen("127.0.0.1:0", target.Listener.Addr().String())
	require.NoError(t, err)
	get := func(timeout time.Duration) error {
		resp, err := (&http.Client{Timeout: timeout}).Get("http://" + l.Addr())
		if err != nil {
			return err
		}
		_, _ = io.Copy(io.Discard, resp.Body)
		return resp.Body.Close()
	}
	require.NoError(t, get(time.Minute))
	l.Stall()
	require.True(t, os.IsTimeout(get(50*time.Millisecond)))
	l.Cut()
	err = get(time.Minute)
	require.Error(t, err)
	require.False(t, os.IsTimeout(err))
	l.Heal()
	require.NoError(t, get(time.Minute))
	require.NoError(t, l.Close())
}

func TestBoardCommands(t *testing.T) {
	target := httptest.NewServer(http.NotFoundHandler())
	defer target.Close()
	addrs := "=127.0.0.1:0," + target.Listener.Addr().String()
	b := Board{}
	for _, name := range []string{"a-b", "a-c", "c-a"} {
		require.NoError(t, b.Add(name+addrs))
	}
	require.ErrorContains(t, b.Add("a-b"+addrs), "twice")
	require.ErrorContains(t, b.Add("a-b"), "NAME=LISTEN,TARGET")

	_, err := b.Do("cut", "a-b", "typo")
	require.ErrorContains(t, err, "typo")
	_, err = b.Do("snip")
	require.ErrorContains(t, err, "snip")
	_, err = b.Do("cut", "*c*")
	require.NoError(t, err)
	require.Equal(t, []State{Open, Cut, Cut}, []State{b["a-b"].State(), b["a-c"].State(), b["c-a"].State()})
	require.NoError(t, b.Close())
}
