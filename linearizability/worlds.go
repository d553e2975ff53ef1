package linearizability

import (
	"slices"
	"unsafe"
)

// mask is a set of the writes of a black-box shard.
type mask uint32

func (w *write) bit() mask            { return 1 << w.number }
func (m mask) covers(other mask) bool { return other&^m == 0 }

// world is one guess at what a shard holds on every replica.
type world struct {
	issued    mask
	past      [MaxBlackBoxWrites]mask // what each issued write saw
	at        [MaxBlackBoxReplicas]struct{ visible, issued, durable mask }
	seen      [MaxSessions]mask // by each session
	converged bool              // nothing is delivered any more
}

// worlds is the model's state: every guess that the operations so far allow.
type worlds map[world]struct{}

func (ws worlds) add(w world) { ws[w] = struct{}{} }

// deliveries returns what can become of a visible set when any of the offered writes arrive.
func (w *world) deliveries(visible, offered mask, b *budget) []mask {
	outcomes, known := []mask{visible}, map[mask]bool{visible: true}
	for number, past := range w.past {
		bit := mask(1) << number
		if w.converged || offered&w.issued&bit == 0 {
			continue
		}
		for _, before := range outcomes {
			if after := before | bit | past; !known[after] && b.spend(int(unsafe.Sizeof(*w))) {
				known[after] = true
				outcomes = append(outcomes, after)
			}
		}
	}
	return outcomes
}

// caughtUp returns what is visible at a step's replica, once that has all that the step's session has seen.
func (w *world) caughtUp(step clusterStep) mask {
	if step.session == noSession {
		return w.at[step.replica].visible
	}
	return w.at[step.replica].visible | w.seen[step.session]
}

// show adds writes to those that a step's session has seen.
func (w *world) show(step clusterStep, writes mask) {
	if step.session != noSession {
		w.seen[step.session] |= writes
	}
}

// successors adds the worlds that a step can turn w into.
func (c cluster) successors(w world, step clusterStep, b *budget, into worlds) {
	switch here := &w.at[step.replica]; {
	case step.phase == converging:
		c.converge(w, b, into)
	case step.phase == issuing:
		c.issue(w, step, b, into)
	case step.phase == acknowledging:
		if here.issued.covers(step.write.bit()) {
			here.durable |= step.write.bit() | w.past[step.write.number]
			here.visible |= here.durable
			w.show(step, step.write.bit()|w.past[step.write.number])
			into.add(w)
		}
	case step.op.Kind == Read:
		c.read(w, step, b, into)
	case step.op.Kind == Restart:
		here.visible, here.issued = here.durable, 0
		into.add(w)
	case step.op.Kind == Wipe:
		here.visible, here.issued, here.durable = 0, 0, 0
		into.add(w)
	}
}

// converge gives every replica all that any of them shows, and any other issued writes.
func (c cluster) converge(w world, b *budget, into worlds) {
	var anywhere mask
	for _, replica := range w.at {
		anywhere |= replica.visible
	}
	for _, everywhere := range w.deliveries(anywhere, w.issued, b) {
		next := world{issued: w.issued, past: w.past, seen: w.seen, converged: true}
		for i := range c.replicas {
			next.at[i].visible = everywhere
		}
		into.add(next)
	}
}

// issue fixes what a write saw, in each way that it could have.
func (c cluster) issue(w world, step clusterStep, b *budget, into worlds) {
	if w.converged { // a write that never returned, and never happened
		into.add(w)
		return
	}
	here := w.at[step.replica]
	for _, visible := range w.deliveries(w.caughtUp(step), step.matters, b) {
		if (visible|here.issued)&step.unseen != 0 {
			continue
		}
		next := w
		next.issued |= step.write.bit()
		next.past[step.write.number] = visible | here.issued
		next.at[step.replica].visible = visible
		next.at[step.replica].issued |= step.write.bit()
		into.add(next)
	}
}

func (c cluster) read(w world, step clusterStep, b *budget, into worlds) {
	if step.op.Final && !w.converged {
		return
	}
	if w.converged && w.caughtUp(step) != w.at[step.replica].visible {
		return
	}
	outcomes, result := w.deliveries(w.caughtUp(step), step.matters, b), step.op.result()
	slices.Sort(outcomes) // a set comes after its subsets
	var fitting []mask
	for _, visible := range outcomes {
		// Skip this outcome if fewer deliveries explain the read too, since the others can still be delivered later.
		redundant := !c.eager && slices.ContainsFunc(fitting, visible.covers)
		if !redundant && b.spend(0) && c.cell[step.op.Key].value(guessedView{visible, &w}).equal(result) {
			fitting = append(fitting, visible)
		}
	}
	for _, visible := range fitting {
		next := w
		next.at[step.replica].visible = visible
		next.show(step, visible)
		into.add(next)
	}
}

// guessedView is the input to the value rule under one guess: the visible writes, and what
// each of them saw in that world.
type guessedView struct {
	writes mask
	world  *world
}

func (v guessedView) visible(w *write) bool { return v.writes.covers(w.bit()) }
func (v guessedView) saw(later, earlier *write) bool {
	return v.world.past[later.number].covers(earlier.bit())
}
