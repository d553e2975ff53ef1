package sim

import (
	"cmp"
	"encoding/binary"
	"fmt"
	"slices"
	"time"

	"github.com/tidemark-project/tidemark/impl/platform/world"
	"github.com/tidemark-project/tidemark/impl/synchro/replica"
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
}

// Run plays the history that a seed stands for. One node founds a cluster, and
// up to four join it through writes, crashes, partitions, failovers, demotions,
// removals, moves and compactions, over a network that loses, repeats, reorders
// or is slow. Then the faults end, and every member must become a voter that holds
// the whole log and can reach every other. The error is for a bad Design.
func Run(seed uint64, options Options) (Outcome, error) {
	return RunWith(fmt.Sprint("seed ", seed), world.Seeded(seed), options)
}

// RunWith is Run for any source of choices, such as a fuzzer's input.
func RunWith(name string, choices world.Chooser, options Options) (Outcome, error) {
	c, err := newCluster(options.Design, !options.NoTrace && !options.Amnesia)
	if err != nil {
		return Outcome{}, err
	}
	c.amnesia, c.without = options.Amnesia, options.without
	r := &run{ids: []string{"a", "b", "c", "d", "e"}[:2+choices.IntN(4)]}
	r.timed = newTimed(c, choices, replica.Settings{
		Heartbeat:      100 * time.Millisecond,
		LinkTimeout:    300 * time.Millisecond,
		SynchroTimeout: time.Second,
		CatchUpTimeout: time.Second,
		Lag:            choices.IntN(4),
		Vet:            r.vet,
	})
	r.applies = true
	r.net.Faults = weathers[choices.IntN(len(weathers))]
	founder := r.drive(r.start("a"))
	founder.Found()
	r.advance(founder)
	r.every(50*time.Millisecond, func() {
		r.pursueRemovals()
		r.tick()
	})

	for range cmp.Or(options.Events, 80) {
		if r.failed() {
			break
		}
		r.event()
		r.world.Run(r.world.Within(gaps[r.world.IntN(len(gaps))]))
	}
	// A link stays as slow as it was.
	r.healed, r.net.Faults = true, world.Faults{Bandwidth: r.net.Faults.Bandwidth}
	r.net.Heal()
	if r.amnesia {
		r.healAmnesia()
	} else {
		r.heal()
	}
	return r.outcome(name), nil
}

const largeWrite = 8 << 10

var (
	weathers = []world.Faults{
		{Latency: 5 * time.Millisecond},
		{Latency: 20 * time.Millisecond, Duplicate: 10, Straggle: 2},
		{Latency: 10 * time.Millisecond, Loss: 5, Duplicate: 5, Straggle: 2},
		{Bandwidth: 2 * largeWrite}, // one large write outlasts the link's timeout
	}
	gaps      = []time.Duration{5 * time.Millisecond, 50 * time.Millisecond, 400 * time.Millisecond}
	lateCodes = []replica.Code{replica.ErrReadOnly, replica.ErrAccessDenied, replica.ErrNameTaken}
)

type run struct {
	*timed
	ids      []string
	expelled []string
	removals []*removal
	written  uint64
	healed   bool
}

func (r *run) failed() bool { return len(r.history.violations) > 0 }

func (r *run) vet(*replica.Message) replica.Code {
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
	return h.driver.Accepting() && h.Write(data)
}

// event does one thing to the cluster. Leaders of old terms get requests too.
func (r *run) event() {
	id := r.ids[r.world.IntN(len(r.ids))]
	target := r.host(id)
	if target != nil && target.retired {
		return
	}
	if target == nil || !target.Up {
		r.advance(r.drive(r.start(id)))
		return
	}
	atLeaders := func(do func(*host)) {
		for _, h := range r.hosts {
			if h.Office == replica.Leader {
				do(h)
			}
		}
	}
	switch roll := r.world.IntN(46); {
	case r.amnesia && roll%4 == 0:
		r.forget(target)
	case roll < 20:
		atLeaders(func(h *host) { r.write(h) })
	case roll < 23:
		target.Crash()
	case roll < 26:
		target.driver.Failover(true)
	case roll < 28:
		target.Campaign() // without the courtesies of a handover
	case roll < 31:
		r.partition()
	case roll < 34:
		r.net.Heal()
	case roll < 36:
		target.Compact(target.Commit)
	case roll < 39:
		atLeaders(func(h *host) { h.driver.Demote(id) })
	case roll < 41:
		atLeaders(func(h *host) { r.requestRemoval(h, id) })
	default:
		r.move(target)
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

// mend is an operator who starts what is down and, while nobody leads, asks one
// node after another to.
func (r *run) mend(round int) {
	for i, id := range r.ids {
		h := r.host(id)
		if h == nil || (!h.Up && !h.retired) {
			h = r.drive(r.start(id))
		}
		h.driver.Failover(r.leader() == nil && round/2%len(r.ids) == i)
	}
}

// heal mends the cluster until one more write has reached all.
func (r *run) heal() {
	var stuck error
	wrote := false
	for round := 0; round < 100 && !r.failed(); round++ {
		r.mend(round)
		if leader := r.leader(); leader != nil && !wrote {
			wrote = r.write(leader)
		}
		r.world.Run(200 * time.Millisecond)
		stuck = cmp.Or(r.unfinished(r.gone()...), r.unready())
		if stuck == nil && wrote {
			r.checkConnections(r.leader().Table)
			return
		}
	}
	r.history.require(r.failed(), "Finishes", "after healing, with the last write taken: %t: %v", wrote, stuck)
}

func (r *run) unready() error {
	if leader := r.leader(); leader != nil {
		for _, member := range leader.Table {
			if err := r.host(member.ID).driver.Ready(); err != nil {
				return fmt.Errorf("%s is not ready: %w", member.ID, err)
			}
		}
	}
	return nil
}

// gone lists the nodes whose removal has committed.
func (r *run) gone() []string {
	leader := r.leader()
	return slices.DeleteFunc(slices.Clone(r.expelled), func(id string) bool { return leader != nil && leader.Table.Has(id) })
}
