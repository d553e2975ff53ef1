package scheduler

import (
	"errors"
	"time"

	"github.com/tidemark-project/tidemark/impl/convergence/wire"
	"github.com/tidemark-project/tidemark/impl/platform/machine"
)

// link is what a node keeps about another, across all shards.
type link struct {
	codec   wire.Link
	due     []*shard // waiting for a round, first come first served, so none starves
	syncing []*shard

	heard    bool          // a message has come from it in this run
	heardAt  time.Duration // and when the last one did
	listedAt time.Duration // when it last became a member

	rosterAt time.Duration
	tables   []wire.Table // those that it had opened then
	skew     skew
}

func (n *Node) link(name string) *link {
	if n.links[name] == nil {
		n.links[name] = &link{}
	}
	return n.links[name]
}

func (n *Node) send(to string, id wire.ShardID, message wire.Message) {
	n.effects.Messages = append(n.effects.Messages, Packet{to, n.link(to).codec.Encode(id, message)})
}

// bulky is the size from which an answer can hold up those behind it on a slow link.
const bulky = 8 << 10

// Deliver hands the node a message, and keeps data. One that is malformed is
// logged and dropped.
func (n *Node) Deliver(from string, data []byte) error {
	if !n.config.Clustered || from == n.config.Name {
		return nil
	}
	l := n.link(from)
	l.heard, l.heardAt = true, n.env.Now.Elapsed
	id, message, err := l.codec.Decode(data)
	if roster, is := message.(wire.Roster); is {
		return n.receiveRoster(from, roster)
	}
	if clock, is := message.(wire.Clock); is {
		n.receiveClock(from, clock)
		return nil
	}
	s := n.shard(id)
	if query, is := message.(wire.Query); is && s != nil {
		n.answerQuery(from, s, query)
		return nil
	}
	if progress, is := message.(wire.Progress); is && s != nil {
		n.receiveProgress(from, s, progress)
		return nil
	}
	if ask, is := message.(wire.Ask); is && s != nil && len(ask.Applied) > 0 {
		s.usedElsewhere = true
	}
	switch push, isPush := message.(wire.Push); {
	case errors.Is(err, wire.ErrUnknownBase):
	case err != nil || s == nil:
		n.env.Logger.Warn("dropped a bad message", "peer", from, "shard", id.String(), "error", err)
	case isPush && !push.Guided && n.congested(s): // a round will fetch it
	default:
		if len(data) > bulky && (!isPush || push.Guided) {
			for _, other := range n.shards {
				other.LinkIsBusy(from)
			}
		}
		again, err := s.Deliver(from, message)
		if again {
			l.schedule(s)
		}
		return n.collect(s, err)
	}
	return nil
}

// Connected says that a connection to a node is new. Questions sent before it
// will get no answer, so the rounds start again at once.
func (n *Node) Connected(name string) error {
	l := n.link(name)
	l.codec = wire.Link{}
	n.send(name, wire.ShardID{}, n.roster.message())
	n.query(name)
	for _, s := range l.syncing {
		if err := s.AbandonRound(name); !errors.Is(err, machine.ErrNotEnabled) {
			if err := n.collect(s, err); err != nil {
				return err
			}
		}
	}
	n.Sync(name)
	return nil
}
