package replica_test

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tidemark-project/tidemark/impl/convergence/cell"
	"github.com/tidemark-project/tidemark/impl/convergence/replica"
	"github.com/tidemark-project/tidemark/impl/convergence/wire"
	"github.com/tidemark-project/tidemark/impl/platform/kv"
)

// A host calls Work under its lock, so these tests bound what one call does.

// countingStore counts the rows that are read.
type countingStore struct {
	kv.Memory
	rows int
}

func (s *countingStore) Get(space kv.Space, key string) ([]byte, error) {
	s.rows++
	return s.Memory.Get(space, key)
}

func (s *countingStore) Scan(space kv.Space, from string, visit func(string, []byte) bool) error {
	return s.Memory.Scan(space, from, func(key string, value []byte) bool {
		s.rows++
		return visit(key, value)
	})
}

// work calls Work once, and returns how many rows that read.
func (r *testReplica) work() (rows int, more bool) {
	before := r.store.rows
	more, err := r.Work()
	require.NoError(r.t, err)
	return r.store.rows - before, more
}

// storeIfUrgent takes a checkpoint if the replica asks for one, with no call of Work.
func (r *testReplica) storeIfUrgent() {
	if _, urgent := r.NeedsCheckpoint(); urgent {
		require.NoError(r.t, r.Checkpoint())
		r.store.Apply(r.TakeEffects().Checkpoint)
		require.NoError(r.t, r.CheckpointDone())
	}
}

// editNow edits the set with a single call of Work, and reports whether that has applied it.
func (r *testReplica) editNow(add, remove []string) bool {
	r.storeIfUrgent()
	dot, err := r.Write(new(cell.EditSet(testCell, add, remove)))
	require.NoError(r.t, err)
	require.NoError(r.t, r.Persisted(len(r.TakeEffects().Batches)))
	r.work()
	return r.Applied(dot)
}

func numbered(prefix string, count int) (names []string) {
	for i := range count {
		names = append(names, fmt.Sprintf("%s%06d", prefix, i))
	}
	return names
}

func (r *testReplica) storedPages() (count int) {
	r.do(r.Checkpoint())
	require.NoError(r.t, r.store.Scan(replica.PageSpace, "", func(string, []byte) bool { count++; return true }))
	return count
}

func TestSweepGoesByPartsAndSparesWhatIsWrittenMeanwhile(t *testing.T) {
	const opsPerStep = 64
	a := newTestReplica(t, "a", func(c *replica.Config) { c.OpsPerStep, c.CacheBytes = opsPerStep, 0 }, "silent")
	for part := range slices.Chunk(numbered("old", 3000), 20) {
		a.add(part...)
		a.do(a.Checkpoint())
	}
	require.NoError(t, a.Maintain()) // the shard was busy in this cycle, so the sweep is left to the next
	withGarbage, before := a.storedPages(), a.store.rows
	require.NoError(t, a.Maintain())
	assert.Less(t, a.store.rows-before, opsPerStep)
	calls := 0
	for more := true; more; calls++ {
		var rows int
		rows, more = a.work()
		require.Less(t, rows, opsPerStep)
		require.True(t, a.editNow([]string{fmt.Sprint("new", calls)}, nil))
		if calls%10 == 0 { // an Ask stores the tree's new pages
			_, err := a.Deliver("silent", wire.Ask{})
			require.NoError(t, err)
		}
	}
	assert.Greater(t, calls, 20)
	assert.Less(t, a.storedPages(), withGarbage*2/3)
	a.restart()
	assert.False(t, a.Status().Damaged)
	assert.Equal(t, 3000+calls, a.Status().Retained)
}

func TestASweepWaitsForASpool(t *testing.T) {
	a := newTestReplica(t, "a", func(c *replica.Config) { c.MessageBytes = 40 }, "silent")
	for _, element := range numbered("e", 100) {
		a.add(element)
		a.do(a.Checkpoint())
	}
	require.NoError(t, a.Maintain()) // the shard was busy in this cycle, so the sweep is left to the next
	require.NoError(t, a.Maintain())
	require.NoError(t, a.BeginSnapshot("silent"))
	require.True(t, a.Spooling())
	for a.Spooling() {
		a.work()
		steps, underWay := a.Sweeps()
		require.True(t, underWay)
		require.Zero(t, steps)
	}
	a.do(nil)
	steps, underWay := a.Sweeps()
	assert.False(t, underWay)
	assert.Positive(t, steps)
}

// download takes in the chunks of the snapshot that a source has begun to send, and does no work.
func (r *testReplica) download(source *testReplica) {
	for len(source.outbox) > 0 {
		_, err := r.Deliver(source.name, source.outbox[0])
		require.NoError(r.t, err)
		source.outbox = nil
		for _, envelope := range r.TakeEffects().Messages {
			r.outbox = append(r.outbox, envelope.Message)
		}
		r.sendTo(source)
	}
}

// fetchByParts brings a source's snapshot to r, and returns the most rows that the source read in one call.
func (r *testReplica) fetchByParts(source *testReplica) (mostRows int) {
	for !r.Owes() {
		r.pull(source)
	}
	require.True(r.t, r.fetch())
	source.restart() // so that it has read nothing yet
	before := source.store.rows
	_, err := source.Deliver(r.name, r.outbox[len(r.outbox)-1])
	require.NoError(r.t, err)
	r.outbox, mostRows = nil, source.store.rows-before
	for more := true; more; {
		var rows int
		rows, more = source.work()
		mostRows = max(mostRows, rows)
	}
	source.do(nil)
	r.download(source)
	return mostRows
}

func TestSnapshotIsServedAndInstalledByPartsWhileWritesGoOn(t *testing.T) {
	const elements, rowsPerCall = 10_000, 1000
	a, b := lateJoiner(t, nil)
	a.do(a.Leave("b"))
	for part := range slices.Chunk(numbered("old", elements), 1000) {
		_, err := a.Write(new(cell.EditSet(testCell, part, nil)))
		a.do(err)
	}
	a.do(a.Checkpoint())
	a.do(a.Maintain())
	a.do(a.Join("b"))
	require.Less(t, b.fetchByParts(a), rowsPerCall)

	written := 0
	for ; b.Status().Counters.Installs == 0; written++ {
		require.True(t, b.editNow([]string{fmt.Sprint("new", written)}, nil), "a write waits for the staging")
	}
	assert.Greater(t, written, elements/rowsPerCall)
	b.do(nil)
	assert.Len(t, b.read(), 3+elements+written)
}

const manyOrigins = 600

// lateJoinerOfManyOrigins is lateJoiner with a source that has written in many starts.
func lateJoinerOfManyOrigins(t *testing.T) (source, joiner *testReplica) {
	source, joiner = lateJoiner(t, func(c *replica.Config) {
		c.Archive.Part, c.Archive.Leaf, c.MessageBytes = 40, 4, 1<<10
	})
	source.do(source.Leave("b"))
	for _, name := range numbered("start", manyOrigins) {
		source.restart()
		source.add(name)
		source.do(source.Checkpoint())
		source.do(source.Maintain())
	}
	source.do(source.Join("b"))
	return source, joiner
}

func TestOriginsOfASnapshotAreListedAndArchivedByParts(t *testing.T) {
	a, b := lateJoinerOfManyOrigins(t)
	require.Less(t, b.fetchByParts(a), manyOrigins/3)
	for b.Status().Counters.Installs == 0 {
		b.storeIfUrgent()
		before := b.Status().Archived
		b.work()
		require.Less(t, b.Status().Archived-before, manyOrigins/3)
	}

	require.False(t, b.Open())
	require.NoError(t, b.Checkpoint())
	changes, rows := b.TakeEffects().Checkpoint, 0
	for space := range kv.Space(kv.Spaces) {
		changes.Each(space, func(string, []byte) bool { rows++; return true })
		assert.False(t, changes.Cleared(space))
	}
	assert.Less(t, rows, 10, "of the checkpoint that the closed replica waits for")
	b.store.Apply(changes)
	b.do(b.CheckpointDone())
	b.restart()
	assert.Equal(t, a.read(), b.read())
	assert.Equal(t, a.Durable().Vector(), b.Durable().Vector())
}

func TestAnInstallThatIsNotedByItsHeadsIsMissedUntilAllOfItIsBack(t *testing.T) {
	a, b := lateJoinerOfManyOrigins(t)
	b.fetchByParts(a)
	b.do(nil)
	adoption, later := b.Adoption(0)
	require.True(t, later)
	require.Len(t, adoption.Frontier, 1)

	var err error
	b.store.Memory = kv.Memory{} // as it was before the install
	b.Replica, err = replica.Boot(b.config, b.env, replica.RecoveredState{
		Start: replica.Recover, Members: []string{"a"}, Tables: []string{"t"}, Store: &b.store, Adoption: adoption,
	})
	b.do(err)
	require.False(t, b.Serves())
	b.fetchByParts(a)
	b.do(nil)
	require.True(t, b.Serves())
	assert.Equal(t, a.read(), b.read())
}

// The two have truncated apart, and hold the same names. An edit at b undoes only b's adds, whether the
// merge has passed its element, or is yet to reach it.
func TestMergeFollowsTheWritesThatFoldWhileItIsStaged(t *testing.T) {
	for seed := range uint64(20) {
		random := rand.New(rand.NewPCG(seed, 0))
		tune := func(c *replica.Config) { c.Standalone, c.MessageBytes = true, 100 }
		a, b := newTestReplica(t, "a", tune), newTestReplica(t, "b", tune)
		names := numbered("e", 40)
		atA, atB := names[:20], map[string]bool{}
		a.add(atA...)
		for _, name := range names[10:30] {
			b.add(name)
			atB[name] = true
		}
		for r, other := range map[*testReplica]string{a: "b", b: "a"} {
			r.do(r.Checkpoint())
			r.do(r.Maintain())
			r.do(r.Join(other))
		}
		for !b.Owes() {
			b.pull(a)
		}
		require.True(t, b.fetch())
		b.sendTo(a)
		b.download(a)
		for b.Status().Counters.Installs == 0 {
			add, remove := names[random.IntN(len(names))], names[random.IntN(len(names))]
			require.True(t, b.editNow([]string{add}, []string{remove}) || b.Status().Counters.Installs > 0)
			delete(atB, remove)
			atB[add] = true
		}
		b.do(nil)
		require.Positive(t, b.Status().Counters.Refusals[replica.RefusalBehind], "it was no merge")
		want := slices.Sorted(slices.Values(slices.AppendSeq(slices.Clone(atA), maps.Keys(atB))))
		require.Equal(t, slices.Compact(want), b.read(), "seed %d", seed)
	}
}
