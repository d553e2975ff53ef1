package sim

import (
	"slices"
	"time"

	"github.com/tidemark-project/tidemark/impl/platform/world"
	"github.com/tidemark-project/tidemark/impl/synchro/replica"
)

// costs say how long a node's work takes. Under the zero value nothing takes time.
type costs struct {
	snapshot, checkpoint time.Duration
	txn                  time.Duration // to apply one
}

// timed is a cluster whose machines are run by their drivers, in simulated time.
type timed struct {
	*cluster
	world    *world.World
	net      *world.Network
	settings replica.Settings
	costs    map[string]costs
	inRounds bool // drivers advance once per tick, and not after every message
	applies  bool // hosts keep digests of their data
	anyMoved bool // some node has changed its address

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

func newTimed(c *cluster, choices world.Chooser, settings replica.Settings) *timed {
	w := world.New(choices)
	t := &timed{cluster: c, world: w, net: world.NewNetwork(w), settings: settings, receivingUntil: map[[2]string]time.Duration{}}
	for _, h := range c.hosts {
		t.drive(h)
	}
	return t
}

func (t *timed) drive(h *host) *host {
	h.driver = replica.NewDriver(h.Machine, t.settings, t.world.Now())
	if h.wasMember {
		h.driver.RecallMembership()
	}
	return h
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

func (t *timed) advance(h *host) {
	if h.busy {
		return
	}
	if t.world.Now() < t.receivingUntil[[2]string{h.Upstream, h.ID()}] && t.without != keepAlive {
		h.driver.KeepAlive(t.world.Now())
	}
	for again := true; again; {
		again = h.driver.Advance(t.world.Now()) && !t.inRounds
	}
	if t.applies {
		h.apply()
		if h.Commit > 0 && t.without != digestAudit {
			h.driver.Applied(h.Commit, h.digests[h.Commit-1])
		}
	}
	t.release(h)
	h.wasMember = h.driver.WasMember()
	t.history.require(t.amnesia || !h.driver.Diverged(), "CommitsAgree", "the data of %s differs from its leader's", h.ID())
	if h.driver.Removed() || h.driver.Diverged() || h.Startup == replica.ErrSplitBrain {
		h.retired = true
		h.Crash()
	}
	if h.CanCheckpoint() {
		t.work(h, t.costs[h.ID()].checkpoint, func() { h.Checkpoint() })
	}
}

func (t *timed) release(h *host) {
	for _, msg := range t.flush(h) {
		if msg.To == "" {
			h.seed++
			msg.To = t.hosts[h.seed%len(t.hosts)].ID()
		}
		t.send(h, msg)
	}
}

func (t *timed) send(from *host, msg *replica.Message) {
	sent, size := delivery{msg, slices.Clip(from.digests)}, 0
	if t.net.Faults.Bandwidth > 0 {
		size = len(msg.Append(nil))
	}
	t.net.SendBytes(msg.From, msg.To, size, func() {
		if h := t.receiver(msg.To); h != nil && h.Up && msg.From != msg.To && t.connected(from, h) {
			h.inbox = append(h.inbox, sent)
			t.pump(h)
		}
	})
	if size >= largeMessage {
		t.receivingUntil[[2]string{msg.From, msg.To}] = t.world.Now() + t.net.Backlog(msg.From, msg.To)
	}
}

// receiver picks at random between twins.
func (t *timed) receiver(id string) *host {
	picked := t.host(id)
	for _, h := range t.hosts {
		if h != picked && h.ID() == id && t.world.Chance(50) {
			return h
		}
	}
	return picked
}

func (t *timed) pump(h *host) {
	if h.busy || len(h.inbox) == 0 {
		return
	}
	msg := h.inbox[0]
	h.inbox = h.inbox[1:]
	t.work(h, t.costOf(h, msg.Message), func() {
		h.driver.Deliver(t.world.Now(), msg.Message)
		if t.applies && h.Base > uint64(len(h.digests)) {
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
		return 0 // a tail is paid for as it is shipped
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

// work keeps a node from all else for a while, and then takes a step.
func (t *timed) work(h *host, cost time.Duration, step func()) {
	finish := func() {
		h.busy = false
		step()
		if t.inRounds && cost == 0 {
			t.release(h)
		} else {
			t.advance(h)
		}
		t.pump(h)
	}
	if cost == 0 {
		finish()
		return
	}
	h.busy = true
	t.world.After(cost, finish)
}
