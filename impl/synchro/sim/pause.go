package sim

import (
	"fmt"
	"time"

	"github.com/tidemark-project/tidemark/impl/platform/world"
	"github.com/tidemark-project/tidemark/impl/synchro/internal/policy"
	"github.com/tidemark-project/tidemark/impl/synchro/replica"
	"github.com/tidemark-project/tidemark/impl/synchro/scheduler"
)

// The fixed parameters of MeasurePause.
const (
	Round          = 5 * time.Millisecond // each node acts once per round, and the leader takes one write
	Clients        = 16                   // writes that may wait in the limbo
	SnapshotTime   = 10 * time.Second
	CheckpointTime = 5 * time.Second
	Horizon        = 2 * time.Minute // how long the simulation runs once the join has started
)

// Join is a join to be timed.
type Join struct {
	Design
	Degraded bool          // three nodes with one down grow to four; otherwise one grows to two
	Apply    time.Duration // how long the joiner takes over each transaction
}

// Pause is what the writers saw of a join.
type Pause struct {
	Longest time.Duration    // between two commits
	Endless bool             // that pause was still going on at the horizon
	Startup replica.Code     // of the joiner, at the horizon
	Role    replica.Suffrage // likewise, by the leader's configuration
}

// MeasurePause runs a join under constant load, with no fault, under
// scheduler.DefaultConfig. The result depends on nothing but its argument.
func MeasurePause(join Join) (Pause, error) {
	c, err := newCluster(join.Design, false)
	if err != nil {
		return Pause{}, err
	}
	t := newTimed(c, world.Seeded(0), scheduler.DefaultConfig())
	t.inRounds, t.costs = true, map[string]costs{"z": {SnapshotTime, CheckpointTime, join.Apply}}
	t.config.Shipping = t.shipping()
	leader := t.schedule(t.start("a"))
	if err := leader.Found(); err != nil {
		return Pause{}, err
	}

	loaded := false
	var pause Pause
	var lastCommit time.Duration
	t.every(Round, func() {
		if loaded && len(leader.Limbo()) < Clients {
			_ = leader.Write(nil) // a leader that drains refuses it
		}
		before := leader.Commit
		t.tick()
		if waited := t.world.Now() - lastCommit; loaded && (pause.Endless || waited > pause.Longest) {
			pause.Longest, pause.Endless = waited, true
		}
		if !loaded || leader.Commit > before {
			lastCommit, pause.Endless = t.world.Now(), false
		}
	})
	if join.Degraded {
		for _, id := range []string{"b", "c"} {
			t.schedule(t.start(id))
			t.world.Run(2 * time.Second)
		}
		if err := t.unfinished(); err != nil {
			return Pause{}, fmt.Errorf("building the cluster: %w", err)
		}
		if err := t.host("c").Crash(); err != nil {
			return Pause{}, err
		}
	}
	loaded = true
	t.world.Run(time.Second)
	joiner := t.schedule(t.start("z"))
	t.world.Run(Horizon)
	pause.Startup, pause.Role = joiner.Startup, leader.Configuration.Member("z").Suffrage
	return pause, nil
}

// shipping holds a session back for as long as the joiner needs to read its stream. So a JOIN
// registers only once its snapshot is loaded, and a frozen quorum lasts while the tail is applied.
func (t *timed) shipping() func(replica.Session) bool {
	shipped := map[replica.Session]time.Duration{} // when each tail will have been read
	return func(s replica.Session) bool {
		joiner, now := t.host(s.Peer), t.world.Now()
		if s.Phase != replica.PhaseCaptured {
			return s.Phase == replica.PhaseAdmitting && joiner.Link == replica.LinkJoin
		}
		tail := s
		tail.At = 0 // so that early acknowledgements do not change the key
		if _, known := shipped[tail]; !known {
			shipped[tail] = now
			if t.policy.On(policy.SubscribeAcks) { // otherwise the rows are relayed, and take their time then
				shipped[tail] += t.costs[s.Peer].of(t.leader().Slice(s.At, s.Stop))
			}
		}
		t.setClock()
		joiner.scheduler.KeepAlive()
		return now < shipped[tail]
	}
}
