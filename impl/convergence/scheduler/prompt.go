package scheduler

import (
	"slices"
	"time"

	"github.com/tidemark-project/tidemark/impl/convergence/frontier"
	"github.com/tidemark-project/tidemark/impl/convergence/wire"
)

// Left to the timers, a member confirms a write after its next checkpoint and its next round with
// the writer. A node at which a caller waits therefore sends a Prompt, and the member takes both
// steps at once (rule M9). If a Prompt or its answer is lost, the timers still do the job.

// A node begins up to promptedBurst checkpoints for prompts as fast as they come, and from then on one
// in each promptedInterval. The prompts that arrive meanwhile share it.
const (
	promptedInterval = 20 * time.Millisecond
	promptedBurst    = 16
)

// prompting is the node's state for the checkpoints that members have prompted.
type prompting struct {
	wanted bool // some shard may need one
	// paidUntil is when the checkpoints so far would have been allowed without any burst.
	paidUntil time.Duration
	wakeAt    time.Duration // the last Effects.WorkAt
}

// receivedPrompt is a member's Prompt that has not been answered.
type receivedPrompt struct {
	from      string
	dot       frontier.Dot
	expiresAt time.Duration // when it is dropped, since the operation may never come
}

// prompt asks the members to confirm the last operation that a queue waits for. A member gets one
// Prompt at a time, so the callers that come meanwhile share the next.
func (sc *Scheduler) prompt(s *shard, q *waitQueue) {
	if q.quorum == AppliedHere {
		return
	}
	last, _ := q.waits.Max()
	dot := q.dot(min(last.seq, s.Frontier().Bound(q.origin))) // the member may have to fetch it from here
	for _, name := range sc.roster.peers() {
		answered := s.ConfirmedBy(name, q.dot(q.prompted[name]))
		if answered && !s.ConfirmedBy(name, dot) {
			q.prompted[name] = dot.Seq
			if sc.connected(name) { // or else promptAgain will follow
				sc.send(name, s.id, wire.Prompt{Dot: dot})
			}
		}
	}
}

// promptAgain forgets the prompts that went to a member on an earlier connection.
func (sc *Scheduler) promptAgain(name string) {
	for _, s := range sc.shards {
		for _, q := range s.waitQueues {
			delete(q.prompted, name)
			sc.wake(s)
		}
	}
}

func (sc *Scheduler) receivePrompt(from string, s *shard, m wire.Prompt) {
	if !slices.Contains(sc.roster.peers(), from) {
		return
	}
	// Keep a member's first and last prompt for an origin. With only the last, a stream of them could put the answer off for ever.
	seen := 0
	s.prompts = slices.DeleteFunc(s.prompts, func(p receivedPrompt) bool {
		if p.from != from || p.dot.Origin != m.Dot.Origin {
			return false
		}
		seen++
		return seen > 1 && p.dot.Seq <= m.Dot.Seq
	})
	s.prompts = append(s.prompts, receivedPrompt{from, m.Dot, sc.env.Now.Elapsed + sc.config.Replica.RoundTimeout})
	if !s.Applied(m.Dot) {
		sc.link(from).schedule(s)
	}
	sc.wake(s)
}

// answerPrompts gives its evidence to each member whose prompt a shard's checkpoint covers.
func (sc *Scheduler) answerPrompts(s *shard) error {
	var answerable []string
	s.prompts = slices.DeleteFunc(s.prompts, func(p receivedPrompt) bool {
		// The evidence travels in an Ask, so it waits for a round under way to end.
		canAnswer := s.Durable().Covers(p.dot) && s.Open() && !s.Syncing(p.from)
		if canAnswer && !slices.Contains(answerable, p.from) {
			answerable = append(answerable, p.from)
		}
		return canAnswer || sc.env.Now.Elapsed >= p.expiresAt
	})
	sc.prompting.wanted = sc.prompting.wanted || s.promptsCheckpoint()
	for _, name := range answerable {
		if err := sc.forwardEffects(s, s.Announce(name)); err != nil {
			return err
		}
	}
	return nil
}

// promptsCheckpoint reports whether a checkpoint of the shard could start, and would answer a prompt.
func (s *shard) promptsCheckpoint() bool {
	unsaved := func(p receivedPrompt) bool { return s.Frontier().Covers(p.dot) && !s.Durable().Covers(p.dot) }
	return slices.ContainsFunc(s.prompts, unsaved) && !s.Spooling()
}

// checkpointPrompted stores the shards that members wait for, or asks for a call of Work when it may.
func (sc *Scheduler) checkpointPrompted() error {
	p, now := &sc.prompting, sc.env.Now.Elapsed
	if !p.wanted || sc.storage.saving != nil {
		return nil
	}
	if allowedAt := p.paidUntil - (promptedBurst-1)*promptedInterval; now < allowedAt {
		if p.wakeAt != allowedAt {
			p.wakeAt, sc.effects.WorkAt = allowedAt, allowedAt
		}
		return nil
	}
	p.wanted = false
	if !slices.ContainsFunc(sc.shards, (*shard).promptsCheckpoint) {
		return nil // another checkpoint has done it
	}
	p.paidUntil = max(p.paidUntil, now) + promptedInterval
	return sc.checkpointShards((*shard).promptsCheckpoint)
}
