package db_test

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tidemark-project/tidemark/impl/convergence/wire"
	"github.com/tidemark-project/tidemark/impl/db"
	"github.com/tidemark-project/tidemark/impl/platform/transport"
	"github.com/tidemark-project/tidemark/internal/proxy"
)

// site is a member that can start again on its directory and at its address.
type site struct {
	*db.DB
	t       *testing.T
	dir     string
	options db.Options
}

// newSite starts a member that is given the others' addresses at this start only.
func newSite(t *testing.T, options db.Options) *site {
	s := &site{t: t, dir: t.TempDir(), options: options}
	s.start()
	s.options.Listen, s.options.Members = s.Addr(), nil
	return s
}

func (s *site) start() {
	s.DB = open(s.t, s.dir, s.options)
	groups(s.t, s.DB)
}

func (s *site) stop() { assert.NoError(s.t, s.Close()) }

func threeSites(t *testing.T, edit func(*db.Options)) (a, b, c *site) {
	start := func(options db.Options) *site {
		edit(&options)
		return newSite(t, options)
	}
	a = start(member("a"))
	b, c = start(member("b", a.DB)), start(member("c", a.DB))
	awaitMembers(t, b.DB, "a", "c")
	awaitMembers(t, c.DB, "a", "b")
	return a, b, c
}

func briefly(t *testing.T) context.Context {
	ctx, cancel := context.WithTimeout(t.Context(), 200*time.Millisecond)
	t.Cleanup(cancel)
	return ctx
}

func TestLeaveHoldsThoughTheRemoverMissedRestarts(t *testing.T) {
	t.Parallel()
	a, b, c := threeSites(t, func(*db.Options) {})
	a.stop()
	for i := range 4 {
		c.stop()
		c.start()
		add(t, c.DB, "k", fmt.Sprint(i))
		converge(t, b.DB, c.DB)
	}
	c.stop()
	b.stop()
	a.start()
	must(a.Leave(t.Context(), "c"))
	b.start()
	converge(t, a.DB, b.DB)
	require.Equal(t, []string{"b"}, a.Status().Members)
	awaitMembers(t, b.DB, "a")
	compacted(t, a.DB, b.DB)

	c.start()
	awaitMembers(t, a.DB, "b", "c")
}

func TestMembersThatAllLeftComeBackAsOneCluster(t *testing.T) {
	t.Parallel()
	a, b, c := threeSites(t, func(o *db.Options) { o.Config.AutomaticLeave = true })
	for range 5 { // repeated, because which member first hears of the other's leave is a race
		var stopping sync.WaitGroup
		for _, s := range []*site{a, b, c} {
			stopping.Go(s.stop)
		}
		stopping.Wait()
		for _, s := range []*site{a, b, c} {
			s.start()
		}
		awaitMembers(t, a.DB, "b", "c")
		awaitMembers(t, b.DB, "a", "c")
		awaitMembers(t, c.DB, "a", "b")
	}
}

func TestMembersThatMoveInTurnStayOneCluster(t *testing.T) {
	t.Parallel()
	a, b, c := threeSites(t, func(*db.Options) {})
	for _, s := range []*site{a, b, c} {
		s.stop()
		s.options.Listen = ""
		s.start()
		require.NoError(t, s.WaitReplicated(t.Context(), add(t, s.DB, "k", s.options.Name)))
	}
	assert.Equal(t, map[string]string{"b": b.Addr(), "c": c.Addr()}, a.Status().Addresses)
}

func TestAddressOfAMemberThatGivesNoneOutIsStored(t *testing.T) {
	t.Parallel()
	const address = "127.0.0.1:0"
	options, dir := member("b"), t.TempDir()
	options.Members["a"] = address
	b := open(t, dir, options)
	a := must(transport.Listen(transport.Config{
		Name: "a", Key: transport.Key(clusterKey), Protocol: "convergence", Version: wire.Version, Logger: options.Logger,
	}, func(string, []byte) {}))
	must(a.Dial(t.Context(), b.Addr()))
	// A node that listens on every interface, and advertises no address, sends this roster.
	roster := wire.Roster{Records: wire.Records{Members: []wire.Member{{Name: "a", Version: 1, Run: 1}}}}
	require.NoError(t, a.Send("b", new(wire.Link).Encode(wire.ShardID{}, roster)))
	eventually(t, func() bool { return b.Status().Traffic.ReceivedBytes > 0 })
	require.NoError(t, a.Close())
	require.NoError(t, b.Close())
	assert.Equal(t, map[string]string{"a": address}, open(t, dir, member("b")).Status().Addresses)
}

func TestTwinIsRefusedUntilTheFirstHasStopped(t *testing.T) {
	t.Parallel()
	const why = "a node with this name is already running"
	a := open(t, t.TempDir(), member("a"))
	groups(t, a)
	b, backup := open(t, t.TempDir(), member("b", a)), t.TempDir()
	require.NoError(t, b.WaitReplicated(t.Context(), add(t, b, "k", "x")))
	require.NoError(t, b.Backup(t.Context(), backup))

	_, err := db.OpenInMemory(member("b", a))
	require.ErrorContains(t, err, why, "a member can tell")
	require.NoError(t, a.Close())
	for range 2 {
		_, err = db.Open(backup, member("b"))
		require.ErrorContains(t, err, why, "so can the first, at the address in the backup")
	}
	add(t, b, "k", "y")

	require.NoError(t, b.Close())
	add(t, open(t, backup, member("b")), "k", "restored")
}

func TestMistypedMemberNeitherSpreadsNorOutlivesItsFlag(t *testing.T) {
	t.Parallel()
	a := open(t, t.TempDir(), member("a"))
	options := member("b", a)
	options.Members["aa"] = a.Addr()
	b := newSite(t, options)
	add(t, a, "k", "x")
	converge(t, a, b.DB)
	require.Equal(t, []string{"b"}, a.Status().Members)
	compacted(t, a)

	b.stop()
	b.start()
	assert.Equal(t, []string{"a"}, b.Status().Members)
	compacted(t, b.DB)
}

func TestRemovedMemberCountsTheWritesThatARestartDelivers(t *testing.T) {
	t.Parallel()
	a := open(t, t.TempDir(), member("a"))
	link := must(proxy.Listen("127.0.0.1:0", a.Addr()))
	t.Cleanup(func() { assert.NoError(t, link.Close()) })
	options, dir := member("b"), t.TempDir()
	options.Members["a"], options.Advertise = link.Addr(), "127.0.0.1:0" // so a cannot dial around the link
	b := open(t, dir, options)
	groups(t, a)
	require.NoError(t, b.WaitReplicated(t.Context(), add(t, b, "k", "delivered")))

	link.Cut()
	eventually(t, func() bool { return len(b.Status().Connected) == 0 })
	for _, element := range []string{"x", "y", "z"} {
		add(t, b, "k", element)
	}
	must(must(b.Set("sessions", db.InRegistry)).Add(t.Context(), "k", "in memory"))
	must(a.Leave(t.Context(), "b"))
	link.Heal()
	eventually(t, func() bool { return alarmed(b, db.AlarmRemoved) })
	alarms := b.Status().Alarms
	detail := alarms[slices.IndexFunc(alarms, func(alarm db.Alarm) bool { return alarm.Name == db.AlarmRemoved })].Detail
	assert.Contains(t, detail, "3 acknowledged writes that no member is known to have: restart it")
	assert.Contains(t, detail, "1 acknowledged write only in memory")

	require.NoError(t, b.Close())
	converge(t, a, open(t, dir, options))
	assert.Equal(t, map[string][]string{"k": {"delivered", "x", "y", "z"}}, contents(t, a))
}

func TestNoWaitForReplicationSucceedsWithoutAMember(t *testing.T) {
	t.Parallel()
	a := openInMemory(t, member("a"))
	require.ErrorIs(t, a.WaitAllReplicated(briefly(t)), context.DeadlineExceeded)
	write := add(t, a, "k", "x")
	require.ErrorIs(t, a.WaitReplicated(briefly(t), write), context.DeadlineExceeded)
	require.ErrorIs(t, a.WaitAllReplicated(briefly(t)), context.DeadlineExceeded)

	b := openInMemory(t, member("b", a))
	require.NoError(t, a.WaitReplicated(t.Context(), write))
	assert.Equal(t, map[string][]string{"k": {"x"}}, contents(t, b))

	alone := openInMemory(t, quick("alone"))
	require.NoError(t, alone.WaitReplicated(t.Context(), add(t, alone, "k", "x")), "clustering is off")
}

func TestRemoveAndPutAtANewMemberTakeEffect(t *testing.T) {
	t.Parallel()
	ctx, a := t.Context(), openInMemory(t, member("a"))
	b := openInMemory(t, member("b", a))
	groups(t, b)
	must(b.Register("config"))
	add(t, a, "k", "x", "y")
	must(must(a.Register("config")).Put(ctx, "k", []byte("old")))
	converge(t, a, b)
	compacted(t, a, b)

	c := openInMemory(t, member("c", a))
	set, config := groups(t, c), must(c.Register("config"))
	must(c.WriteAll(ctx, db.Edit(set, "k", nil, []string{"x"}), db.Put(config, "k", []byte("new"))))
	assert.Equal(t, []string{"y"}, must(set.Get(ctx, "k")))
	converge(t, a, b, c)
	assert.Equal(t, map[string][]string{"k": {"y"}}, contents(t, a))
	assert.Equal(t, [][]byte{[]byte("new")}, must(config.Siblings(ctx, "k")))
}

func TestCloseHandsOverWhatIsOnlyInMemory(t *testing.T) {
	t.Parallel()
	slow := func(options db.Options) db.Options {
		options.Config.LivePush, options.Config.SyncInterval = false, 300*time.Millisecond
		return options
	}
	a := openInMemory(t, slow(member("a")))
	groups(t, a)
	b := openInMemory(t, slow(member("b", a)))
	require.NoError(t, b.WaitReplicated(t.Context(), add(t, b, "k", "first")))
	add(t, b, "k", "last")
	require.NoError(t, b.Close())
	assert.Equal(t, map[string][]string{"k": {"first", "last"}}, contents(t, a))
}
