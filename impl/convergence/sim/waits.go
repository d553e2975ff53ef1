package sim

import (
	"slices"

	"github.com/tidemark-project/tidemark/impl/convergence/scheduler"
	"github.com/tidemark-project/tidemark/impl/platform/settings"
)

// waiter is a client that waits for a write (rule M9).
type waiter struct {
	wait   *scheduler.Wait
	write  *write
	quorum scheduler.Quorum
}

// startWait is "wait applied", "wait all" or "wait N". It waits for the last write of the run so far.
func (h *host) startWait(args []string) error {
	quorum, named := map[string]scheduler.Quorum{"applied": scheduler.AppliedHere, "all": scheduler.AllOthers}[args[0]]
	if !named {
		var copies int
		if err := settings.Number(&copies, 1, MaxNodes).Set("the number of copies", args[0]); err != nil {
			return err
		}
		quorum = scheduler.Quorum(copies)
	}
	writes := h.c.oracle.writes
	if len(writes) == 0 {
		return nil // whether one has been issued yet depends on the run
	}
	h.call(func() error {
		w := waiter{write: writes[len(writes)-1], quorum: quorum}
		var refusal error
		w.wait, refusal = h.scheduler.Await(w.write.receipt, quorum)
		if w.wait != nil {
			h.waiters = append(h.waiters, w)
		} else if refusal == nil {
			h.checkWait(w)
		}
		return nil
	})
	return nil
}

func (h *host) endWait(ended *scheduler.Wait) {
	i := slices.IndexFunc(h.waiters, func(w waiter) bool { return w.wait == ended })
	if ended.Err == nil {
		h.checkWait(h.waiters[i])
	}
	h.waiters = slices.Delete(h.waiters, i, i+1)
}

// checkWait checks WaitsAreEarned for a wait that has succeeded.
func (h *host) checkWait(w waiter) {
	var others []string // that have had the write in a checkpoint
	for _, other := range h.c.hosts {
		if other != h && (other.hasStored(w.write) || slices.Contains(w.write.onceStoredBy, other.name)) {
			others = append(others, other.name)
		}
	}
	earned := h.holds(w.write) && 1+len(others) >= int(w.quorum)
	if w.quorum == scheduler.AllOthers {
		lacks := func(member string) bool { return !slices.Contains(others, member) }
		earned = !slices.ContainsFunc(h.scheduler.Shard(w.write.receipt.Shard).Members(), lacks)
	}
	if !earned {
		h.c.violate("WaitsAreEarned", "a wait at %s for %s has ended, and of the others only %v have stored it", h.name, w.write.receipt.Dot, others)
	}
}

func (h *host) hasStored(w *write) bool {
	return h.scheduler != nil && h.scheduler.Shard(w.receipt.Shard).Durable().Covers(w.receipt.Dot)
}

// noteStored is called before a host may lose what it has stored. A wait that counted on that was still earned.
func (h *host) noteStored() {
	for _, w := range h.c.oracle.writes {
		if h.hasStored(w) && !slices.Contains(w.onceStoredBy, h.name) {
			w.onceStoredBy = append(w.onceStoredBy, h.name)
		}
	}
}

// keepsWaiting reports whether a wait that can end has not. One for a lost write cannot, nor one with no other member.
func (h *host) keepsWaiting() bool {
	return len(h.c.hosts) > 1 && slices.ContainsFunc(h.waiters, func(w waiter) bool { return h.holds(w.write) })
}
