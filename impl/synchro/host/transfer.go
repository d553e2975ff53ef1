package host

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"time"

	"github.com/tidemark-project/tidemark/impl/platform/codec"
	"github.com/tidemark-project/tidemark/impl/synchro/replica"
)

// A snapshot is one message to the machine. On the wire the leader offers it,
// and the replica pulls its data a chunk at a time. Only when all of that is on
// the replica's disk does its machine receive the message.
type transfers struct {
	serving map[string]*transfer // by replica
	fetch   *transfer
}

type transfer struct {
	peer, id string
	pieces   chan []byte
	busy     chan struct{} // the replica is still receiving the last chunk
	cancel   context.CancelFunc
	header   *replica.Message
}

// piece is the body of an offer, a pull, a chunk or a sign of being busy.
type piece struct {
	transfer string
	cluster  string // in an offer
	data     []byte // the message, nothing, or the chunk
}

func (p piece) frame(kind byte) []byte {
	return codec.AppendBytes(codec.AppendBytes(codec.AppendBytes([]byte{kind}, p.transfer), p.cluster), p.data)
}

func decodePiece(data []byte) (piece, error) {
	r := codec.NewReader(data)
	return piece{r.Text(), r.Text(), r.Bytes()}, r.Finish()
}

func (n *Node) transferEvent(from string, kind byte, p piece) (event func(), err error) {
	switch kind {
	case frameOffer:
		header, err := decodeMessage(from, p.data)
		return func() { n.accept(p, header) }, err
	case framePull:
		return func() { n.serving[from].take(from, p) }, nil
	case frameBusy:
		return func() { n.serving[from].extend(p) }, nil
	case frameChunk:
		return func() { n.fetch.take(from, p) }, nil
	default:
		return nil, fmt.Errorf("its kind is %d", kind)
	}
}

func (n *Node) newTransfer(peer, id string) (context.Context, *transfer) {
	ctx, cancel := context.WithCancel(n.life)
	return ctx, &transfer{peer: peer, id: id, pieces: make(chan []byte, 1), busy: make(chan struct{}, 1), cancel: cancel}
}

// take never blocks: the two ends take turns, so one piece is all there can be.
func (t *transfer) take(from string, p piece) {
	if t != nil && t.peer == from && t.id == p.transfer && len(t.pieces) == 0 {
		t.pieces <- p.data
	}
}

func (t *transfer) extend(p piece) {
	if t != nil && t.id == p.transfer && len(t.busy) == 0 {
		t.busy <- struct{}{}
	}
}

// exchange sends the other end a frame and waits for its answer. It times silence,
// and a chunk may take any time on a slow link: the end that sees it arriving
// waits on, and tells the other to.
func (n *Node) exchange(ctx context.Context, t *transfer, frame []byte) ([]byte, error) {
	if err := n.transport.Send(t.peer, frame); err != nil {
		return nil, err
	}
	settings := n.config.Settings
	ticker := time.NewTicker(settings.Heartbeat)
	defer ticker.Stop()
	for heardAt := n.now(); n.now()-heardAt < settings.LinkTimeout+settings.SynchroTimeout; {
		select {
		case data := <-t.pieces:
			return data, nil
		case <-t.busy:
			heardAt = n.now()
		case <-ticker.C:
			if n.transport.Receiving(t.peer) {
				heardAt = n.now()
				_ = n.transport.Send(t.peer, piece{transfer: t.id}.frame(frameBusy)) // the next tick sends another
			}
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
	return nil, errors.New("the other end fell silent")
}

// offer runs before a batch's commits are applied. A leader commits only after
// it has handled the batch's messages, so the store is as the header says.
func (n *Node) offer(header replica.Message) {
	if header.Index != n.applied {
		n.end(fmt.Errorf("a snapshot of row %d is due from a store at row %d", header.Index, n.applied))
		return
	}
	if old := n.serving[header.To]; old != nil {
		old.cancel()
	}
	if n.serving == nil {
		n.serving = map[string]*transfer{}
	}
	ctx, t := n.newTransfer(header.To, randomText())
	n.serving[t.peer] = t
	view, frame := n.store.view(), piece{t.id, n.disk.cluster, header.Append(nil)}.frame(frameOffer)
	n.workers.Go(func() {
		defer n.post(func() {
			if t.cancel(); n.serving[t.peer] == t {
				delete(n.serving, t.peer)
			}
		})
		for chunk := range view.chunks() {
			if _, err := n.exchange(ctx, t, frame); err != nil {
				return // the replica will ask again
			}
			frame = piece{transfer: t.id, data: chunk}.frame(frameChunk)
		}
		_ = n.transport.Send(t.peer, frame) // likewise
	})
}

func (n *Node) accept(offer piece, header *replica.Message) {
	if n.fetch != nil || header.Type != replica.MsgSnapshot || !n.driver.Awaits(header) {
		return
	}
	if header.Index <= n.driver.Commit {
		n.driver.Deliver(n.now(), header) // it holds nothing new
		return
	}
	ctx, t := n.newTransfer(header.From, offer.transfer)
	n.fetch, t.header = t, header
	n.workers.Go(func() {
		fetched := newStore()
		var broken error
		s, err := writeSnapshot(ctx, n.config.Dir, header.Index, n.pull(ctx, t, fetched, &broken))
		n.post(func() {
			t.cancel()
			n.fetch = nil
			switch {
			case err != nil:
				n.log.Warn("a fetch failed, and will start again", "error", errors.Join(broken, err))
			case n.driver.Awaits(header) && header.Index > n.driver.Commit:
				n.install(offer.cluster, header, s, fetched)
			default:
				n.discard(s)
			}
		})
	})
}

// pull yields a transfer's chunks, having put each in a store. It ends early if
// it sets *broken.
func (n *Node) pull(ctx context.Context, t *transfer, into *store, broken *error) iter.Seq[[]byte] {
	return func(yield func([]byte) bool) {
		for {
			chunk, err := n.exchange(ctx, t, piece{transfer: t.id}.frame(framePull))
			if err == nil {
				err = into.apply(chunk)
			}
			if *broken = err; err != nil || !yield(chunk) {
				return
			}
		}
	}
}

func (n *Node) install(cluster string, header *replica.Message, s snapshot, fetched *store) {
	commit := n.driver.Commit
	if term, known := fetched.termAt(commit); known && term != n.driver.TermAt(commit) {
		n.stopForFork(fmt.Sprintf("row %d is of term %d here, and of term %d in the leader's snapshot", commit, n.driver.TermAt(commit), term))
		return
	}
	n.driver.Deliver(n.now(), header)
	n.driver.Checkpoint()
	n.disk.restart(cluster, s)
	n.cluster.Store(&cluster)
	n.store, n.applied, n.logged = fetched, s.index, 0
	n.driver.Applied(n.applied, n.store.digest)
}

// watchFetch keeps the link up for as long as its snapshot is on the way.
func (n *Node) watchFetch() {
	switch {
	case n.fetch == nil:
	case n.driver.Awaits(n.fetch.header):
		n.driver.KeepAlive(n.now())
	default:
		n.fetch.cancel()
	}
}
