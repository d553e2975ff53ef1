package scheduler

import (
	"cmp"
	"fmt"
	"slices"
)

// Work gives the shards that have something to do one slice of time each, and
// reports whether any may have more. Those in the middle of a long job take
// turns, one to a call, so that a write never waits for a slice of them all.
func (sc *Scheduler) Work() (more bool, err error) {
	urgent, turnTaken := false, false
	waiting := sc.working
	sc.working, sc.spare = sc.spare[:0], waiting
	var continuing []*shard
	for _, s := range waiting {
		if s.busy && turnTaken && len(s.unacked) == 0 {
			sc.working = append(sc.working, s)
			continue
		}
		turnTaken, s.working = turnTaken || s.busy, false
		again, err := s.Work()
		if err = sc.forwardEffects(s, err); err != nil {
			return false, err
		}
		acked := 0
		for ; acked < len(s.unacked) && s.Applied(s.unacked[acked]); acked++ {
			sc.effects.Acknowledged = append(sc.effects.Acknowledged, Receipt{s.id, s.unacked[acked]})
		}
		s.unacked = slices.Delete(s.unacked, 0, acked)
		if s.busy = again; again {
			continuing = append(continuing, s)
		}
		if _, now := s.NeedsCheckpoint(); now && s.memory != nil {
			err = sc.checkpointInMemory(s)
		} else if now {
			urgent = true
		}
		if err != nil {
			return false, err
		}
	}
	for _, s := range continuing {
		sc.wake(s)
	}
	if urgent || sc.storage.due {
		err = sc.checkpoint()
	}
	for _, name := range sc.roster.peers() {
		err = cmp.Or(err, sc.announce(name), sc.startRounds(name))
	}
	return len(sc.working) > 0, err
}

func (sc *Scheduler) wake(s *shard) {
	if !s.working {
		s.working, sc.working = true, append(sc.working, s)
	}
}

// collect follows every call of a shard: it takes its effects, and has Work look at it.
func (sc *Scheduler) collect(s *shard, err error) error {
	sc.wake(s)
	return sc.forwardEffects(s, err)
}

func (sc *Scheduler) forwardEffects(s *shard, err error) error {
	if err != nil {
		return fmt.Errorf("shard %s: %w", s.id, err)
	}
	effects := s.TakeEffects()
	for _, envelope := range effects.Messages {
		sc.send(envelope.To, s.id, envelope.Message)
	}
	if s.memory != nil && len(effects.Batches) > 0 {
		return sc.collect(s, s.Persisted(len(effects.Batches)))
	}
	for _, batch := range effects.Batches {
		sc.logBatch(s, batch)
	}
	return nil
}
