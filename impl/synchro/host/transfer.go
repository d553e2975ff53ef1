package host

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"time"

	"github.com/tidemark-project/tidemark/impl/platform/codec"
	"github.com/tidemark-project/tidemark/impl/synchro/datadir"
	"github.com/tidemark-project/tidemark/impl/synchro/replica"
	"github.com/tidemark-project/tidemark/impl/synchro/store"
)

// transfers are the snapshots under way. To the protocol, a snapshot is one message. On the
// wire the leader offers it, and the follower pulls its data a chunk at a time. The message
// is delivered only once all of the data is on the follower's disk.
type transfers struct {
	serving map[string]*transfer // by follower
	fetch   *transfer            // the one that this node is pulling, or nil
}

// transfer is one end of a snapshot's way from one node to another.
type transfer struct {
	peer, id string
	received chan []byte   // the data of the other end's pulls or chunks
	busy     chan struct{} // the follower is still receiving the last chunk
	cancel   context.CancelFunc
	header   *replica.Message // at the end that fetches
}

// transferFrame is the body of an offer, a pull, a chunk or a sign of being busy.
type transferFrame struct {
	transfer string
	cluster  string // in an offer
	data     []byte // the snapshot's message in an offer, and the bytes in a chunk; otherwise empty
}

func (p transferFrame) frame(kind byte) []byte {
	return codec.AppendBytes(codec.AppendBytes(codec.AppendBytes([]byte{kind}, p.transfer), p.cluster), p.data)
}

func decodeTransferFrame(data []byte) (transferFrame, error) {
	r := codec.NewReader(data)
	return transferFrame{r.Text(), r.Text(), r.Bytes()}, r.Finish()
}

func (n *Node) transferEvent(from string, kind byte, p transferFrame) (event func(), err error) {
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
	ctx, cancel := context.WithCancel(n.ctx)
	return ctx, &transfer{peer: peer, id: id, received: make(chan []byte, 1), busy: make(chan struct{}, 1), cancel: cancel}
}

// take passes a frame to the transfer that it belongs to. It never blocks: the two
// ends take turns, so no second frame can be waiting.
func (t *transfer) take(from string, p transferFrame) {
	if t != nil && t.peer == from && t.id == p.transfer && len(t.received) == 0 {
		t.received <- p.data
	}
}

// extend restarts the wait for the other end.
func (t *transfer) extend(p transferFrame) {
	if t != nil && t.id == p.transfer && len(t.busy) == 0 {
		t.busy <- struct{}{}
	}
}

// exchange sends the other end a frame and waits for its answer. It gives up only after
// a silence. A chunk may take any time on a slow link, so the end that sees one arriving
// keeps waiting, and sends frameBusy so that the other does too.
func (n *Node) exchange(ctx context.Context, t *transfer, frame []byte) ([]byte, error) {
	if err := n.transport.Send(t.peer, frame); err != nil {
		return nil, err
	}
	settings := n.config.Settings
	ticker := time.NewTicker(settings.Heartbeat)
	defer ticker.Stop()
	for heardAt := n.now(); n.now()-heardAt < settings.LinkTimeout+settings.SynchroTimeout; {
		select {
		case data := <-t.received:
			return data, nil
		case <-t.busy:
			heardAt = n.now()
		case <-ticker.C:
			if n.transport.Receiving(t.peer) {
				heardAt = n.now()
				_ = n.transport.Send(t.peer, transferFrame{transfer: t.id}.frame(frameBusy)) // the next tick sends another
			}
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
	return nil, errors.New("the other end fell silent")
}

// offer begins to serve a snapshot of the store. The store holds exactly the rows up to
// header.Index: a batch handles its messages before it commits, and sends them before it applies new
// rows.
func (n *Node) offer(header replica.Message) {
	if header.Index != n.applied {
		n.stop(fmt.Errorf("a snapshot of row %d is due from a store at row %d", header.Index, n.applied))
		return
	}
	if old := n.serving[header.To]; old != nil {
		old.cancel()
	}
	if n.serving == nil {
		n.serving = map[string]*transfer{}
	}
	ctx, t := n.newTransfer(header.To, datadir.RandomText())
	n.serving[t.peer] = t
	view, frame := n.store.View(), transferFrame{t.id, n.dir.Cluster(), header.Append(nil)}.frame(frameOffer)
	n.workers.Go(func() {
		defer n.post(func() {
			t.cancel()
			if n.serving[t.peer] == t {
				delete(n.serving, t.peer)
			}
		})
		for chunk := range view.Chunks() {
			if _, err := n.exchange(ctx, t, frame); err != nil {
				return // the follower will ask again
			}
			frame = transferFrame{transfer: t.id, data: chunk}.frame(frameChunk)
		}
		_ = n.transport.Send(t.peer, frame) // if it is lost, the follower will ask again
	})
}

// accept begins to pull a snapshot that the replica awaits.
func (n *Node) accept(offer transferFrame, header *replica.Message) {
	if n.fetch != nil || header.Type != replica.MsgSnapshot || !n.scheduler.AwaitsSnapshot(header) {
		return
	}
	if header.Index <= n.scheduler.Commit {
		n.deliver(header) // it holds nothing new
		return
	}
	ctx, t := n.newTransfer(header.From, offer.transfer)
	n.fetch, t.header = t, header
	n.workers.Go(func() {
		fetched := &store.Store{}
		var pullErr error
		s, err := n.dir.WriteSnapshot(ctx, header.Index, n.pull(ctx, t, fetched, &pullErr))
		n.post(func() {
			t.cancel()
			n.fetch = nil
			switch {
			case err != nil:
				n.log.Warn("a fetch failed, and will start again", "error", errors.Join(pullErr, err))
			case n.scheduler.AwaitsSnapshot(header) && header.Index > n.scheduler.Commit:
				n.install(offer.cluster, header, s, fetched)
			default:
				n.discardSnapshot(s)
			}
		})
	})
}

// pull yields a transfer's chunks, and applies each to a store first. On an error it sets *pullErr
// and ends early.
func (n *Node) pull(ctx context.Context, t *transfer, into *store.Store, pullErr *error) iter.Seq[[]byte] {
	return func(yield func([]byte) bool) {
		for {
			chunk, err := n.exchange(ctx, t, transferFrame{transfer: t.id}.frame(framePull))
			if err == nil {
				err = into.Apply(chunk)
			}
			*pullErr = err
			if err != nil || !yield(chunk) {
				return
			}
		}
	}
}

// install puts a fetched snapshot into use, unless it contradicts what this node has committed (rule J30).
func (n *Node) install(cluster string, header *replica.Message, s datadir.Snapshot, fetched *store.Store) {
	commit := n.scheduler.Commit
	if term, known := fetched.TermAt(commit); known && term != n.scheduler.TermAt(commit) {
		n.stopForFork(fmt.Sprintf("row %d is of term %d here, and of term %d in the leader's snapshot", commit, n.scheduler.TermAt(commit), term))
		return
	}
	n.deliver(header)
	_ = n.scheduler.Checkpoint() // enabled after a first fetch only
	n.dir.Rebase(cluster, s)
	n.cluster.Store(&cluster)
	n.store, n.applied, n.logged = fetched, s.Index, 0
	n.scheduler.Applied(n.applied, n.store.Digest())
}

// watchFetch keeps the link up for as long as its snapshot is on the way.
func (n *Node) watchFetch() {
	switch {
	case n.fetch == nil:
	case n.scheduler.AwaitsSnapshot(n.fetch.header):
		n.keepAlive()
	default:
		n.fetch.cancel()
	}
}
