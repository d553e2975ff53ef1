package sim

import (
	"slices"

	"github.com/tidemark-project/tidemark/impl/convergence/replica"
	"github.com/tidemark-project/tidemark/impl/convergence/scheduler"
	"github.com/tidemark-project/tidemark/impl/convergence/wire"
)

// duties are what checkDuties expects of one host after every call of its scheduler.
type duties struct {
	// catchUp has the writes that every other node held when this one started without them.
	catchUp []*write
	// keepOut has the nodes that it removed while they were down, and that have not started since.
	keepOut []string
}

// noteStart is called before a host boots.
func (h *host) noteStart() {
	others := slices.DeleteFunc(slices.Clone(h.c.hosts), func(other *host) bool { return other == h })
	for _, other := range others {
		other.duties.keepOut = slices.DeleteFunc(other.duties.keepOut, func(name string) bool { return name == h.name })
	}
	if h.c.settings.checkReadiness && len(others) > 0 {
		// A catch-up that a crash cut short is still owed.
		h.duties.catchUp = h.c.heldByAll(others, func(w *write) bool {
			return w.receipt.Shard.Registry || h.disk.start != replica.Recover || slices.Contains(h.duties.catchUp, w)
		})
	}
}

// noteLoss is called when a host forgets what it had not stored.
func (h *host) noteLoss() {
	h.duties.keepOut = nil
	for _, other := range h.c.hosts {
		if other != h {
			other.duties.catchUp = nil
		}
	}
}

func (h *host) noteLeave(of *host) {
	if of.scheduler == nil {
		h.duties.keepOut = append(h.duties.keepOut, of.name)
	}
}

// checkDuties checks ReadsOwnWrites (rule B11), LeaveHolds (rule M4), TyposStayLocal (rule M3) and
// ServesOnceCaughtUp (rule M6).
func (h *host) checkDuties() {
	// The check of a trace tests this only now and then, and a re-fold is over in a few steps.
	for _, w := range h.c.oracle.writes {
		if w.ackedBy == h.name && !h.holds(w) && h.scheduler.Serves(w.receipt.Shard) {
			h.c.violate("ReadsOwnWrites", "%s serves without %s, which it acknowledged", h.name, w.receipt.Dot)
		}
	}
	members := h.scheduler.Shard(wire.ShardID{}).Members()
	for _, name := range members {
		if slices.Contains(h.duties.keepOut, name) {
			h.c.violate("LeaveHolds", "%s lists %s again, which has not started since its leave", h.name, name)
		}
		if name == typo && !h.launch.mistyped {
			h.c.violate("TyposStayLocal", "%s lists a member that never answered, and that it was not given", h.name)
		}
	}
	h.duties.catchUp = slices.DeleteFunc(h.duties.catchUp, func(w *write) bool { return len(members) == 0 || h.holds(w) })
	for _, w := range h.duties.catchUp {
		if h.scheduler.Serves(w.receipt.Shard) && !h.alarmed(scheduler.AlarmNotCaughtUp) {
			h.c.violate("ServesOnceCaughtUp", "%s serves without %s, which every other node holds, and raises no alarm", h.name, w.receipt.Dot)
		}
	}
}

func (h *host) alarmed(name string) bool {
	return slices.ContainsFunc(h.scheduler.Status().Alarms, func(alarm scheduler.Alarm) bool { return alarm.Name == name })
}
