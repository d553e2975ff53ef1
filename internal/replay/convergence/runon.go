package convergence

import (
	"cmp"
	"errors"

	"github.com/tidemark-project/tidemark/impl/convergence/replica"
	"github.com/tidemark-project/tidemark/impl/platform/machine"
)

// RunOn continues the run without the model. For this many rounds, every replica syncs with every
// member and follows its own policy, on a network and disks that lose nothing. No step of the model
// can follow it.
func (c *Cluster) RunOn(rounds int) error {
	for range rounds {
		for _, h := range c.hosts {
			for _, member := range h.Members() {
				if err := c.syncWith(h, member); err != nil {
					return err
				}
			}
		}
	}
	return nil
}

// syncWith runs one round, and one transfer of a snapshot if that is owed, to their ends.
func (c *Cluster) syncWith(h *host, member string) error {
	if err := c.runToQuiescence(); err != nil {
		return err
	}
	if err := h.Sync(member); err != nil {
		return err
	}
	if err := machine.IfEnabled(h.RequestSnapshot(member)); err != nil {
		return err
	}
	return c.runToQuiescence()
}

// runToQuiescence goes on until no replica takes a step.
func (c *Cluster) runToQuiescence() error {
	const limit = 1000
	for range limit {
		before := len(c.steps)
		for _, h := range c.hosts {
			if err := h.work(); err != nil {
				return err
			}
		}
		messages := c.net
		c.net = nil
		for _, m := range messages {
			if _, err := c.host(m.envelope.To).Deliver(m.from, m.envelope.Message); err != nil {
				return err
			}
		}
		if len(messages) == 0 && len(c.steps) == before {
			return nil
		}
	}
	return errors.New("the replicas never come to rest")
}

// work lets a replica do all that it can alone, and completes its writes to the disk.
func (h *host) work() (err error) {
	for more := true; more && err == nil; {
		more, err = h.Work()
	}
	if unsaved, _ := h.NeedsCheckpoint(); unsaved && err == nil {
		err = machine.IfEnabled(h.Checkpoint())
	}
	h.post(h.collect())
	return cmp.Or(err, machine.IfEnabled(h.persist(len(h.queue))), machine.IfEnabled(h.checkpointDone()))
}

func (h *host) post(envelopes []replica.Envelope) {
	for _, envelope := range envelopes {
		h.cluster.net = append(h.cluster.net, message{from: h.name, envelope: envelope})
	}
}
