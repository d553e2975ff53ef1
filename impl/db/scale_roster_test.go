package db_test

import (
	"fmt"
	"io"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tidemark-project/tidemark/impl/db"
)

// written is the bytes that a member has put in its log, in its state file and on the wire.
type written struct{ logged, stored, sent uint64 }

// writtenDuring includes a checkpoint of what the job has done.
func writtenDuring(t *testing.T, d *db.DB, job func()) written {
	before := d.Status().Traffic
	job()
	require.NoError(t, d.WriteBackup(t.Context(), io.Discard))
	after := d.Status().Traffic
	return written{after.LogBytes - before.LogBytes, after.CheckpointBytes - before.CheckpointBytes, after.SentBytes - before.SentBytes}
}

// atRest returns the bytes that a member sends for each sync with its one peer. It takes the least of
// several spans, since an earlier job's last messages may fall in the first.
func atRest(t *testing.T, d *db.DB) uint64 {
	await := func(goal uint64) (rounds uint64, traffic db.Traffic) {
		eventually(t, func() bool {
			status := d.Status()
			rounds, traffic = status.Shards[0].Counters.CompleteRounds, status.Traffic
			return rounds >= goal
		})
		return rounds, traffic
	}
	var spans []uint64
	from, before := await(0)
	for range 3 {
		to, after := await(from + 20)
		spans = append(spans, (after.SentBytes-before.SentBytes)/(to-from))
		from, before = to, after
	}
	return percentile(spans, 0)
}

// eager is scaled with syncs as frequent as in a short run, so that counting them takes less long.
func eager(name string, others ...*db.DB) db.Options {
	options := member(name, others...)
	if *full {
		config := db.DefaultConfig()
		config.SyncInterval = 50 * time.Millisecond
		options.Config = &config
	}
	return options
}

func TestScaleTables(t *testing.T) {
	tables, dir := sized(400, 4000), t.TempDir()
	a := open(t, dir, eager("a"))
	b := open(t, t.TempDir(), eager("b", a))
	groups(t, b)
	require.NoError(t, a.WaitReplicated(patiently(t), add(t, a, "k", "x")))
	restingWithOne := atRest(t, a)

	var quarters [4]written
	var allocated [4]uint64
	for q := range quarters {
		quarters[q] = writtenDuring(t, a, func() {
			before := readMetric("/gc/heap/allocs:bytes").Uint64()
			for i := range tables / 4 {
				name := fmt.Sprintf("table-%d-%04d", q, i)
				must(a.Set(name))
				must(b.Set(name))
			}
			allocated[q] = readMetric("/gc/heap/allocs:bytes").Uint64() - before
		})
	}
	resting := atRest(t, a)
	t.Logf("opening %d tables, by quarters: bytes %+v, and allocated %v", tables, quarters, allocated)
	t.Logf("at rest a sync sends %d bytes, and with one table %d", resting, restingWithOne)
	const bytesPerTable, bytesPerCheckpoint = 200, 8 << 10
	for _, quarter := range quarters {
		assert.Less(t, quarter.logged, uint64(tables/4*bytesPerTable))
		assert.Less(t, quarter.sent, uint64(tables/4*2*bytesPerTable)+100*resting)
	}
	assert.Less(t, percentile(allocated[2:], 0), 2*allocated[0]) // a map that doubles may fall in one of the two
	assert.Less(t, resting, restingWithOne*5/4)
	oneWrite := writtenDuring(t, a, func() { add(t, a, "k", "y") })
	assert.Less(t, oneWrite.stored, uint64(bytesPerCheckpoint), "a checkpoint stores the tables again")

	require.NoError(t, a.Close())
	a = open(t, dir, eager("a"))
	assert.Len(t, a.Tables(), 1+tables)
	assert.Less(t, a.Status().Traffic.LogBytes, uint64(1000), "a start logs the tables again")
}

// Each visitor joins, and then leaves by itself or is made to.
func TestScaleMembers(t *testing.T) {
	visitors, dir := sized(60, 400), t.TempDir()
	a := open(t, dir, eager("a"))
	b := open(t, t.TempDir(), eager("b", a))
	require.NoError(t, a.WaitReplicated(patiently(t), add(t, a, "k", "x")))
	restingAtFirst := atRest(t, a)

	var logged, stored []uint64
	for i := range visitors {
		cost := writtenDuring(t, a, func() {
			name := fmt.Sprintf("visitor-%03d", i)
			visitor := must(db.OpenInMemory(eager(name, a)))
			awaitMembers(t, a, "b", name)
			must([]*db.DB{a, visitor}[i%2].Leave(t.Context(), name))
			awaitMembers(t, a, "b")
			awaitMembers(t, b, "a")
			require.NoError(t, visitor.Close())
		})
		logged, stored = append(logged, cost.logged), append(stored, cost.stored)
	}
	resting := atRest(t, a)
	const span = 10
	first, last := percentile(logged[:span], 50), percentile(logged[visitors-span:], 50)
	t.Logf("a join and a leave log %d bytes at first, and %d after %d; their checkpoints then store %d",
		first, last, visitors, percentile(stored[visitors-span:], 50))
	t.Logf("at rest a sync sends %d bytes, and at first %d; %d nodes are dialled", resting, restingAtFirst, db.Dialled(a))
	assert.LessOrEqual(t, last, first*3/2)
	assert.Less(t, percentile(stored[visitors-span:], 50), uint64(8<<10))
	assert.Less(t, resting, restingAtFirst*5/4)
	assert.LessOrEqual(t, db.Dialled(a), 10)

	// Nothing is forgotten: not by a start, and not by a newcomer that is given the first visitor's name.
	require.NoError(t, a.Close())
	a = open(t, dir, eager("a"))
	options := eager("c", a)
	options.Members["visitor-000"] = ""
	awaitMembers(t, openInMemory(t, options), "a", "b")
}
