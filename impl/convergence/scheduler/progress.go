package scheduler

import (
	"slices"
	"time"

	"github.com/tidemark-project/tidemark/impl/convergence/wire"
)

// A Query asks another node what it has applied. Its witness record cannot tell: that is a
// checkpoint behind, may date from an earlier run, and is not kept by a node that has left.

// queryInterval is how often a Query is repeated, whatever the sync interval.
const queryInterval = 250 * time.Millisecond

func (sc *Scheduler) tickQueries() {
	if now := sc.env.Now.Elapsed; now >= sc.queryAt {
		sc.queryAt = now + queryInterval
		for _, name := range sc.contacts() {
			sc.query(name)
		}
	}
}

// query asks a node about each shard that is catching up (rule M6), or that
// holds writes which would be lost with this node (rules M4 and M8).
func (sc *Scheduler) query(name string) {
	if !sc.connected(name) {
		return
	}
	member := slices.Contains(sc.roster.peers(), name)
	for _, s := range sc.shards {
		catchingUp := member && s.catchUp != nil && !s.catchUp.complete
		parting := sc.roster.removed() || (sc.handingOver && s.memory != nil)
		if catchingUp || (parting && s.undelivered() > 0) {
			sc.send(name, s.id, wire.Query{Run: sc.roster.run})
		}
	}
}

// answerQuery tells the sender what a shard has applied. A closed shard does not answer, since its
// frontier is about to rise.
func (sc *Scheduler) answerQuery(from string, s *shard, m wire.Query) {
	if s.Open() && !sc.roster.removed() {
		sc.send(from, s.id, wire.Progress{Run: m.Run, Applied: s.Frontier().Clone(), HasData: sc.hasData(s)})
	}
}

func (sc *Scheduler) receiveProgress(from string, s *shard, m wire.Progress) {
	if m.Run != sc.roster.run {
		return // it answers an earlier run of this node
	}
	if sc.roster.removed() || sc.handingOver {
		s.elsewhere = s.elsewhere.Highest(m.Applied)
	}
	if s.catchUp != nil && !s.catchUp.complete {
		s.catchUp.noteGoal(from, m)
	}
}
