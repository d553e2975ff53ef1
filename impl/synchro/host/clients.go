package host

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"unicode/utf8"

	"github.com/tidemark-project/tidemark/impl/platform/machine"
	"github.com/tidemark-project/tidemark/impl/synchro/datadir"
	"github.com/tidemark-project/tidemark/impl/synchro/replica"
	"github.com/tidemark-project/tidemark/impl/synchro/store"
)

// Errors of Put, Delete and Get. Only after ErrUnknown may a write have taken effect.
var (
	ErrNotLeader = errors.New("this node does not lead")
	ErrUnknown   = errors.New("no quorum confirmed the request in time; a write may still commit")
	ErrTooLarge  = fmt.Errorf("a key may have %d bytes, and a value %d", MaxKey, MaxValue)
	ErrNotText   = errors.New("a key must be UTF-8") // or HTTP could not name it
)

// Limits on what the leader has in its limbo. Requests beyond them wait, and
// then share a row.
const (
	maxProposals  = 4
	proposalBytes = 512 << 10
)

// clients are the calls that wait for the loop.
type clients struct {
	queue     []*request // not in the log yet
	proposals []proposal // in the limbo, in order of index, and all of one term
	watchers  []*watcher
	removals  []*removal
}

type operation uint8

const (
	opGet operation = iota
	opPut
	opDelete
)

// request is one call of a client. A get adds nothing to its transaction, but waits for
// it to commit like a put. So reads are linearizable, and the model's Write covers them.
type request struct {
	ctx        context.Context
	op         operation
	key, value string
	found      bool
	done       chan error
}

// proposal is a transaction in the log, and the requests that wait for it.
type proposal struct {
	index, term uint64
	requests    []*request
}

// Put sets a key, and returns once a quorum has that on disk.
func (n *Node) Put(ctx context.Context, key, value string) error {
	return n.submit(ctx, &request{op: opPut, key: key, value: value})
}

// Delete removes a key if it exists, and returns once a quorum has that on disk.
func (n *Node) Delete(ctx context.Context, key string) error {
	return n.submit(ctx, &request{op: opDelete, key: key})
}

// Get reads a key. It sees every put that returned before it was called.
func (n *Node) Get(ctx context.Context, key string) (value string, found bool, err error) {
	r := &request{key: key}
	if err := n.submit(ctx, r); err != nil {
		return "", false, err
	}
	return r.value, r.found, nil
}

func (n *Node) submit(ctx context.Context, r *request) error {
	if len(r.key) > MaxKey || len(r.value) > MaxValue {
		return ErrTooLarge
	}
	if !utf8.ValidString(r.key) {
		return ErrNotText
	}
	if n.ctx.Err() != nil {
		return ErrStopped
	}
	ctx, cancel := context.WithTimeout(ctx, n.config.Settings.SynchroTimeout)
	defer cancel()
	r.ctx, r.done = ctx, make(chan error, 1)
	n.post(func() { n.queue = append(n.queue, r) })
	select {
	case err := <-r.done:
		return err
	case <-ctx.Done():
		return ErrUnknown
	case <-n.ctx.Done():
		return errors.Join(ErrUnknown, ErrStopped)
	}
}

func (n *Node) notLeader() error {
	if leader := n.scheduler.Leader(); leader != "" {
		return fmt.Errorf("%w; %s does", ErrNotLeader, datadir.NameOf(leader))
	}
	return fmt.Errorf("%w, and knows of no leader", ErrNotLeader)
}

// propose packs the queued requests into transactions. It fails those that this node, having lost the lead, cannot finish.
func (n *Node) propose() {
	if len(n.proposals) > 0 && (n.scheduler.Role != replica.Leader || n.proposals[0].term != n.scheduler.Term) {
		for _, p := range n.proposals {
			answer(p.requests, ErrUnknown)
		}
		n.proposals = nil
	}
	if len(n.queue) > 0 && n.scheduler.Role != replica.Leader {
		answer(n.queue, n.notLeader())
		n.queue = nil
	}
	n.queue = slices.DeleteFunc(n.queue, func(r *request) bool { return r.ctx.Err() != nil })
	for len(n.queue) > 0 && len(n.proposals) < maxProposals && n.scheduler.Accepting() {
		var puts []byte
		taken := 0
		for ; taken < len(n.queue) && len(puts) < proposalBytes; taken++ {
			switch r := n.queue[taken]; r.op {
			case opPut:
				puts = store.AppendPut(puts, r.key, r.value)
			case opDelete:
				puts = store.AppendDelete(puts, r.key)
			}
		}
		err := n.scheduler.Write(puts)
		machine.Assert(err == nil, "a node that accepts writes can write")
		n.proposals = append(n.proposals, proposal{n.scheduler.End(), n.scheduler.Term, slices.Clone(n.queue[:taken])})
		n.queue = slices.Delete(n.queue, 0, taken)
	}
}

func answer(requests []*request, err error) {
	for _, r := range requests {
		r.done <- err
	}
}

// answerCommitted runs when a row has been applied. Its requests were concurrent,
// so it is linearizable to answer all its gets after all its writes.
func (n *Node) answerCommitted(index, term uint64) {
	if len(n.proposals) == 0 || n.proposals[0].index != index || n.proposals[0].term != term {
		return
	}
	for _, r := range n.proposals[0].requests {
		if r.op == opGet {
			r.value, r.found = n.store.Get(r.key)
		}
	}
	answer(n.proposals[0].requests, nil)
	n.proposals = slices.Delete(n.proposals, 0, 1)
	if len(n.queue) > 0 && len(n.events) == 0 {
		go n.post(func() {}) // there is room for them now, so do not wait for a tick
	}
}
