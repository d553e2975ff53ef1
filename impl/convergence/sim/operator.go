package sim

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/tidemark-project/tidemark/impl/convergence/scheduler"
	"github.com/tidemark-project/tidemark/impl/convergence/wire"
	"github.com/tidemark-project/tidemark/impl/platform/kv"
	"github.com/tidemark-project/tidemark/impl/platform/settings"
)

// This file has the commands for what operators do to a cluster:
// rolling restarts, new addresses, forgotten and mistyped flags, and twins.

// typo is the member that a mistyped flag names. No node has that name.
const typo = "typo"

// launch is how a host's operator started it.
type launch struct {
	listsNobody bool // with no member listed, so it has only what it stored
	mistyped    bool // with typo listed
	moves       int  // how often its address has changed
}

func (h *host) address() string { return fmt.Sprintf("%s:%d", h.name, h.launch.moves) }

// configure applies the launch to the configuration of an ordinary start.
func (h *host) configure(config *scheduler.Config) {
	config.Address = h.address()
	if h.launch.listsNobody {
		clear(config.Members)
	}
	if h.launch.mistyped {
		config.Members[typo] = ""
	}
}

// canConnect reports whether either of two hosts knows where the other is. A
// listed member's address is taken to be right.
func (h *host) canConnect(to *host) bool {
	dials := func(from, to *host) bool {
		if from.scheduler == nil {
			return false
		}
		return from.scheduler.Addresses()[to.name] == to.address() || from.scheduler.FormerAddresses()[to.name] == to.address()
	}
	return !h.launch.listsNobody || !to.launch.listsNobody || dials(h, to) || dials(to, h)
}

func (h *host) connected(name string) bool {
	to, err := h.c.host(name)
	if err != nil || to.scheduler == nil {
		return false
	}
	return !h.c.network.IsCut(h.name, name) && !h.c.network.IsCut(name, h.name) && h.canConnect(to)
}

func (h *host) relaunch(how launch) {
	h.stop()
	h.role, h.launch = founder, how
	h.start()
}

// launchOptions reads flags=off and move=on, and returns what restarts a host accordingly.
func launchOptions(given map[string]string) (restart func(*host), err error) {
	flags, move := true, false
	err = setOptions(given, settings.Fields{"flags": settings.OnOff(&flags), "move": settings.OnOff(&move)})
	return func(h *host) {
		how := launch{listsNobody: !flags, moves: h.launch.moves}
		if move {
			how.moves++
		}
		h.relaunch(how)
	}, err
}

func (h *host) startAs(_ []string, given map[string]string) error {
	restart, err := launchOptions(given)
	if err == nil {
		restart(h)
	}
	return err
}

func (h *host) mistype() {
	h.c.mistyped = true
	h.relaunch(launch{mistyped: true, moves: h.launch.moves})
}

// twin starts a copy of a running host at another address. The copy sends the members its roster,
// and then stops. A real twin gets that far if the original is slow to answer the transport's
// challenge, which is not simulated.
func (h *host) twin() {
	config := h.c.settings.config
	config.Name, config.Address = h.name, "twin of "+h.name
	open := func(suspect bool) (*scheduler.Scheduler, error) {
		stored, err := h.disk.clone().open()
		if err != nil {
			return nil, err
		}
		stored.Suspect = suspect
		h.readClocks()
		return scheduler.Open(config, scheduler.Env{Now: &h.now, Random: h.random, Guards: h.c.guards}, stored)
	}
	twin, err := open(false)
	if errors.Is(err, kv.ErrDamaged) {
		twin, err = open(true) // as db.Open does
	}
	if err != nil {
		h.c.violate("Restarts", "a twin of %s: %v", h.name, err)
		return
	}
	for _, packet := range twin.TakeEffects().Messages {
		if _, message, err := new(wire.Link).Decode(packet.Data); err == nil {
			if _, isRoster := message.(wire.Roster); isRoster {
				h.transmit(packet)
			}
		}
	}
}

// roll restarts the nodes that are up, each as soon as the last is ready, and gives
// up at one that stays unready. A write that all of them held must survive.
func (c *cluster) roll(_ []string, given map[string]string) error {
	const readyTimeout, timeToSpread = 15 * time.Second, time.Second
	restart, err := launchOptions(given)
	if err != nil {
		return err
	}
	var replicated []*write
	if c.isWhole() {
		replicated = c.heldByAll(c.hosts, func(w *write) bool { return w.receipt.Shard.Registry })
	}
	for _, h := range c.hosts {
		if h.scheduler == nil {
			continue
		}
		before := h.address()
		restart(h)
		if h.address() != before {
			c.run(timeToSpread, func() bool { return false })
		}
		ready := func() bool {
			h.readClocks()
			return h.scheduler == nil || h.scheduler.Ready() == nil
		}
		c.run(readyTimeout, ready)
		if h.scheduler == nil || !ready() {
			break
		}
		// Other faults may have taken the copies meanwhile. The roll itself never takes the last
		// one unnoticed, since each node must have its own back before the next restarts.
		replicated = slices.DeleteFunc(replicated, func(w *write) bool { return !h.canGet(w) })
		if w := h.lacks(replicated); w != nil {
			c.violate("KeepsReplicatedWrites", "%s is ready without %s, which every node held", h.name, w.receipt.Dot)
		}
	}
	return nil
}

// isWhole reports whether there are several nodes, and all are up and have stored that all the others are members.
func (c *cluster) isWhole() bool {
	return len(c.hosts) > 1 && !slices.ContainsFunc(c.hosts, func(h *host) bool {
		if h.scheduler == nil {
			return true
		}
		issued, persisted := h.scheduler.Logged()
		return issued > persisted || h.unlistedNode() != ""
	})
}

// unlistedNode names a node that a host does not list at its present address, if there is one.
func (h *host) unlistedNode() string {
	addresses := h.scheduler.Addresses()
	for _, other := range h.c.hosts {
		if other != h && addresses[other.name] != other.address() {
			return other.name
		}
	}
	return ""
}

// heldByAll returns the wanted writes that every one of these hosts is up with and has applied.
func (c *cluster) heldByAll(hosts []*host, wanted func(*write) bool) []*write {
	return slices.DeleteFunc(slices.Clone(c.oracle.writes), func(w *write) bool {
		return !wanted(w) || slices.ContainsFunc(hosts, func(h *host) bool { return h.scheduler == nil || !h.holds(w) })
	})
}

func (h *host) holds(w *write) bool { return h.scheduler.Shard(w.receipt.Shard).Applied(w.receipt.Dot) }

// canGet reports whether this host or another member is up and holds a write. It is enough
// that one of the two lists the other, so a host that has forgotten its members has no excuse.
func (h *host) canGet(w *write) bool {
	return slices.ContainsFunc(h.c.hosts, func(other *host) bool {
		return other.scheduler != nil && other.holds(w) && (other == h || h.lists(other) || other.lists(h))
	})
}

func (h *host) lists(other *host) bool {
	_, listed := h.scheduler.Addresses()[other.name]
	return listed
}

// lacks returns one of the writes that is not applied here, or nil.
func (h *host) lacks(writes []*write) *write {
	for _, w := range writes {
		if !h.holds(w) {
			return w
		}
	}
	return nil
}
