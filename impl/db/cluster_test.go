package db_test

import (
	"context"
	"slices"
	"strconv"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tidemark-project/tidemark/impl/convergence/wire"
	"github.com/tidemark-project/tidemark/impl/db"
	"github.com/tidemark-project/tidemark/impl/platform/transport"
)

func awaitMembers(t *testing.T, d *db.DB, names ...string) {
	eventually(t, func() bool { return slices.Equal(d.Status().Members, names) })
}

func TestOneAddressIsEnoughToJoin(t *testing.T) {
	a := open(t, t.TempDir(), member("a"))
	b := open(t, t.TempDir(), member("b", a))
	c := openInMemory(t, member("c", b))
	awaitMembers(t, a, "b", "c")
	groups(t, a)
	groups(t, b)
	awaitMembers(t, c, "a", "b")
	require.NoError(t, c.WaitReplicated(t.Context(), add(t, c, "k", "x")))
	assert.Equal(t, map[string][]string{"k": {"x"}}, contents(t, a))
}

func TestRestoredMemberConverges(t *testing.T) {
	for name, take := range map[string]func(d *db.DB, dir string) string{
		"backup": func(d *db.DB, _ string) string {
			backup := t.TempDir()
			require.NoError(t, d.Backup(t.Context(), backup))
			require.NoError(t, d.Close())
			return backup
		},
		"copy of the directory": func(d *db.DB, dir string) string {
			require.NoError(t, d.Close())
			return copyDir(t, dir)
		},
	} {
		a, dir := open(t, t.TempDir(), member("a")), t.TempDir()
		groups(t, a)
		b := open(t, dir, member("b", a))
		add(t, b, "k", "kept", "removed")
		old := take(b, dir)

		b = open(t, dir, member("b", a))
		add(t, b, "k", "later")
		must(groups(t, b).Remove(t.Context(), "k", "removed"))
		converge(t, a, b)
		compacted(t, a, b)
		require.NoError(t, b.Close())

		b = open(t, old, member("b", a))
		add(t, b, "k", "restored")
		converge(t, a, b)
		assert.Equal(t, map[string][]string{"k": {"kept", "later", "restored"}}, contents(t, a), name)
		assert.Equal(t, contents(t, a), contents(t, b), name)
		assert.Positive(t, installs(b), name)
	}
}

func TestWipedMemberConverges(t *testing.T) {
	a := open(t, t.TempDir(), member("a"))
	b := open(t, t.TempDir(), member("b", a))
	add(t, a, "k", "from a")
	add(t, b, "k", "from b")
	converge(t, a, b)
	compacted(t, a, b)
	require.NoError(t, b.Close())

	b = open(t, t.TempDir(), member("b", a))
	changes := groups(t, b).Watch(t.Context(), "no such key")
	add(t, b, "k", "after the wipe")
	converge(t, a, b)
	assert.Equal(t, map[string][]string{"k": {"after the wipe", "from a", "from b"}}, contents(t, b))
	assert.Equal(t, contents(t, a), contents(t, b))
	assert.Equal(t, db.Change{All: true}, <-changes)
}

func TestStandaloneNodesMergeWhenJoined(t *testing.T) {
	dirs := map[string]string{"a": t.TempDir(), "b": t.TempDir()}
	for name, dir := range dirs {
		d := open(t, dir, quick(name))
		add(t, d, "k", name)
		must(must(d.Counter("hits")).Add(t.Context(), "k", 2))
		must(must(d.Register("config")).Put(t.Context(), "k", []byte(name)))
		compacted(t, d)
		require.NoError(t, d.Close())
	}
	a := open(t, dirs["a"], member("a"))
	b := open(t, dirs["b"], member("b", a))
	converge(t, a, b)
	for _, d := range []*db.DB{a, b} {
		assert.Equal(t, map[string][]string{"k": {"a", "b"}}, contents(t, d))
		assert.EqualValues(t, 4, must(must(d.Counter("hits")).Get(t.Context(), "k")))
		assert.ElementsMatch(t, [][]byte{[]byte("a"), []byte("b")}, must(must(d.Register("config")).Siblings(t.Context(), "k")))
	}
}

func TestSilentMemberHoldsCompactionUntilItLeaves(t *testing.T) {
	dir := t.TempDir()
	a := open(t, dir, member("a"))
	b, c := openInMemory(t, member("b", a)), openInMemory(t, member("c", a))
	groups(t, b)
	awaitMembers(t, b, "a", "c")
	require.NoError(t, c.Close())

	write := add(t, a, "k", "x")
	eventually(t, func() bool { return must(a.ImpactOfLeave(t.Context(), "c")).Truncatable == 1 })
	brief, cancel := context.WithTimeout(t.Context(), 100*time.Millisecond)
	defer cancel()
	require.ErrorIs(t, a.WaitReplicated(brief, write), context.DeadlineExceeded)
	assert.Equal(t, 1, retained(a))

	must(a.Leave(t.Context(), "c"))
	awaitMembers(t, b, "a")
	compacted(t, a, b)
	require.NoError(t, a.Close())
	assert.Equal(t, []string{"b"}, open(t, dir, member("a")).Status().Members)
}

func TestRemovedMemberRefusesWritesUntilItIsRestarted(t *testing.T) {
	ctx, dir := t.Context(), t.TempDir()
	a := openInMemory(t, member("a"))
	b := open(t, dir, member("b", a))
	groups(t, a)
	sessions := must(b.Set("sessions", db.InRegistry))
	add(t, b, "k", "before")
	awaitMembers(t, a, "b")
	must(a.Leave(ctx, "b"))
	eventually(t, func() bool { return alarmed(b, db.AlarmRemoved) })

	for _, set := range []*db.Set{groups(t, b), sessions} {
		_, err := set.Add(ctx, "k", "refused")
		require.ErrorIs(t, err, db.ErrRemoved)
		require.NotErrorIs(t, err, db.ErrInDoubt)
	}
	require.ErrorIs(t, b.Err(), db.ErrRemoved)
	assert.Zero(t, b.Status().Traffic.StorageFailures)
	assert.Equal(t, map[string][]string{"k": {"before"}}, contents(t, b))

	require.NoError(t, b.Close())
	b = open(t, dir, member("b", a))
	require.NoError(t, b.WaitReplicated(ctx, add(t, b, "k", "after")))
	assert.Equal(t, map[string][]string{"k": {"after", "before"}}, contents(t, a))
}

func TestRemovedMemberCannotTakeItsWritesForReplicated(t *testing.T) {
	options := member("a")
	options.Members["b"] = "" // it never comes
	a := openInMemory(t, options)
	write := add(t, a, "k", "x")
	must(a.Leave(t.Context(), "a"))
	require.ErrorIs(t, a.WaitReplicated(t.Context(), write), db.ErrRemoved)
	require.ErrorIs(t, a.WaitAllReplicated(t.Context()), db.ErrRemoved)
}

func TestAutomaticLeaveHandsOverFirst(t *testing.T) {
	a := open(t, t.TempDir(), member("a"))
	groups(t, a)
	options := member("b", a)
	options.Config.AutomaticLeave, options.Config.LivePush = true, false
	b := openInMemory(t, options)
	add(t, b, "k", "last words")
	require.NoError(t, b.Close())
	assert.Equal(t, map[string][]string{"k": {"last words"}}, contents(t, a))
	awaitMembers(t, a)
}

func TestIncompatibleNodeIsRefusedByName(t *testing.T) {
	for says, spoil := range map[string]func(*db.Options){
		"does not hold this cluster key": func(o *db.Options) { o.Key = db.NewKey() },
		"db.main.shard_count is 3":       func(o *db.Options) { o.Config.Shards = 3 },
		"db.registry.shard_count is 3":   func(o *db.Options) { o.Config.RegistryShards = 3 },
	} {
		var log logbook
		a := openInMemory(t, member("a"))
		add(t, a, "k", "ours")
		options := member("b", a)
		spoil(&options)
		options.Logger = log.logger()
		b := openInMemory(t, options)
		add(t, b, "k", "theirs")
		log.await(t, says)
		assert.Empty(t, a.Status().Members, says)
		assert.Zero(t, a.Status().Traffic.ReceivedBytes+b.Status().Traffic.ReceivedBytes, says)
	}
}

func TestOtherProtocolVersionIsRefusedByName(t *testing.T) {
	a, options := openInMemory(t, member("a")), quick("b")
	b := must(transport.Listen(transport.Config{
		Name: "b", Key: transport.Key(clusterKey), Protocol: "convergence", Version: 1, Logger: options.Logger,
	}, func(string, []byte) {}))
	_, err := b.Dial(t.Context(), a.Addr())
	require.ErrorContains(t, err, `"a" speaks convergence version `+strconv.Itoa(wire.Version))
	require.NoError(t, b.Close())
}

func TestConflictingTableTypeRaisesAnAlarm(t *testing.T) {
	a := openInMemory(t, member("a"))
	add(t, a, "k", "x")
	b := openInMemory(t, member("b", a))
	hits := must(b.Counter("groups"))
	must(hits.Add(t.Context(), "k", 1))
	for _, d := range []*db.DB{a, b} {
		eventually(t, func() bool { return alarmed(d, db.AlarmConflict) })
	}
	assert.Equal(t, map[string][]string{"k": {"x"}}, contents(t, a))
	assert.EqualValues(t, 1, must(hits.Get(t.Context(), "k")))
}

func TestMembersNeedAKey(t *testing.T) {
	_, err := db.OpenInMemory(db.Options{Name: "a", Members: map[string]string{"b": "127.0.0.1:1"}})
	require.ErrorContains(t, err, "needs a cluster key")
}

func TestAdvertisedAddressNeedsAPort(t *testing.T) {
	options := member("a")
	options.Advertise = "127.0.0.1"
	_, err := db.OpenInMemory(options)
	require.ErrorContains(t, err, "missing port")
}
