package scheduler

import (
	"cmp"
	"slices"

	"github.com/tidemark-project/tidemark/impl/convergence/wire"
)

// Tick fires the timers that are due. The driver calls it several times in
// each of the configured intervals.
func (n *Node) Tick() error {
	now := n.env.Now.Elapsed
	fetching := 0
	for _, s := range n.shards {
		if err := n.collect(s, s.Tick()); err != nil {
			return err
		}
		if s.Bootstrapping() {
			fetching++
		}
	}
	n.StoreReadiness()
	n.tickQueries()
	if now >= n.syncAt {
		n.syncAt = now + n.config.SyncInterval
		n.syncWithNext()
	}
	if now >= n.compactAt {
		n.compactAt = now + n.config.CompactionInterval
		if err := n.Compact(); err != nil {
			return err
		}
	}
	return n.startBootstraps(n.config.MaxConcurrency - fetching)
}

// syncWithNext takes the members in rotation.
func (n *Node) syncWithNext() {
	peers := n.roster.peers()
	count := min(n.config.Fanout, len(peers))
	for i := range count {
		name := peers[(n.turn+i)%len(peers)]
		n.send(name, wire.ShardID{}, n.roster.message())
		n.sendClock(name)
		n.Sync(name)
	}
	n.turn += count
	n.sendRosterToFormer()
}

// Sync schedules a round with a member for every shard in use. Work starts them.
func (n *Node) Sync(name string) {
	for _, registry := range []bool{false, true} {
		if n.inUse(registry) {
			for _, s := range n.shardsOf(registry) {
				n.link(name).schedule(s)
			}
		}
	}
}

func (l *link) schedule(s *shard) {
	if !slices.Contains(l.due, s) {
		l.due = append(l.due, s)
	}
}

// startRounds fills the free slots of one member.
func (n *Node) startRounds(name string) (err error) {
	l := n.link(name)
	if len(l.due) == 0 {
		return nil
	}
	l.syncing = slices.DeleteFunc(l.syncing, func(s *shard) bool { return !s.Syncing(name) })
	l.due = slices.DeleteFunc(l.due, func(s *shard) bool {
		// A shard that is behind with folding would ask for what it already has.
		if len(l.syncing) >= n.config.MaxConcurrency || s.Syncing(name) || !s.Open() || s.Backlogged() || n.congested(s) {
			return false
		}
		l.syncing = append(l.syncing, s)
		err = cmp.Or(err, n.collect(s, s.Sync(name)))
		return true
	})
	return err
}

// startBootstraps has slots of its own, so that ordinary rounds cannot starve
// it. It begins at a random shard, so that no shard can starve another.
func (n *Node) startBootstraps(slots int) error {
	if !slices.ContainsFunc(n.shards, func(s *shard) bool { return s.Owes() }) {
		return nil
	}
	first := int(n.env.Random() % uint64(len(n.shards)))
	for i := range n.shards {
		s := n.shards[(first+i)%len(n.shards)]
		hasSlot := s.Bootstrapping()
		if !hasSlot && slots <= 0 {
			continue
		}
		started, err := s.Bootstrap()
		if err := n.collect(s, err); err != nil {
			return err
		}
		if started && !hasSlot {
			slots--
		}
	}
	return nil
}

// Compact runs one cycle of compaction on every shard, and then a checkpoint.
func (n *Node) Compact() error {
	for _, s := range n.shards {
		if err := n.collect(s, s.Maintain()); err != nil {
			return err
		}
	}
	return n.Checkpoint()
}
