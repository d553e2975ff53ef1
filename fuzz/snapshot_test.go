package fuzz_test

import (
	"errors"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"github.com/zeebo/xxh3"

	"github.com/tidemark-project/tidemark/impl/convergence/cell"
	"github.com/tidemark-project/tidemark/impl/convergence/frontier"
	"github.com/tidemark-project/tidemark/impl/convergence/replica"
	"github.com/tidemark-project/tidemark/impl/convergence/wire"
	"github.com/tidemark-project/tidemark/impl/platform/kv"
	"github.com/tidemark-project/tidemark/impl/platform/machine"
	"github.com/tidemark-project/tidemark/internal/bounded"
)

// loneReplica is a replica whose one peer is played by the test.
type loneReplica struct {
	*replica.Replica
	t      testing.TB
	stored *kv.Memory
	sent   []wire.Message
}

const thePeer = "peer"

func bootLoneReplica(tb testing.TB, origin uint64, stored *kv.Memory) *loneReplica {
	env := replica.Env{
		Now: &machine.Clock{Wall: time.Unix(1e9, 0)}, Spools: replica.MemorySpools{},
		Random: func() uint64 { return origin },
	}
	config := replica.DefaultConfig()
	config.Archive = frontier.SmallestTuning()
	booted, err := replica.Boot(config, env, replica.RecoveredState{Members: []string{thePeer}, Tables: []string{theSet.Table, theCounter.Table, theMap.Table}, Store: stored})
	require.NoError(tb, err)
	r := &loneReplica{Replica: booted, t: tb, stored: stored}
	r.finishWork()
	return r
}

// finishWork carries out all work and effects, and ends with everything stored.
func (r *loneReplica) finishWork() {
	for more := true; more; {
		var err error
		more, err = r.Work()
		require.NoError(r.t, err)
		if unsaved, _ := r.NeedsCheckpoint(); unsaved {
			if err := r.Checkpoint(); !errors.Is(err, machine.ErrNotEnabled) {
				require.NoError(r.t, err)
			}
		}
		effects := r.TakeEffects()
		for _, envelope := range effects.Messages {
			r.sent = append(r.sent, envelope.Message)
		}
		if len(effects.Batches) > 0 {
			require.NoError(r.t, r.Persisted(len(effects.Batches)))
		}
		if effects.Checkpoint != nil {
			r.stored.Apply(effects.Checkpoint)
			require.NoError(r.t, r.CheckpointDone())
		}
		more = more || len(effects.Batches) > 0 || effects.Checkpoint != nil
	}
}

func (r *loneReplica) write(change cell.Change) {
	_, err := r.Write(&change)
	require.NoError(r.t, err)
	r.finishWork()
}

func (r *loneReplica) deliver(message wire.Message) {
	_, err := r.Deliver(thePeer, message)
	require.NoError(r.t, err)
	r.finishWork()
}

func (r *loneReplica) serve() (snapshot []byte) {
	for r.deliver(wire.Fetch{}); ; {
		chunk := r.sent[len(r.sent)-1].(wire.Chunk)
		snapshot = append(snapshot, chunk.Data...)
		if len(snapshot) == int(chunk.Size) {
			return snapshot
		}
		r.deliver(wire.Continue{ID: chunk.ID, Offset: uint64(len(snapshot))})
	}
}

// install takes the replica through two rounds that end in a gap, so that it needs a snapshot, and
// then sends it one.
func (r *loneReplica) install(snapshot []byte) (installed bool) {
	for range 2 {
		require.NoError(r.t, r.Sync(thePeer))
		r.deliver(wire.Report{Frontier: frontier.Vector{dotAt(0, 1)}.Bounds(), Servable: true})
	}
	require.True(r.t, r.Owes())
	r.deliver(wire.Chunk{ID: xxh3.Hash128(snapshot).Bytes(), Size: uint64(len(snapshot)), Data: snapshot})
	return !r.Owes()
}

// FuzzSnapshot sends a replica any bytes as a snapshot, with the right checksum.
// If it refuses them it must be unchanged. If it installs them, its own write
// must still count as applied, and its own snapshot must give another replica
// the same cells.
func FuzzSnapshot(f *testing.F) {
	source := bootLoneReplica(f, 1, &kv.Memory{})
	f.Add(source.serve())
	source.write(cell.EditSet(theSet, setElements, nil))
	source.write(cell.Increment(cell.ID{Table: theCounter.Table, Key: "a\x00b"}, 5))
	source.write(cell.Edit(cell.Map, theMap, []cell.Effect{{Element: "f", Put: true, Value: []byte("v")}}))
	f.Add(source.serve())
	require.True(f, bootLoneReplica(f, 2, &kv.Memory{}).install(source.serve()))

	f.Fuzz(func(t *testing.T, snapshot []byte) {
		r := bootLoneReplica(t, 2, &kv.Memory{})
		r.write(cell.EditSet(theSet, []string{"own"}, nil))
		cells, applied := allElements(t, r.Cells()), r.Frontier().Vector()
		var installed bool
		bounded.Memory(t, len(snapshot), func() { installed = r.install(snapshot) })
		if !installed {
			require.Equal(t, cells, allElements(t, r.Cells()))
			require.Equal(t, applied, r.Frontier().Vector())
			return
		}
		require.True(t, r.Open())
		require.True(t, r.Frontier().Vector().CoversAll(applied))

		restarted, next := bootLoneReplica(t, 3, r.stored), bootLoneReplica(t, 4, &kv.Memory{})
		require.True(t, next.install(restarted.serve()))
		require.Equal(t, allElements(t, r.Cells()), allElements(t, next.Cells()))
		require.Equal(t, r.Frontier().Vector(), next.Frontier().Vector())
	})
}
