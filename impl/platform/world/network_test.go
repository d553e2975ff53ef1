package world

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

func TestALimitedLinkSendsOneMessageAtATime(t *testing.T) {
	w := New(Seeded(1))
	n := NewNetwork(w)
	n.Faults.Bandwidth = 1000
	arrived := map[string]time.Duration{}
	send := func(name, from, to string, size int) {
		n.SendBytes(from, to, size, func() { arrived[name] = w.Now() })
	}
	send("large", "a", "b", 2000)
	send("behind it", "a", "b", 1)
	send("the other way", "b", "a", 1)
	require.Equal(t, 2001*time.Millisecond, n.Backlog("a", "b"))
	w.Run(time.Minute)
	require.Equal(t, map[string]time.Duration{
		"large": 2 * time.Second, "behind it": 2001 * time.Millisecond, "the other way": time.Millisecond,
	}, arrived)
	require.Zero(t, n.Backlog("a", "b"))
}
