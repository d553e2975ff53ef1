package sim

import (
	"cmp"
	"encoding/binary"
	"fmt"
	"slices"
	"time"

	"github.com/tidemark-project/tidemark/impl/platform/world"
	"github.com/tidemark-project/tidemark/impl/synchro/replica"
	"github.com/tidemark-project/tidemark/impl/synchro/scheduler"
)

// Options adjust a run. The zero value runs our design.
type Options struct {
	Design
	Events  int  // writes, faults and operators' requests before the healing; 80 by default
	NoTrace bool // leave Outcome.Trace empty, which is several times faster

	// Amnesia adds lost log tails, directories that are rolled back, and twins.
	// No protocol keeps every commit through those, so such a run has no trace,
	// and is checked for NoSilentFork alone.
	Amnesia bool

	without defence
	watch   func(*cluster, *replica.Replica, replica.Step)
}

// Run plays the history that a seed stands for. One node founds a cluster, and
// up to four join it through writes, crashes, partitions, failovers, demotions,
// removals, moves and compactions, over a network that loses, repeats, reorders
// or is slow, and may deliver a message again long after. Then the faults end, and every member must become a voter that holds
// the whole log and can reach every other. The error is for a bad Design.
func Run(seed uint64, options Options) (Outcome, error) {
	return RunWith(fmt.Sprint("seed ", seed), world.Seeded(seed), options)
}

// RunWith is Run for any source of choices, such as a fuzzer's input.
func RunWith(name string, choices world.Chooser, options Options) (Outcome, error) {
	r, err := newRun(choices, options)
	if err != nil {
		return Outcome{}, err
	}
	for range cmp.Or(options.Events, 80) {
		if r.failed() {
			break
		}
		r.event()
		r.world.Run(r.world.Within(gaps[r.world.IntN(len(gaps))]))
	}
	// The faults end, but a slow link stays slow.
	r.healed, r.net.Faults = true, world.Faults{Bandwidth: r.net.Faults.Bandwidth}
	r.net.Heal()
	if r.amnesia {
		r.healAfterAmnesia()
	} else {
		r.heal()
	}
	return r.outcome(name), nil
}

// newRun returns a run in which the first node has founded the cluster.
func newRun(choices world.Chooser, options Options) (*run, error) {
	c, err := newCluster(options.Design, !options.NoTrace && !options.Amnesia)
	if err != nil {
		return nil, err
	}
	c.amnesia, c.without, c.watch = options.Amnesia, options.without, options.watch
	r := &run{ids: []string{"a", "b", "c", "d", "e"}[:2+choices.IntN(4)]}
	r.timed = newTimed(c, choices, scheduler.Config{
		Heartbeat:      100 * time.Millisecond,
		LinkTimeout:    300 * time.Millisecond,
		SynchroTimeout: time.Second,
		CatchUpTimeout: time.Second,
		Lag:            choices.IntN(4),
		Validate:       r.validate,
	})
	r.applies, r.echoes = true, !options.Amnesia
	r.net.Faults = networks[choices.IntN(len(networks))]
	founder := r.schedule(r.start("a"))
	if err := founder.Found(); err != nil {
		return nil, err
	}
	r.advance(founder)
	r.every(50*time.Millisecond, func() {
		r.advanceRemovals()
		r.tick()
	})
	return r, nil
}

const largeWrite = 8 << 10

var (
	networks = []world.Faults{
		{Latency: 5 * time.Millisecond},
		{Latency: 20 * time.Millisecond, Duplicate: 10, Straggle: 2},
		{Latency: 10 * time.Millisecond, Loss: 5, Duplicate: 5, Straggle: 2},
		{Bandwidth: 2 * largeWrite}, // one large write outlasts the link's timeout
	}
	gaps      = []time.Duration{5 * time.Millisecond, 50 * time.Millisecond, 400 * time.Millisecond}
	lateCodes = []replica.Code{replica.ErrReadOnly, replica.ErrAccessDenied, replica.ErrNameTaken}
)

// run is one random history.
type run struct {
	*timed
	ids      []string
	expelled []string // whose removal has been written, and may not have committed
	removals []*removal
	written  uint64 // makes each write differ
	logBytes int    // of all the writes that were taken
	healed   bool   // the faults are over
}

func (r *run) failed() bool { return len(r.history.violations) > 0 }

// validate refuses one registration in ten, until the healing.
func (r *run) validate(*replica.Message) replica.Code {
	if r.healed || !r.world.Chance(10) {
		return ""
	}
	return lateCodes[r.world.IntN(len(lateCodes))]
}

func (r *run) write(h *host) bool {
	r.written++
	data := binary.AppendUvarint(nil, r.written)
	if r.net.Faults.Bandwidth > 0 && !r.healed && r.world.Chance(20) {
		data = append(data, make([]byte, largeWrite)...)
	}
	taken := h.scheduler.Accepting() && h.Write(data) == nil
	if taken {
		r.logBytes += len(data)
	}
	return taken
}

// event does one random thing to the cluster, or nothing if that step is not enabled.
// Leaders of old terms get requests too.
func (r *run) event() {
	id := r.ids[r.world.IntN(len(r.ids))]
	target := r.host(id)
	if target != nil && target.retired {
		return
	}
	if target == nil || !target.Up {
		r.advance(r.schedule(r.start(id)))
		return
	}
	atLeaders := func(do func(*host)) {
		for _, h := range r.hosts {
			if h.Role == replica.Leader {
				do(h)
			}
		}
	}
	switch roll := r.world.IntN(54); {
	case r.amnesia && roll%4 == 0:
		r.injectAmnesia(target)
	case roll < 20:
		atLeaders(func(h *host) { r.write(h) })
	case roll < 23:
		_ = target.Crash()
	case roll < 26:
		target.scheduler.Failover(true)
	case roll < 28:
		_ = target.Campaign() // at once, with no probe and no transfer
	case roll < 31:
		r.partition()
	case roll < 34:
		r.net.Heal()
	case roll < 36:
		_ = target.Compact(target.Commit)
	case roll < 39:
		atLeaders(func(h *host) { _ = h.scheduler.Demote(id) })
	case roll < 41:
		atLeaders(func(h *host) { r.requestRemoval(h, id) })
	case roll < 46:
		r.move(target)
	case roll < 47:
		_ = target.Compact(target.Base + uint64(r.world.IntN(int(target.Commit-target.Base)+1)))
	case roll < 48:
		_ = target.Disconnect()
	default:
		r.echo()
	}
	r.tick()
}

func (r *run) partition() {
	side := r.world.IntN(1 << len(r.ids))
	for i, from := range r.ids {
		for j, to := range r.ids {
			if side>>i&1 != side>>j&1 {
				r.net.Cut(from, to)
			}
		}
	}
}

// restartAndElect acts as an operator. It starts what is down, tells a stranded node where
// to join and, while nobody leads, asks one node after another to lead.
func (r *run) restartAndElect(round int) {
	for i, id := range r.ids {
		h := r.host(id)
		if h == nil || (!h.Up && !h.retired) {
			h = r.schedule(r.start(id))
		}
		h.toldToJoin = r.stranded(h)
		h.scheduler.Failover(r.leader() == nil && round/2%len(r.ids) == i)
	}
}

// timeToHeal grows with the log on a slow link, which may have to carry it three times in a row:
// what is still on its way, then to the quorum of a new leader, and then to a joiner that waited for it.
func (r *run) timeToHeal() time.Duration {
	limit := 20 * time.Second
	if bandwidth := r.net.Faults.Bandwidth; bandwidth > 0 {
		limit += 3 * time.Duration(r.logBytes) * time.Second / time.Duration(bandwidth)
	}
	return limit
}

// heal checks progress: with the faults over, one more write must reach every member.
func (r *run) heal() {
	var stuck error
	wrote := false
	deadline := r.world.Now() + r.timeToHeal()
	for round := 0; r.world.Now() < deadline && !r.failed(); round++ {
		r.restartAndElect(round)
		if leader := r.leader(); leader != nil && !wrote {
			wrote = r.write(leader)
		}
		r.world.Run(200 * time.Millisecond)
		stuck = cmp.Or(r.unfinished(r.gone()...), r.unready())
		if stuck == nil && wrote {
			r.checkConnections(r.leader().Configuration)
			return
		}
	}
	r.history.require(r.failed(), "Finishes", "after healing, with the last write taken: %t: %v", wrote, stuck)
}

func (r *run) unready() error {
	if leader := r.leader(); leader != nil {
		for _, member := range leader.Configuration {
			if err := r.host(member.ID).scheduler.Ready(); err != nil {
				return fmt.Errorf("%s is not ready: %w", member.ID, err)
			}
		}
	}
	return nil
}

// gone lists the nodes whose removal has committed.
func (r *run) gone() []string {
	leader := r.leader()
	return slices.DeleteFunc(slices.Clone(r.expelled), func(id string) bool { return leader != nil && leader.Configuration.Has(id) })
}
