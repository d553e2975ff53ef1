package sim

import (
	"fmt"
	"slices"

	"github.com/tidemark-project/tidemark/impl/synchro/replica"
)

// addr is where the node listens.
func (h *host) addr() string { return fmt.Sprint("port ", h.moves) }

// connected reports whether either of two nodes dials the other where it listens. That is always true
// for a joiner, since the operator gave it an address, and for all nodes until one moves.
func (t *timed) connected(a, b *host) bool {
	dials := func(from, to *host) bool {
		return from.Standing == replica.StandingJoiner || from.toldToJoin ||
			from.scheduler.PeersToDial(from.book)[to.ID()] == to.addr()
	}
	return !t.anyMoved || dials(a, b) || dials(b, a)
}

// exchangeAddresses does what the hellos of real connections do.
func (t *timed) exchangeAddresses() {
	for _, h := range t.hosts {
		if !h.Up {
			continue
		}
		var heard []string
		for _, peer := range t.hosts {
			if peer.Up && !t.net.IsCut(peer.ID(), h.ID()) && t.connected(h, peer) && t.without != addressReplication {
				h.book.NoteAddress(peer.ID(), peer.addr())
				heard = append(heard, peer.ID())
			}
		}
		h.book.NoteConfiguration(h.ListedMembers(), func(id string) bool { return slices.Contains(heard, id) })
	}
}

// move restarts a node at a new address, as the manual allows: when every member is ready.
func (r *run) move(h *host) {
	leader := r.leader()
	if leader == nil || !leader.Configuration.Has(h.ID()) || len(leader.Limbo()) > 0 {
		return
	}
	for _, member := range leader.Configuration {
		if other := r.host(member.ID); other.scheduler.Ready() != nil || other.Commit != leader.Commit {
			return
		}
	}
	r.exchangeAddresses()
	r.anyMoved = true
	h.moves++
	r.schedule(r.start(h.ID()))
}

// stranded reports that a node has moved, and that every other member it knows of has stopped
// for good. Then nobody may know where it listens, and the manual has the operator give it --join.
func (r *run) stranded(h *host) bool {
	known := h.ListedMembers()
	return h.moves > 0 && len(known) > 1 && !slices.ContainsFunc(known, func(m replica.Member) bool {
		return m.ID != h.ID() && !r.host(m.ID).retired
	})
}

// checkConnections runs at rest. Any voter may be asked to lead, so each must reach all others.
func (r *run) checkConnections(members replica.Configuration) {
	for i, a := range members {
		for _, b := range members[:i] {
			r.history.require(r.connected(r.host(a.ID), r.host(b.ID)), "MembersCanConnect",
				"neither of %s and %s knows where the other listens", a.ID, b.ID)
		}
	}
}
