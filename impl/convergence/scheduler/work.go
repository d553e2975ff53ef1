package scheduler

import (
	"cmp"
	"fmt"
	"slices"
)

// Work gives the shards that have something to do one slice of time each, and
// reports whether any may have more. Those in the middle of a long job take
// turns, one to a call, so that a write never waits for a slice of them all.
func (n *Node) Work() (more bool, err error) {
	urgent, turnTaken := false, false
	waiting := n.working
	n.working, n.spare = n.spare[:0], waiting
	var continuing []*shard
	for _, s := range waiting {
		if s.busy && turnTaken && len(s.unacked) == 0 {
			n.working = append(n.working, s)
			continue
		}
		turnTaken, s.working = turnTaken || s.busy, false
		again, err := s.Work()
		if err = n.drain(s, err); err != nil {
			return false, err
		}
		acked := 0
		for ; acked < len(s.unacked) && s.Applied(s.unacked[acked]); acked++ {
			n.effects.Acknowledged = append(n.effects.Acknowledged, Receipt{s.id, s.unacked[acked]})
		}
		s.unacked = slices.Delete(s.unacked, 0, acked)
		if s.busy = again; again {
			continuing = append(continuing, s)
		}
		if _, now := s.NeedsCheckpoint(); now && s.memory != nil {
			err = n.checkpointInMemory(s)
		} else if now {
			urgent = true
		}
		if err != nil {
			return false, err
		}
	}
	for _, s := range continuing {
		n.wake(s)
	}
	if urgent || n.storage.due {
		err = n.checkpoint()
	}
	for _, name := range n.roster.peers() {
		err = cmp.Or(err, n.announce(name), n.startRounds(name))
	}
	return len(n.working) > 0, err
}

func (n *Node) wake(s *shard) {
	if !s.working {
		s.working, n.working = true, append(n.working, s)
	}
}

// collect follows every call of a shard: it takes its effects, and has Work look at it.
func (n *Node) collect(s *shard, err error) error {
	n.wake(s)
	return n.drain(s, err)
}

func (n *Node) drain(s *shard, err error) error {
	if err != nil {
		return fmt.Errorf("shard %s: %w", s.id, err)
	}
	effects := s.TakeEffects()
	for _, envelope := range effects.Messages {
		n.send(envelope.To, s.id, envelope.Message)
	}
	if s.memory != nil && len(effects.Batches) > 0 {
		return n.collect(s, s.Persisted(len(effects.Batches)))
	}
	for _, batch := range effects.Batches {
		n.logBatch(s, batch)
	}
	return nil
}
