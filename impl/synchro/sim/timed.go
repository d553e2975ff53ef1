package sim

import (
	"slices"
	"time"

	"github.com/tidemark-project/tidemark/impl/platform/machine"
	"github.com/tidemark-project/tidemark/impl/platform/world"
	"github.com/tidemark-project/tidemark/impl/synchro/replica"
	"github.com/tidemark-project/tidemark/impl/synchro/scheduler"
)

// costs say how long a node's work takes. Under the zero value nothing takes time.
type costs struct {
	snapshot, checkpoint time.Duration
	txn                  time.Duration // to apply one
}

// timed is a cluster whose replicas are run by their schedulers, in simulated time.
type timed struct {
	*cluster
	world    *world.World
	net      *world.Network
	clock    machine.Clock // of every node
	config   scheduler.Config
	costs    map[string]costs
	inRounds bool // schedulers take one round per tick, and none after a message
	applies  bool // hosts keep digests of their data
	anyMoved bool // some node has changed its address
	echoes   bool // messages are kept, to arrive again
	past     map[replica.MessageType][]delivery

	// When the last large message on a link, by sender and receiver, will have arrived.
	receivingUntil map[[2]string]time.Duration
}

// largeMessage is the size from which a receiver sees a message arrive in parts.
const largeMessage = 1 << 10

// delivery is a message, with the data that a snapshot carries.
type delivery struct {
	*replica.Message
	digests []uint64
}

func newTimed(c *cluster, choices world.Chooser, config scheduler.Config) *timed {
	w := world.New(choices)
	t := &timed{cluster: c, world: w, net: world.NewNetwork(w), config: config, receivingUntil: map[[2]string]time.Duration{}}
	for _, h := range c.hosts {
		t.schedule(h)
	}
	return t
}

// schedule gives a process its scheduler.
func (t *timed) schedule(h *host) *host {
	t.setClock()
	h.scheduler = scheduler.New(h.Replica, t.config, &t.clock)
	return h
}

func (t *timed) setClock() { t.clock.Elapsed = t.world.Now() }

// requireNoError is for a scheduler's errors, on which a real node would stop.
func (t *timed) requireNoError(h *host, err error) {
	t.history.require(err == nil, "SchedulerRuns", "%s: %v", h.ID(), err)
}

func (t *timed) every(period time.Duration, run func()) {
	t.world.After(period, func() {
		run()
		t.every(period, run)
	})
}

func (t *timed) tick() {
	if t.anyMoved {
		t.exchangeAddresses()
	}
	for _, h := range t.hosts {
		t.advance(h)
	}
}

// advance is a batch of a real node's loop: it takes the steps that are due, and carries out their effects.
func (t *timed) advance(h *host) {
	if h.busy {
		return
	}
	t.setClock()
	if t.world.Now() < t.receivingUntil[[2]string{h.Upstream, h.ID()}] && t.without != keepAlive {
		h.scheduler.KeepAlive()
	}
	err := h.scheduler.Tick()
	for more := !t.inRounds; more && err == nil; {
		more, err = h.scheduler.Work()
	}
	t.requireNoError(h, err)
	if t.applies {
		h.apply()
		if h.Commit > 0 && t.without != digestCheck {
			h.scheduler.Applied(h.Commit, h.digests[h.Commit-1])
		}
	}
	t.sendEffects(h)
	t.history.require(t.amnesia || !h.scheduler.Diverged(), "CommitsAgree", "the data of %s differs from its leader's", h.ID())
	if h.Standing == replica.StandingRemoved || h.scheduler.Diverged() || h.Startup == replica.ErrSplitBrain {
		h.retired = true
		_ = h.Crash() // it may have stopped by itself
	}
	if h.CanCheckpoint() {
		t.occupy(h, t.costs[h.ID()].checkpoint, func() { _ = h.Checkpoint() }) // it may have crashed meanwhile
	}
}

func (t *timed) sendEffects(h *host) {
	for _, msg := range t.takeEffects(h) {
		if msg.To == "" {
			h.seed++
			msg.To = t.hosts[h.seed%len(t.hosts)].ID()
		}
		h.book.CorrectHint(msg)
		t.send(h, msg)
	}
}

func (t *timed) send(from *host, msg *replica.Message) {
	sent, size := delivery{msg, slices.Clip(from.digests)}, 0
	t.remember(sent)
	if t.net.Faults.Bandwidth > 0 {
		size = len(msg.Append(nil))
	}
	t.net.SendBytes(msg.From, msg.To, size, func() {
		if h := t.receiver(msg.To); h != nil && h.Up && msg.From != msg.To && t.connected(from, h) {
			h.inbox = append(h.inbox, sent)
			t.processInbox(h)
		}
	})
	if size >= largeMessage {
		t.receivingUntil[[2]string{msg.From, msg.To}] = t.world.Now() + t.net.Backlog(msg.From, msg.To)
	}
}

// receiver returns the node with an id. Of twins, two processes with one id, it picks one at random.
func (t *timed) receiver(id string) *host {
	picked := t.host(id)
	for _, h := range t.hosts {
		if h != picked && h.ID() == id && t.world.Chance(50) {
			return h
		}
	}
	return picked
}

// processInbox handles messages one at a time, each after the time that it costs.
func (t *timed) processInbox(h *host) {
	if h.busy || len(h.inbox) == 0 {
		return
	}
	msg := h.inbox[0]
	h.inbox = h.inbox[1:]
	t.occupy(h, t.costOf(h, msg.Message), func() {
		t.setClock()
		t.requireNoError(h, h.scheduler.Deliver(msg.From, msg.Message))
		if t.applies && h.Base > uint64(len(h.digests)) { // it has installed a snapshot
			h.digests = slices.Clip(msg.digests[:h.Base])
		}
	})
}

func (t *timed) costOf(h *host, msg *replica.Message) time.Duration {
	costs := t.costs[h.ID()]
	if msg.Type == replica.MsgSnapshot {
		return costs.snapshot
	}
	if msg.Type != replica.MsgRows {
		return 0 // the time for a tail passes at the leader, in shipping
	}
	return costs.of(msg.Rows)
}

func (c costs) of(rows []replica.Row) (total time.Duration) {
	for _, row := range rows {
		if row.Kind == replica.KindTxn {
			total += c.txn
		}
	}
	return total
}

// occupy keeps a node from all else for a while, and then takes a step.
func (t *timed) occupy(h *host, cost time.Duration, step func()) {
	finish := func() {
		h.busy = false
		step()
		if t.inRounds && cost == 0 {
			t.sendEffects(h)
		} else {
			t.advance(h)
		}
		t.processInbox(h)
	}
	if cost == 0 {
		finish()
		return
	}
	h.busy = true
	t.world.After(cost, finish)
}
