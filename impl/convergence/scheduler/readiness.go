package scheduler

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/tidemark-project/tidemark/impl/convergence/frontier"
	"github.com/tidemark-project/tidemark/impl/convergence/wire"
)

// A shard that starts without its data would answer a read with nothing, and a
// remove there would observe nothing to remove. So it first asks each member
// what it has applied, and catches up with the answers. These are the rules M6 to M8.
// They only withhold reads and writes, so the protocol's safety does not rest on them.

// ErrNotReady says that it is not yet safe to send a node traffic, or to restart the next one.
var ErrNotReady = errors.New("this node is not ready")

// emptyStartAlarmDuration is how long the alarm about an empty start lasts.
const emptyStartAlarmDuration = time.Minute

// catchUp is the state of a shard that started without its data.
type catchUp struct {
	// since is when the wait began. It is nil until the first Tick, so that a slow boot does not count as waiting.
	since *time.Duration
	// goals has, for each member that has answered, what it had applied when it answered.
	goals map[string]goal

	// caughtUp says that the shard has everything that one member with data had or, if there is no such
	// member, everything that any member had. It is never unset. reached is the heads of that moment.
	caughtUp bool
	reached  frontier.Vector
	// complete says that no other member can add anything either. It is never taken back.
	complete bool
	// foundNothing says that the shard caught up empty, and only with members that had started empty too.
	foundNothing bool
}

// goal is what one member has told a shard that is catching up.
type goal struct {
	applied frontier.Bounds // the member's frontier, which the shard must cover
	hasData bool            // the member was not itself waiting for its data
}

// readiness is what a node knows of its own start.
type readiness struct {
	// storedMembers are the other members that the directory listed.
	storedMembers []string
	// unfinished is the stored flag that makes the next start catch up again.
	unfinished bool
}

// awaitCatchUp closes a shard to reads and removes until it has caught up.
func (sc *Scheduler) awaitCatchUp(s *shard) {
	if sc.config.Clustered && sc.config.CatchUpTimeout > 0 {
		s.catchUp = &catchUp{goals: map[string]goal{}}
	}
}

// waited returns how long a catch-up has lasted.
func (sc *Scheduler) waited(c *catchUp) time.Duration {
	if c.since == nil {
		return 0
	}
	return sc.env.Now.Elapsed - *c.since
}

// noteGoal keeps a member's first answer, since a goal that moved with its writes
// might never be reached. A member that has lost data since lowers its goal, and
// one that has caught up since has more to offer (rule M6).
func (c *catchUp) noteGoal(from string, m wire.Progress) {
	before, answered := c.goals[from]
	gainedData := !before.hasData && m.HasData
	if answered && !gainedData {
		m.Applied = before.applied.Lowest(m.Applied)
	}
	c.goals[from] = goal{m.Applied, m.HasData}
}

// updateCatchUp compares a shard with its goals (rule M6), and reports whether a member may still help it (rule M7).
func (sc *Scheduler) updateCatchUp(s *shard) (waiting bool) {
	c := s.catchUp
	if c == nil || c.complete {
		return false
	}
	if !s.Open() {
		return true
	}
	peers := sc.roster.peers()
	beforeTimeout := sc.waited(c) < sc.config.CatchUpTimeout
	covered := 0        // members whose goal the shard covers
	fromHolder := false // one of them has the data
	for _, name := range peers {
		if g, answered := c.goals[name]; answered && s.Frontier().Includes(g.applied) {
			covered++
			fromHolder = fromHolder || g.hasData
		} else if beforeTimeout || sc.reachable(name) {
			waiting = true
		}
	}
	// If the directory listed no members, there may be some that this node learns of only when they dial it.
	listIsWhole := len(sc.readiness.storedMembers) > 0 || sc.waited(c) >= sc.config.CatchUpTimeout/2
	fromEverybody := covered > 0 && covered == len(peers) && listIsWhole
	if !c.caughtUp && (fromHolder || fromEverybody) {
		c.caughtUp = true
		c.reached = s.Heads()
		c.foundNothing = !fromHolder && len(c.reached) == 0
	}
	c.complete = c.caughtUp && !waiting
	return waiting || (!c.caughtUp && beforeTimeout)
}

// Serves reports whether a shard takes reads and removes now (rules M6, M7 and R8).
func (sc *Scheduler) Serves(id wire.ShardID) bool { return sc.serves(sc.shard(id)) }

func (sc *Scheduler) serves(s *shard) bool {
	waiting := sc.updateCatchUp(s)
	return s.Serves() && (!waiting || s.catchUp.caughtUp)
}

// hasData reports whether a member may rely on this node's copy of an open shard.
// It may not if the copy is empty only because every member that answered had started empty too.
func (sc *Scheduler) hasData(s *shard) bool {
	sc.updateCatchUp(s)
	caughtUp := s.catchUp == nil || (s.catchUp.caughtUp && !sc.startedEmpty(s))
	return caughtUp && !s.CellsLost()
}

// startedEmpty reports whether a shard has lately found that nobody had anything for it.
func (sc *Scheduler) startedEmpty(s *shard) bool {
	c := s.catchUp
	if c == nil || sc.waited(c) >= emptyStartAlarmDuration {
		return false
	}
	alone := !c.caughtUp && len(sc.roster.peers()) == 0 && sc.waited(c) >= sc.config.CatchUpTimeout
	return c.foundNothing || alone
}

// awaited lists the shards that started without data and that the node's readiness
// depends on. A registry without a table has nothing to lose.
func (sc *Scheduler) awaited() (shards []*shard) {
	for _, s := range sc.shards {
		if s.catchUp != nil && (!s.id.Registry || s.HasTables()) {
			shards = append(shards, s)
		}
	}
	return shards
}

// Ready returns nil once it is safe to send this node traffic and to restart the
// next one (rule M8). Otherwise it returns ErrRemoved, ErrCellsLost, or an ErrNotReady that says why.
func (sc *Scheduler) Ready() error {
	if err := sc.Removed(); err != nil {
		return err
	}
	if err := sc.awaitsRepair(); err != nil {
		return err
	}
	awaited, behind := sc.awaited(), 0
	for _, s := range awaited {
		if sc.updateCatchUp(s) {
			behind++
		}
	}
	if behind > 0 {
		return fmt.Errorf("%w: %d of its shards are catching up", ErrNotReady, behind)
	}
	if slices.ContainsFunc(awaited, sc.registryIsAtRisk) {
		return fmt.Errorf("%w: the members that may hold the only copies of the registry have not answered", ErrNotReady)
	}
	return nil
}

// registryIsAtRisk reports whether restarting a member that this node cannot reach
// might end the last copy of a shard: that member has shown more than has arrived
// here, or none of the stored members has answered at all.
func (sc *Scheduler) registryIsAtRisk(s *shard) bool {
	if !s.id.Registry {
		return false
	}
	c := s.catchUp
	for _, name := range sc.roster.peers() {
		if g, known := c.goals[name]; known && !c.caughtUp && !s.Frontier().Includes(g.applied) {
			return true
		}
	}
	expected := false
	for _, name := range sc.readiness.storedMembers {
		// A shard that has caught up may have stopped asking, so any message from the member then counts as an answer.
		if _, answered := c.goals[name]; answered || (c.caughtUp && sc.link(name).heard) {
			return false
		}
		expected = expected || slices.Contains(sc.roster.peers(), name)
	}
	return expected
}

// StoreReadiness logs whether the next start must catch up again, if that has changed (rule M6).
// Tick calls it, and the first call starts the waits.
func (sc *Scheduler) StoreReadiness() {
	unfinished := false
	for _, s := range sc.shards {
		c := s.catchUp
		if c == nil {
			continue
		}
		if c.since == nil {
			c.since = new(sc.env.Now.Elapsed)
		}
		waiting := sc.updateCatchUp(s)
		stored := c.caughtUp && s.Durable().CoversAll(c.reached)
		alone := !waiting && !c.caughtUp && len(sc.roster.peers()) == 0 && !sc.roster.removed()
		if s.memory == nil && !stored && !alone {
			unfinished = true
		}
	}
	if unfinished != sc.readiness.unfinished {
		sc.readiness.unfinished = unfinished
		sc.logRoster(wire.Records{})
	}
}

func (sc *Scheduler) readinessAlarms() (alarms []Alarm) {
	var unheard []string
	awaited := sc.awaited()
	empty, written := len(awaited) > 0, false
	for _, s := range awaited {
		if waiting := sc.updateCatchUp(s); !waiting && !s.catchUp.caughtUp {
			for _, name := range sc.roster.peers() {
				if !sc.reachable(name) && !slices.Contains(unheard, name) {
					unheard = append(unheard, name)
				}
			}
		}
		empty = empty && sc.startedEmpty(s)
		written = written || s.Frontier().Len() > 0
	}
	if len(unheard) > 0 {
		alarms = append(alarms, Alarm{Name: AlarmNotCaughtUp, Detail: fmt.Sprintf(
			"this node started without its data and cannot reach %s, so its reads may lack what they hold, and its removes leave that in place",
			strings.Join(unheard, ", "))})
	}
	// The first write to a new cluster ends the alarm. If this node remembers members, the cluster is not new.
	isNew := written && len(sc.readiness.storedMembers) == 0
	if empty && !isNew && !sc.roster.removed() {
		alarms = append(alarms, Alarm{
			Name:   AlarmStartedEmpty,
			Detail: "this node started empty and found no member with data: the cluster is new, or what it held in memory is lost",
		})
	}
	return alarms
}
