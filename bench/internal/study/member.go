package study

import (
	"cmp"
	"errors"
	"time"

	"github.com/tidemark-project/tidemark/bench/internal/workload"
	"github.com/tidemark-project/tidemark/impl/convergence/frontier"
	"github.com/tidemark-project/tidemark/impl/convergence/replica"
	"github.com/tidemark-project/tidemark/impl/convergence/wire"
	"github.com/tidemark-project/tidemark/impl/mst"
	"github.com/tidemark-project/tidemark/impl/platform/kv"
	"github.com/tidemark-project/tidemark/impl/platform/machine"
)

const sourceName, laggardName = "source", "laggard"

// setup is a replica's configuration, and the checkpoint that it boots from.
type setup struct {
	name, peer string
	tree       mst.Options
	guided     bool

	pages   mst.Pages
	root    mst.Hash
	applied frontier.Vector
}

// Get implements kv.Reader.
func (s setup) Get(space kv.Space, key string) ([]byte, error) {
	switch {
	case space == replica.ImageSpace && key == replica.ImageKey:
		return replica.ImageOf(s.root, s.applied), nil
	case space == replica.PageSpace:
		return s.pages.Page(mst.Hash([]byte(key)))
	}
	return nil, nil
}

// Scan implements kv.Reader. There are no cells, and only a sweep would scan the pages.
func (setup) Scan(kv.Space, string, func(string, []byte) bool) error { return nil }

// member is a real replica with default settings, a disk that never waits and a clock that stands still.
type member struct {
	*replica.Replica
	name   string
	disk   *kv.Overlay
	link   wire.Link
	outbox [][]byte
}

func boot(s setup) (_ *member, err error) {
	config := replica.DefaultConfig()
	config.Tree, config.GuidedPull = s.tree, s.guided
	m := &member{name: s.name, disk: kv.NewOverlay(s)}
	env := replica.Env{Name: s.name, Now: &machine.Clock{Wall: time.UnixMilli(int64(workload.Millis(0)))}}
	found := replica.RecoveredState{Start: replica.Recover, Members: []string{s.peer}, Store: m.disk}
	found.Tables = []string{workload.Table}
	m.Replica, err = replica.Boot(config, env, found)
	if err != nil {
		return nil, err
	}
	return m, m.finish(nil)
}

// finish does all the work and storage that a call leads to. err is that call's result.
func (m *member) finish(err error) error {
	for more := true; more && err == nil; {
		more, err = m.Work()
		if _, urgent := m.NeedsCheckpoint(); urgent {
			err = cmp.Or(err, m.Checkpoint())
		}
		effects := m.TakeEffects()
		for _, envelope := range effects.Messages {
			m.outbox = append(m.outbox, m.link.Encode(wire.ShardID{}, envelope.Message))
		}
		if effects.Checkpoint != nil {
			for space := range kv.Space(kv.Spaces) {
				effects.Checkpoint.Each(space, func(key string, row []byte) bool { m.disk.Put(space, key, row); return true })
			}
			more = true
			err = cmp.Or(err, m.CheckpointDone())
		}
		if len(effects.Batches) > 0 {
			err = cmp.Or(err, m.Persisted(len(effects.Batches)))
		}
	}
	return err
}

// receive delivers what another member has sent, and reports whether another round is due at once.
func (m *member) receive(from *member, counts *Counts) (due bool, err error) {
	messages := from.outbox
	from.outbox = nil
	for _, data := range messages {
		counts.Bytes += len(data)
		_, message, err := m.link.Decode(data)
		if err != nil {
			return false, err
		}
		again, err := m.Deliver(from.name, message)
		if err := m.finish(err); err != nil {
			return false, err
		}
		due = due || again
	}
	return due, nil
}

// catchUp runs one round over a new connection, and those that the replica asks
// to follow it at once. That must leave it with the source's root.
func (m *member) catchUp(source *member) (counts Counts, err error) {
	source.link = wire.Link{}
	for due := true; due && err == nil; {
		due = false
		err = m.finish(m.Sync(source.name))
		for err == nil && len(m.outbox) > 0 {
			counts.RoundTrips++
			_, err = source.receive(m, &counts)
			if err == nil {
				due, err = m.receive(source, &counts)
			}
		}
	}
	counts.Pages = int(m.Status().Counters.PagesPulled)
	if err == nil && m.Root() != source.Root() {
		err = errors.New("the laggard did not end with the source's root")
	}
	return counts, err
}
