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

// network finds the members, whom the machine knows only by id.
type network struct {
	transport  *transport.Transport
	advertised string
	cluster    atomic.Pointer[string] // for the transport's goroutines

	book    replica.AddressBook
	hinted  replica.Member // the last leader heard of
	dialled map[string]string

	seed     string // the id found at seedAddr
	seedDue  time.Duration
	warnedOf string
	frame    []byte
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
	n.book = replica.AddressBook{}
	maps.Copy(n.book, n.self.Peers)
	n.cluster.Store(new(n.disk.cluster))
	config := n.transportConfig(n.self.ID)
	config.OnTwin = func(err error) { n.end(err) }
	config.OnConnect = func(peer transport.Hello) {
		go n.post(func() { n.book.Hear(peer.Name, peer.Addr) })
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
		p, err := decodePiece(frame[1:])
		if err != nil {
			return nil, err
		}
		return n.transferEvent(from, frame[0], p)
	}
	msg, err := decodeMessage(from, frame[1:])
	if err == nil && msg.Type == replica.MsgSnapshot {
		err = errors.New("a snapshot comes without its data")
	}
	return func() {
		if msg.Type == replica.HintLeader && len(msg.Table) > 0 {
			n.hinted = msg.Table[0]
		}
		n.driver.Deliver(n.now(), msg)
	}, err
}

func decodeMessage(from string, data []byte) (*replica.Message, error) {
	msg, err := replica.DecodeMessage(data)
	if err == nil && msg.From != from {
		err = fmt.Errorf("it claims to be from %q", msg.From)
	}
	return msg, err
}

func (n *Node) addressOf(m replica.Member) string { return cmp.Or(n.book[m.ID].Addr, m.Addr) }

// send releases the machine's messages. The protocol survives the loss of any,
// so it ignores the transport's errors.
func (n *Node) send() {
	for _, msg := range n.driver.Outbox() {
		switch msg.Type {
		case replica.MsgSnapshot:
			n.offer(msg)
			continue
		case replica.HintLeader:
			for i, leader := range msg.Table {
				msg.Table[i].Addr = n.addressOf(leader)
			}
		}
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

func (n *Node) keepDialling() {
	listed := n.driver.Log.Listed()
	n.book.Follow(listed, n.connected)
	peers := map[string]string{}
	if n.hinted.ID != "" {
		peers[n.hinted.ID] = n.addressOf(n.hinted)
	}
	for _, member := range listed {
		peers[member.ID] = n.addressOf(member)
	}
	if !maps.Equal(peers, n.dialled) {
		n.dialled = peers
		n.transport.SetPeers(maps.Clone(peers))
	}
}

// seedAddr is where the node asks for the leader when no member tells it.
func (n *Node) seedAddr() string { return cmp.Or(n.config.Join, n.self.Seed) }

func (n *Node) dialSeed() {
	addr := n.seedAddr()
	if addr == "" || n.now() < n.seedDue {
		return
	}
	n.seedDue = n.now() + n.config.Settings.LinkTimeout/2
	n.workers.Go(func() {
		hello, err := n.transport.Dial(n.life, addr)
		n.post(func() {
			var refused *transport.RefusedError
			switch hopeless := errors.Is(err, transport.ErrWrongKey) || errors.As(err, &refused); {
			case err == nil:
				n.seed = hello.Name
			case hopeless && n.driver.Startup == replica.Pending:
				n.end(fmt.Errorf("joining %s: %w", addr, err))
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
