package host

import (
	"fmt"
	"time"

	"github.com/tidemark-project/tidemark/impl/synchro/datadir"
	"github.com/tidemark-project/tidemark/impl/synchro/replica"
)

func (n *Node) now() time.Duration { return time.Since(n.began) }

// setClock precedes every call of the scheduler that reads the time. Synchro needs no wall clock.
func (n *Node) setClock() { n.clock.Elapsed = n.now() }

// post has the loop run an event, unless the node stops first.
func (n *Node) post(event func()) {
	select {
	case n.events <- event:
	case <-n.ctx.Done():
	}
}

// maxEvents is the most events in one batch. It is also the size of their queue: when that is
// full, senders wait.
const maxEvents = 4096

func (n *Node) loop() {
	ticker := time.NewTicker(n.config.Settings.Heartbeat / 4)
	defer ticker.Stop()
	for n.ctx.Err() == nil {
		select {
		case event := <-n.events:
			event()
		case <-ticker.C:
		case <-n.ctx.Done():
		}
		for range len(n.events) {
			(<-n.events)()
		}
		err := n.batch()
		n.unsaved = err != nil
		switch s := n.scheduler; {
		case err != nil:
			n.stop(err)
		case s.Standing == replica.StandingRemoved:
			n.stop(removedError(n.config))
		case s.Diverged():
			n.stopForFork(divergence)
		case s.Startup == replica.ErrSplitBrain:
			n.stopForFork(fmt.Sprintf("the leader lacks row %d, of term %d", s.Commit, s.TermAt(s.Commit)))
		case !s.Up:
			n.stop(n.refusedError())
		}
	}
}

// batch takes the steps that are due, stores them, and only then sends their
// messages and answers their clients (rule J3).
func (n *Node) batch() error {
	n.watchFetch()
	if n.transport.Receiving(n.scheduler.Upstream) {
		n.keepAlive()
	}
	n.propose()
	n.advanceRemovals()
	if err := n.takeDueSteps(); err != nil {
		return err
	}
	effects := n.scheduler.TakeEffects()
	if err := n.save(effects.Update); err != nil {
		return err
	}
	n.keepDialling()
	if err := n.updateIdentity(); err != nil {
		return err
	}
	if n.scheduler.Diverged() {
		return nil // send nothing: this node's acknowledgements would be for rows that differ from the leader's
	}
	n.send(effects.Messages)
	if err := n.apply(); err != nil {
		return err
	}
	if n.scheduler.Diverged() { // a row just applied has shown it
		return n.updateIdentity()
	}
	n.answerWatchers()
	return n.startCheckpoint()
}

func (n *Node) takeDueSteps() error {
	n.setClock()
	err := n.scheduler.Tick()
	for more := true; more && err == nil; {
		n.setClock()
		more, err = n.scheduler.Work()
	}
	return err
}

func (n *Node) deliver(msg *replica.Message) {
	n.setClock()
	if err := n.scheduler.Deliver(msg.From, msg); err != nil { // decodeMessage has checked the sender
		n.stop(err)
	}
}

func (n *Node) keepAlive() {
	n.setClock()
	n.scheduler.KeepAlive()
}

// save stores a batch in the log, and then its lines in the trace file.
func (n *Node) save(update *replica.Update) error {
	lines, err := n.trace.lines()
	if err != nil {
		return err
	}
	obsolete, err := n.dir.Save(&n.scheduler.Durable, update, lines)
	if err != nil {
		return err
	}
	if obsolete != (datadir.Snapshot{}) {
		n.discardSnapshot(obsolete)
	}
	return n.trace.write()
}

func (n *Node) updateIdentity() error {
	s := n.scheduler
	lifecycle := datadir.Lifecycle{
		Stored: n.dir.HasRecords(), Diverged: s.Diverged(),
		Member: s.Standing != replica.StandingJoiner, Removed: s.Standing == replica.StandingRemoved,
	}
	if s.Data == replica.DataDisk {
		lifecycle.Cluster, lifecycle.Term, lifecycle.Vote = n.dir.Cluster(), s.Term, s.Vote
	}
	return n.dir.UpdateIdentity(lifecycle, n.book.Members())
}

// apply takes the newly committed rows into the store, and answers their clients.
func (n *Node) apply() error {
	for n.applied < n.scheduler.Commit {
		n.applied++
		row := n.scheduler.Row(n.applied)
		if err := n.store.Apply(row.Data); err != nil {
			return fmt.Errorf("row %d: %w", n.applied, err)
		}
		if row.Kind == replica.KindPromote {
			n.store.BeginTerm(n.applied, row.Term)
		}
		n.scheduler.Applied(n.applied, n.store.Digest())
		n.logged += len(row.Data) + rowOverhead
		n.answerCommitted(n.applied, row.Term)
	}
	return nil
}

// logStep logs the steps that an operator wants to know of.
func (n *Node) logStep(r *replica.Replica, step replica.Step) {
	switch step.Action {
	case "Found", "Promote":
		n.log.Info("leading", "term", r.Term)
	case "Campaign":
		n.log.Info("campaigning", "term", r.Term)
	case "OnSnapshot":
		n.log.Info("fetched a snapshot", "row", r.Base)
	case "Return":
		n.log.Info("started as a member", "role", r.Configuration.Member(r.ID()).Suffrage)
	case "Enrol":
		n.log.Info("registering a learner", "member", datadir.NameOf(step.Peer))
	case "Admit":
		n.log.Info("promoting a learner", "member", datadir.NameOf(step.Peer))
	case "Expel":
		n.log.Info("removing a member", "member", datadir.NameOf(step.Peer))
	case "Readdress":
		n.log.Info("replicating a new address", "member", datadir.NameOf(step.Peer))
	case "OnFork":
		n.noteFork(step.Recv)
	case "OnSubscribe":
		delete(n.forked, step.Recv.From)
	case "OnError":
		n.warnOnce("the leader ended the link", "code", string(step.Recv.Code))
	}
}
