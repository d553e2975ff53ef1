package host

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync/atomic"
	"time"

	"github.com/tidemark-project/tidemark/impl/platform/transport"
	"github.com/tidemark-project/tidemark/impl/synchro/replica"
	"github.com/tidemark-project/tidemark/impl/synchro/scheduler"
)

// A frame between members starts with one of these bytes.
const (
	frameMessage = iota
	frameOffer
	framePull
	frameChunk
	frameBusy
	frameReplace
	frameReplaced
)

// network finds the members, whom the replica knows only by id.
type network struct {
	transport  *transport.Transport
	advertised string
	cluster    atomic.Pointer[string] // for the transport's goroutines

	book    scheduler.AddressBook
	dialled map[string]string // the addresses that the transport was last given, by id

	seed     string        // the id found at seedAddr
	seedDue  time.Duration // when it may dial the seed again
	warnedOf string        // the value in the last warnOnce
	frame    []byte        // a buffer for send
}

// protocolVersion is that of the frames in spec/synchro/formats.md.
const protocolVersion = 2

func (n *Node) transportConfig(id string) transport.Config {
	return transport.Config{
		Name: id, Key: n.config.Key, Addr: n.config.Listen, Advertise: n.config.Advertise,
		Protocol: "synchro", Version: protocolVersion, Logger: n.log,
		// Two clusters that share a key must not mix. A node without data belongs to none yet.
		Settings: func() map[string]string {
			if cluster := *n.cluster.Load(); cluster != "" {
				return map[string]string{"cluster": cluster}
			}
			return nil
		},
	}
}

func (n *Node) listen() (err error) {
	n.book = scheduler.AddressBook{}
	maps.Copy(n.book, n.dir.Identity.Peers)
	n.cluster.Store(new(n.dir.Cluster()))
	config := n.transportConfig(n.dir.Identity.ID)
	config.OnTwin = func(err error) { n.stop(err) }
	config.OnConnect = func(peer transport.Hello) {
		go n.post(func() { n.book.NoteAddress(peer.Name, peer.Addr) })
	}
	n.transport, err = transport.Listen(config, n.receive)
	if err == nil {
		n.advertised = cmp.Or(n.config.Advertise, n.transport.Addr())
	}
	return err
}

// receive runs on the transport's goroutines.
func (n *Node) receive(from string, frame []byte) {
	event, err := n.decodeFrame(from, frame)
	if err != nil {
		n.log.Warn("dropped a malformed frame", "from", from, "error", err)
		return
	}
	n.post(event)
}

func (n *Node) decodeFrame(from string, frame []byte) (event func(), err error) {
	if len(frame) == 0 {
		return nil, errors.New("it is empty")
	}
	if frame[0] == frameReplace {
		oldID := string(frame[1:])
		return func() { n.workers.Go(func() { n.answerReplace(from, oldID) }) }, nil
	}
	if frame[0] != frameMessage {
		p, err := decodeTransferFrame(frame[1:])
		if err != nil {
			return nil, err
		}
		return n.transferEvent(from, frame[0], p)
	}
	msg, err := decodeMessage(from, frame[1:])
	if err == nil && msg.Type == replica.MsgSnapshot {
		err = errors.New("a snapshot comes without its data")
	}
	return func() { n.deliver(msg) }, err
}

func decodeMessage(from string, data []byte) (*replica.Message, error) {
	msg, err := replica.DecodeMessage(data)
	if err == nil && msg.From != from {
		err = fmt.Errorf("it claims to be from %q", msg.From)
	}
	return msg, err
}

// send sends a batch's messages. The protocol survives the loss of any,
// so it ignores the transport's errors.
func (n *Node) send(messages []replica.Message) {
	for _, msg := range messages {
		if msg.Type == replica.MsgSnapshot {
			n.offer(msg)
			continue
		}
		n.book.CorrectHint(&msg)
		toSeed := msg.To == ""
		if toSeed {
			msg.To = n.seed
		}
		n.frame = msg.Append(append(n.frame[:0], frameMessage))
		if err := n.transport.Send(msg.To, n.frame); err != nil && toSeed {
			n.dialSeed()
		}
	}
}

func (n *Node) connected(id string) bool { return slices.Contains(n.transport.Connected(), id) }

// keepDialling has the transport stay connected to the nodes that the scheduler names.
func (n *Node) keepDialling() {
	n.book.NoteConfiguration(n.scheduler.ListedMembers(), n.connected)
	peers := n.scheduler.PeersToDial(n.book)
	if !maps.Equal(peers, n.dialled) {
		n.dialled = peers
		n.transport.SetPeers(maps.Clone(peers))
	}
}

// seedAddr is where the node asks for the leader when no member tells it.
func (n *Node) seedAddr() string { return cmp.Or(n.config.Join, n.dir.Identity.Seed) }

// dialSeed finds out which node listens at the seed address. A joiner that is turned away there stops.
func (n *Node) dialSeed() {
	addr := n.seedAddr()
	if addr == "" || n.now() < n.seedDue {
		return
	}
	n.seedDue = n.now() + n.config.Settings.LinkTimeout/2
	n.workers.Go(func() {
		hello, err := n.transport.Dial(n.ctx, addr)
		n.post(func() {
			var refused *transport.RefusedError
			switch turnedAway := errors.Is(err, transport.ErrWrongKey) || errors.As(err, &refused); {
			case err == nil:
				n.seed = hello.Name
			case turnedAway && n.scheduler.Startup == replica.Pending:
				n.stop(fmt.Errorf("joining %s: %w", addr, err))
			default:
				n.warnOnce("cannot reach the member to join, and will keep trying", "error", err.Error())
			}
		})
	})
}

// warnOnce keeps a retry loop from filling the log.
func (n *Node) warnOnce(text, key, value string) {
	if n.warnedOf != value {
		n.warnedOf = value
		n.log.Warn(text, key, value)
	}
}
