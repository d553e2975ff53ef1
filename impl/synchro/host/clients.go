package host

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"unicode/utf8"

	"github.com/tidemark-project/tidemark/impl/synchro/replica"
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
	queue     []*request
	proposals []proposal // in order of index
	watchers  []*watcher
	removals  []*removal
}

type operation uint8

const (
	opGet operation = iota
	opPut
	opDelete
)

// request is one call of a client. A get goes through the log too, as a part of a
// transaction that writes nothing for it, so the model's Write covers reads.
type request struct {
	ctx        context.Context
	op         operation
	key, value string
	found      bool
	done       chan error
}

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
	if n.life.Err() != nil {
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
	case <-n.life.Done():
		return errors.Join(ErrUnknown, ErrStopped)
	}
}

func (n *Node) notLeader() error {
	if leader := n.driver.Leader(); leader != "" {
		return fmt.Errorf("%w; %s does", ErrNotLeader, nameOf(leader))
	}
	return fmt.Errorf("%w, and knows of no leader", ErrNotLeader)
}

func (n *Node) propose() {
	if len(n.proposals) > 0 && (n.driver.Office != replica.Leader || n.proposals[0].term != n.driver.Term) {
		for _, p := range n.proposals {
			answer(p.requests, ErrUnknown)
		}
		n.proposals = nil
	}
	if len(n.queue) > 0 && n.driver.Office != replica.Leader {
		answer(n.queue, n.notLeader())
		n.queue = nil
	}
	n.queue = slices.DeleteFunc(n.queue, func(r *request) bool { return r.ctx.Err() != nil })
	for len(n.queue) > 0 && len(n.proposals) < maxProposals && n.driver.Accepting() {
		var puts []byte
		taken := 0
		for ; taken < len(n.queue) && len(puts) < proposalBytes; taken++ {
			switch r := n.queue[taken]; r.op {
			case opPut:
				puts = appendPut(puts, r.key, r.value)
			case opDelete:
				puts = appendPut(puts, deleteKey, r.key)
			}
		}
		n.driver.Write(puts)
		n.proposals = append(n.proposals, proposal{n.driver.End(), n.driver.Term, slices.Clone(n.queue[:taken])})
		n.queue = slices.Delete(n.queue, 0, taken)
	}
}

func answer(requests []*request, err error) {
	for _, r := range requests {
		r.done <- err
	}
}

// answerCommitted runs when a row has been applied. Its requests were all under
// way at once, so its gets may as well come after its writes.
func (n *Node) answerCommitted(index, term uint64) {
	if len(n.proposals) == 0 || n.proposals[0].index != index || n.proposals[0].term != term {
		return
	}
	for _, r := range n.proposals[0].requests {
		if r.op == opGet {
			r.value, r.found = n.store.get(r.key)
		}
	}
	answer(n.proposals[0].requests, nil)
	n.proposals = slices.Delete(n.proposals, 0, 1)
	if len(n.queue) > 0 && len(n.events) == 0 {
		go n.post(func() {}) // there is room for them now, so do not wait for a tick
	}
}
