package host

import (
	"fmt"
	"time"

	"github.com/tidemark-project/tidemark/impl/synchro/replica"
)

func (n *Node) now() time.Duration { return time.Since(n.began) }

// post has the loop run an event, unless the node stops first.
func (n *Node) post(event func()) {
	select {
	case n.events <- event:
	case <-n.life.Done():
	}
}

// maxEvents bounds a batch, and the queue beyond which senders wait.
const maxEvents = 4096

func (n *Node) loop() {
	ticker := time.NewTicker(n.config.Settings.Heartbeat / 4)
	defer ticker.Stop()
	for n.life.Err() == nil {
		select {
		case event := <-n.events:
			event()
		case <-ticker.C:
		case <-n.life.Done():
		}
		for range len(n.events) {
			(<-n.events)()
		}
		n.damage = n.batch()
		switch {
		case n.damage != nil:
			n.end(n.damage)
		case n.driver.Removed():
			n.end(removedError(n.config))
		case n.driver.Diverged():
			n.stopForFork(divergence)
		case n.driver.Startup == replica.ErrSplitBrain:
			n.stopForFork(fmt.Sprintf("the leader lacks row %d, of term %d", n.driver.Commit, n.driver.TermAt(n.driver.Commit)))
		case !n.driver.Up:
			n.end(n.refusedError())
		}
	}
}

// batch takes the steps that are due, stores them, and releases their effects.
func (n *Node) batch() error {
	n.watchFetch()
	if n.transport.Receiving(n.driver.Upstream) {
		n.driver.KeepAlive(n.now())
	}
	n.propose()
	n.pursueRemovals()
	for again := true; again; {
		again = n.driver.Advance(n.now())
	}
	if err := n.save(); err != nil {
		return err
	}
	n.keepDialling()
	if err := n.updateIdentity(); err != nil {
		return err
	}
	if n.driver.Diverged() {
		return nil // its acknowledgements would vouch for the wrong rows
	}
	n.send()
	if err := n.apply(); err != nil {
		return err
	}
	if n.driver.Diverged() {
		return n.updateIdentity()
	}
	n.answerWatchers()
	return n.startCheckpoint()
}

func (n *Node) save() error {
	lines, err := n.trace.lines()
	if err != nil {
		return err
	}
	update, changed := n.driver.Unsaved()
	if replaced := n.disk.stored.snapshot; changed || n.disk.layout != n.disk.stored {
		if n.disk.restarting() {
			update = n.driver.Since(n.driver.Base)
		} else if !changed {
			update = n.driver.Since(n.driver.End())
		}
		if _, err = n.disk.save(update, lines); err != nil {
			return err
		}
		if replaced != n.disk.snapshot {
			n.discard(replaced)
		}
	}
	return n.trace.write()
}

func (n *Node) apply() error {
	for n.applied < n.driver.Commit {
		n.applied++
		row := n.driver.Row(n.applied)
		if err := n.store.apply(row.Data); err != nil {
			return fmt.Errorf("row %d: %w", n.applied, err)
		}
		if row.Kind == replica.KindPromote {
			n.store.terms = append(n.store.terms, termStart{n.applied, row.Term})
		}
		n.driver.Applied(n.applied, n.store.digest)
		n.logged += len(row.Data) + rowOverhead
		n.answerCommitted(n.applied, row.Term)
	}
	return nil
}

// report logs the steps that an operator wants to know of.
func (n *Node) report(m *replica.Machine, step replica.Step) {
	switch step.Action {
	case "Found", "Promote":
		n.log.Info("leading", "term", m.Term)
	case "Campaign":
		n.log.Info("campaigning", "term", m.Term)
	case "OnSnapshot":
		n.log.Info("fetched a snapshot", "row", m.Base)
	case "Return":
		n.log.Info("started as a member", "role", m.Table.Member(m.ID()).Role)
	case "Enrol":
		n.log.Info("registering a learner", "member", nameOf(step.Peer))
	case "Admit":
		n.log.Info("promoting a learner", "member", nameOf(step.Peer))
	case "Expel":
		n.log.Info("removing a member", "member", nameOf(step.Peer))
	case "Readdress":
		n.log.Info("replicating a new address", "member", nameOf(step.Peer))
	case "OnFork":
		n.noteFork(step.Recv)
	case "OnSubscribe":
		delete(n.forked, step.Recv.From)
	case "OnError":
		n.warnOnce("the leader ended the link", "code", string(step.Recv.Code))
	}
}
