package main

import (
	"context"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tidemark-project/tidemark/impl/db"
)

// visit is a session that the service has acknowledged.
type visit struct {
	user        string
	loginCookie string // as a thief would keep it
	cookie      string
	loggedOut   bool
}

func (v visit) check(t *testing.T, got answer) {
	if v.loggedOut {
		assert.Equal(t, http.StatusUnauthorized, got.status, "the logout of %s is undone", v.user)
	} else {
		assert.JSONEq(t, fmt.Sprintf(`{"user":%q,"data":{"colour":"red"}}`, v.user), got.body, "the session of %s is lost", v.user)
	}
}

// visit logs in, writes, perhaps logs out, and reads. Each request starts at another instance.
func (c *cluster) visit(n int) visit {
	v := visit{user: fmt.Sprint("user", n), loggedOut: n%2 == 1}
	next := func(line string) answer {
		n++
		return c.balance(slices.Concat(names, names)[n%len(names):][:len(names)], line, v.cookie)
	}
	write := func(line string) {
		got := next(line)
		assert.Equal(c.t, http.StatusNoContent, got.status, "%s of %s: %s", line, v.user, got.body)
		v.cookie = got.cookie
	}
	write("POST /login?user=" + v.user)
	v.loginCookie = v.cookie
	write("PUT /session/colour red")
	if v.loggedOut {
		write("POST /logout")
	}
	v.check(c.t, next("GET /session"))
	return v
}

// traffic is users who come and go until it is stopped.
type traffic struct {
	mu     sync.Mutex
	visits []visit
}

func (c *cluster) startTraffic() (_ *traffic, stop func()) {
	const users = 6
	tr := &traffic{}
	ctx, cancel := context.WithCancel(c.t.Context())
	var running sync.WaitGroup
	for user := range users {
		running.Go(func() {
			for n := user * 1_000_003; ctx.Err() == nil; n++ {
				v := c.visit(n)
				tr.mu.Lock()
				tr.visits = append(tr.visits, v)
				tr.mu.Unlock()
				time.Sleep(50 * time.Millisecond)
			}
		})
	}
	stop = func() { cancel(); running.Wait() }
	c.t.Cleanup(stop)
	return tr, stop
}

func (tr *traffic) count() int {
	tr.mu.Lock()
	defer tr.mu.Unlock()
	return len(tr.visits)
}

// goesOn waits for more visits than can have been under way.
func (tr *traffic) goesOn(t *testing.T) {
	goal := tr.count() + 12
	require.Eventually(t, func() bool { return tr.count() >= goal }, time.Minute, 10*time.Millisecond)
}

func TestNoSessionIsLostAndNoLogoutUndone(t *testing.T) {
	c := startCluster(t)
	traffic, stopTraffic := c.startTraffic()
	for _, signal := range []os.Signal{syscall.SIGTERM, os.Kill} {
		for _, name := range names {
			c.stop(name, signal)
			traffic.goesOn(t)
			c.start(name)
		}
	}

	// A logout on one side of a partition races with a write to its session on the other.
	raced := c.visit(1e9)
	raced.check(t, c.balance([]string{"c"}, "GET /session", raced.cookie))
	c.isolate("c")
	logout := c.balance([]string{"a"}, "POST /logout", raced.cookie)
	require.Equal(t, http.StatusNoContent, logout.status)
	require.Contains(t, c.call("c", "PUT /session/colour blue", raced.cookie).body, db.ErrNotReplicated.Error())
	require.Contains(t, c.call("c", "GET /session", logout.cookie).body, db.ErrBehind.Error())
	raced.cookie, raced.loggedOut = logout.cookie, true
	traffic.goesOn(t)
	c.heal()
	traffic.goesOn(t)
	stopTraffic()

	// An instance with an empty disk is healthy once it has all that the others have, from both sides.
	c.stop("b", os.Kill)
	require.NoError(t, os.RemoveAll(filepath.Join(c.dir, "b")))
	c.start("b")
	for _, v := range append(traffic.visits, raced) {
		for _, name := range names {
			v.check(t, c.balance([]string{name}, "GET /session", v.cookie))
			v.check(t, c.balance([]string{name}, "GET /session", v.loginCookie))
		}
	}
	t.Logf("%d sessions", traffic.count())
}

func TestSweepRemovesOnlyClosedSessions(t *testing.T) {
	database, err := db.OpenInMemory(db.Options{Name: "a"})
	require.NoError(t, err)
	defer func() { assert.NoError(t, database.Close()) }()
	table, err := database.Map("sessions")
	require.NoError(t, err)
	in := func(d time.Duration) []byte { return []byte(time.Now().Add(d).Format(time.RFC3339)) }
	for key, fields := range map[string]map[string][]byte{
		"open":       {userField: nil, expiresField: in(time.Hour)},
		"expired":    {userField: nil, expiresField: in(-time.Hour)},
		"logged out": {dataPrefix + "colour": nil},
	} {
		_, err := table.Edit(t.Context(), key, fields, nil)
		require.NoError(t, err)
	}
	require.NoError(t, store{table}.sweep(t.Context()))
	var left []string
	for key, err := range table.Keys(t.Context(), "") {
		require.NoError(t, err)
		left = append(left, key)
	}
	assert.Equal(t, []string{"open"}, left)
}
