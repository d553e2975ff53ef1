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

// RefuseHistory makes the durable shards refuse new operations, from clients and members alike, or
// accept them again. A host whose disk is full uses it to keep its last room for the steps that free
// space.
func (sc *Scheduler) RefuseHistory(refuse bool) { sc.refusesHistory = refuse }

// RefusesHistory returns what RefuseHistory last set.
func (sc *Scheduler) RefusesHistory() bool { return sc.refusesHistory }

// announce sends a member this node's durable frontiers, in place of the rounds that are due while
// new operations are refused. Compaction at both ends still needs that evidence (rule W3).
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
