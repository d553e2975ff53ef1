package scheduler

import (
	"fmt"
	"slices"
)

// noteWitnesses keeps what the members have confirmed, before a removal drops their records.
func (s *shard) noteWitnesses() {
	for _, p := range s.Status().Peers {
		s.elsewhere = s.elsewhere.Highest(p.Witness)
	}
}

// undelivered counts the operations that are applied here, and at no other node that it knows of.
func (s *shard) undelivered() uint64 { return s.Frontier().CountBeyond(s.elsewhere) }

// undelivered counts the operations that would be lost with this node once it has left, and those of
// them that are only in memory.
func (sc *Scheduler) undelivered() (total, inMemory uint64) {
	if !sc.roster.removed() {
		return 0, 0
	}
	for _, s := range sc.shards {
		total += s.undelivered()
		if s.memory != nil {
			inMemory += s.undelivered()
		}
	}
	return total, inMemory
}

func (sc *Scheduler) adviceAfterLeaving() string {
	advice := "this node has left the cluster, and refuses writes until it is restarted"
	total, inMemory := sc.undelivered()
	if total > inMemory {
		advice += fmt.Sprintf("; it holds %s that no member is known to have: "+
			"restart it on its directory to deliver them", acknowledgedWrites(total-inMemory))
	}
	if inMemory > 0 {
		advice += fmt.Sprintf("; it holds %s only in memory, which a restart loses: "+
			"first read them here and write them again at a member", acknowledgedWrites(inMemory))
	}
	return advice
}

func acknowledgedWrites(count uint64) string {
	if count == 1 {
		return "1 acknowledged write"
	}
	return fmt.Sprint(count, " acknowledged writes")
}

// HandOver begins the wait of a node that is about to stop: what it holds only in
// memory should first reach a member (rule M8). HandedOver says when it has.
func (sc *Scheduler) HandOver() {
	sc.handingOver = true
	sc.queryAt = 0 // ask at once
	sc.tickQueries()
}

// HandedOver reports whether stopping now loses nothing that a member could still take.
func (sc *Scheduler) HandedOver() bool {
	lacking := slices.ContainsFunc(sc.shards, func(s *shard) bool { return s.memory != nil && s.undelivered() > 0 })
	return !lacking || !slices.ContainsFunc(sc.roster.peers(), sc.connected)
}
