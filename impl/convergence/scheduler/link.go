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

func (sc *Scheduler) link(name string) *link {
	if sc.links[name] == nil {
		sc.links[name] = &link{}
	}
	return sc.links[name]
}

func (sc *Scheduler) send(to string, id wire.ShardID, message wire.Message) {
	sc.effects.Messages = append(sc.effects.Messages, Packet{to, sc.link(to).codec.Encode(id, message)})
}

// bulky is the size from which an answer can hold up those behind it on a slow link.
const bulky = 8 << 10

// Deliver hands the node a message, and keeps data. One that is malformed is
// logged and dropped.
func (sc *Scheduler) Deliver(from string, data []byte) error {
	if !sc.config.Clustered || from == sc.config.Name {
		return nil
	}
	l := sc.link(from)
	l.heard, l.heardAt = true, sc.env.Now.Elapsed
	id, message, err := l.codec.Decode(data)
	if roster, is := message.(wire.Roster); is {
		return sc.receiveRoster(from, roster)
	}
	if clock, is := message.(wire.Clock); is {
		sc.receiveClock(from, clock)
		return nil
	}
	s := sc.shard(id)
	if query, is := message.(wire.Query); is && s != nil {
		sc.answerQuery(from, s, query)
		return nil
	}
	if progress, is := message.(wire.Progress); is && s != nil {
		sc.receiveProgress(from, s, progress)
		return nil
	}
	if ask, is := message.(wire.Ask); is && s != nil && len(ask.Applied) > 0 {
		s.usedElsewhere = true
	}
	switch push, isPush := message.(wire.Push); {
	case errors.Is(err, wire.ErrUnknownBase):
	case err != nil || s == nil:
		sc.env.Logger.Warn("dropped a bad message", "peer", from, "shard", id.String(), "error", err)
	case isPush && !push.Guided && sc.congested(s): // a round will fetch it
	default:
		if len(data) > bulky && (!isPush || push.Guided) {
			for _, other := range sc.shards {
				other.LinkIsBusy(from)
			}
		}
		again, err := s.Deliver(from, message)
		if again {
			l.schedule(s)
		}
		return sc.collect(s, err)
	}
	return nil
}

// Connected says that a connection to a node is new. Questions sent before it
// will get no answer, so the rounds start again at once.
func (sc *Scheduler) Connected(name string) error {
	l := sc.link(name)
	l.codec = wire.Link{}
	sc.send(name, wire.ShardID{}, sc.roster.message())
	sc.query(name)
	for _, s := range l.syncing {
		if err := s.AbandonRound(name); !errors.Is(err, machine.ErrNotEnabled) {
			if err := sc.collect(s, err); err != nil {
				return err
			}
		}
	}
	sc.Sync(name)
	return nil
}
