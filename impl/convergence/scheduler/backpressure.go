package scheduler

import (
	"cmp"
	"slices"
)

// congested reports whether a shard must take no new operations until storage has caught up.
func (sc *Scheduler) congested(s *shard) bool {
	logIsFull := sc.refusesHistory || sc.storage.backlog > sc.config.LogBacklog
	return s.Congested() || (s.memory == nil && logIsFull)
}

// RefuseHistory stops or resumes the durable shards' intake of operations, from
// clients and members alike. A host whose disk is full keeps its last room
// for the steps that free some.
func (sc *Scheduler) RefuseHistory(refuse bool) { sc.refusesHistory = refuse }

// announce stands in for the rounds that are due with a member while history is
// refused. Compaction at both ends still needs the evidence that rounds carry (rule W3).
func (sc *Scheduler) announce(name string) (err error) {
	if !sc.refusesHistory {
		return nil
	}
	l := sc.link(name)
	l.due = slices.DeleteFunc(l.due, func(s *shard) bool {
		if s.memory == nil {
			err = cmp.Or(err, sc.collect(s, s.Announce(name)))
		}
		return s.memory == nil
	})
	return err
}
