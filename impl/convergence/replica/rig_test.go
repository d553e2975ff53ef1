package replica_test

import (
	"math/rand/v2"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/tidemark-project/tidemark/impl/convergence/cell"
	"github.com/tidemark-project/tidemark/impl/convergence/replica"
	"github.com/tidemark-project/tidemark/impl/convergence/wire"
	"github.com/tidemark-project/tidemark/impl/platform/machine"
)

var testCell = cell.ID{Table: "t", Key: "k"}

// testReplica is a replica with a real node's timers, a disk that never waits, and a
// network that is the test itself.
type testReplica struct {
	*replica.Replica
	t      *testing.T
	name   string
	now    machine.Clock
	store  countingStore
	spools replica.MemorySpools
	outbox []wire.Message
	config replica.Config
	env    replica.Env
}

func newTestReplica(t *testing.T, name string, tune func(*replica.Config), members ...string) *testReplica {
	r := &testReplica{t: t, name: name, spools: replica.MemorySpools{}, now: machine.Clock{Wall: time.Unix(1e9, 0)}}
	config := replica.DefaultConfig()
	config.LivePush = false
	if tune != nil {
		tune(&config)
	}
	env := replica.Env{Name: name, Now: &r.now, Spools: r.spools, Random: rand.New(rand.NewPCG(uint64(name[0]), 0)).Uint64}
	var err error
	r.Replica, err = replica.Boot(config, env, replica.RecoveredState{Start: replica.Wipe, Members: members, Tables: []string{"t"}, Store: &r.store})
	r.config, r.env = config, env
	r.do(err)
	return r
}

// restart stops the replica cleanly, and boots it from its store.
func (r *testReplica) restart() {
	r.do(r.Checkpoint())
	var err error
	r.Replica, err = replica.Boot(r.config, r.env, replica.RecoveredState{Start: replica.Recover, Members: r.Members(), Tables: []string{"t"}, Store: &r.store})
	r.do(err)
}

// do checks a call's result, and then lets the replica and its disk finish.
func (r *testReplica) do(err error) {
	for more := true; more; {
		require.NoError(r.t, err)
		more, err = r.Work()
		require.NoError(r.t, err)
		if _, urgent := r.NeedsCheckpoint(); urgent {
			_ = r.Checkpoint() // it waits while a snapshot is being spooled
		}
		effects := r.TakeEffects()
		for _, envelope := range effects.Messages {
			r.outbox = append(r.outbox, envelope.Message)
		}
		if effects.Checkpoint != nil {
			r.store.Apply(effects.Checkpoint)
			require.NoError(r.t, r.CheckpointDone())
			more = true
		}
		if len(effects.Batches) > 0 {
			more = true
			err = r.Persisted(len(effects.Batches))
		}
	}
}

func (r *testReplica) add(elements ...string) {
	for _, element := range elements {
		_, err := r.Write(new(cell.EditSet(testCell, []string{element}, nil)))
		r.do(err)
	}
}

func (r *testReplica) read() []string {
	elements, err := r.Cells().Cell(testCell)
	require.NoError(r.t, err)
	return cell.SetValue(elements)
}

func (r *testReplica) wait(span time.Duration) {
	r.now.Elapsed += span
	r.do(r.Tick())
}

// sendTo delivers what r has sent, and reports whether there was anything.
func (r *testReplica) sendTo(to *testReplica) bool {
	messages := r.outbox
	r.outbox = nil
	for _, message := range messages {
		_, err := to.Deliver(r.name, message)
		to.do(err)
	}
	return len(messages) > 0
}

func (r *testReplica) talkTo(other *testReplica) {
	for r.sendTo(other) {
		other.sendTo(r)
	}
}

func (r *testReplica) pull(from *testReplica) {
	r.do(r.Sync(from.name))
	r.talkTo(from)
}

func (r *testReplica) fetch() bool {
	asked, err := r.Bootstrap()
	r.do(err)
	return asked
}

// lateJoiner returns a source that has truncated its history alone, and a new member.
func lateJoiner(t *testing.T, tune func(*replica.Config)) (source, joiner *testReplica) {
	source = newTestReplica(t, "a", func(c *replica.Config) {
		c.Standalone = true
		if tune != nil {
			tune(c)
		}
	})
	source.add("x", "y", "z")
	source.do(source.Checkpoint())
	source.do(source.Maintain())
	require.Zero(t, source.Status().Retained)
	source.do(source.Join("b"))
	return source, newTestReplica(t, "b", tune, "a")
}
