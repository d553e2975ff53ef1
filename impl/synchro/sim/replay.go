package sim

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/tidemark-project/tidemark/impl/platform/machine"
	"github.com/tidemark-project/tidemark/impl/platform/world"
	"github.com/tidemark-project/tidemark/impl/synchro/replica"
	"github.com/tidemark-project/tidemark/impl/synchro/scheduler"
	"github.com/tidemark-project/tidemark/impl/trace"
)

// Move is a step as tla/synchro/models/MCSynchro.tla names it: node N does Do, about peer P or
// the number K. For the moves that handle a message, P sent it.
type Move struct {
	Do, N, P string
	K        uint64
}

func (m Move) String() string {
	text := strings.TrimPrefix(m.N+": "+m.Do, ": ")
	if m.P != "" {
		text += " " + m.P
	}
	if m.K != 0 {
		text += fmt.Sprint(" ", m.K)
	}
	return text
}

// Replay takes Go replicas through a model's moves. Its network delivers a message only when a move says so.
type Replay struct {
	*cluster
	inFlight []*replica.Message
}

// NewReplay starts with no nodes.
func NewReplay(design Design) (*Replay, error) {
	c, err := newCluster(design, true)
	return &Replay{cluster: c}, err
}

// Take makes a move, and fails if the Go code does not allow it.
func (r *Replay) Take(move Move) error {
	if move.Do == "Settle" || move.Do == "Cut" {
		return nil // these steer the model and touch no node
	}
	sent, err := r.move(move)
	if err != nil {
		return fmt.Errorf("the code does not allow %v", move)
	}
	r.inFlight = append(r.inFlight, sent...)
	return nil
}

// Steps returns the trace of the moves so far.
func (r *Replay) Steps() []trace.Step { return r.steps.Steps }

func (r *Replay) move(move Move) (sent []*replica.Message, err error) {
	step := replica.Step{Action: move.Do, Peer: move.P, Numbers: []uint64{move.K}}
	switch h := r.host(move.N); move.Do {
	case "ObserveTerm", "Receive", "Refuse", "Miss", "Lose":
		return r.handle(move)
	case "Relay":
		if h == nil || h.Session(move.P) == nil {
			return nil, machine.ErrNotEnabled
		}
		step.Numbers = []uint64{h.Session(move.P).At, move.K}
	}
	return r.Perform(move.N, step)
}

// handle makes a move with the oldest message in flight from P to N.
func (r *Replay) handle(move Move) (sent []*replica.Message, err error) {
	i := slices.IndexFunc(r.inFlight, func(m *replica.Message) bool { return m.To == move.N && m.From == move.P })
	if i < 0 {
		return nil, machine.ErrNotEnabled
	}
	step := replica.Step{Action: move.Do, Code: replica.ErrReadOnly, Recv: r.inFlight[i]}
	if move.Do != "ObserveTerm" {
		r.inFlight = slices.Delete(r.inFlight, i, i+1)
	}
	switch move.Do {
	case "Miss":
		return nil, nil
	case "Lose":
		step.Action = "Receive"
		if _, err := r.Perform(move.N, step); err == nil {
			return nil, errors.New("the model loses only a message that cannot be handled")
		}
		return nil, nil
	default:
		return r.Perform(move.N, step)
	}
}

// Judge ends the replay, and reports whether the Go replicas now violate a
// property. For one that speaks of progress, it gives them every chance to
// make some. The outcome's trace ends with the last move.
func (r *Replay) Judge(property string) Outcome {
	out := r.outcome("counterexample")
	r.tracer = nil
	switch property {
	case "NoDeadlock", "RestartFinishes":
		r.runUndisturbed(0, math.MaxInt64/4) // no timeout fires
		err := r.unfinished()
		r.history.require(err == nil, property, "%v", err)
	case "StartsWithId":
		r.runUndisturbed(-1, 5*time.Second) // timeouts fire, and nobody catches up
		for _, h := range r.hosts {
			r.history.require(!h.Up || h.Startup == replica.Returned, property, "the start-up of %s never returns", h.ID())
		}
	case "WritesAvailable":
		r.checkWritesAvailable()
	case "NoSilentFork":
		r.checkSubscribers()
	case "KeepsFetchedData":
		for _, h := range r.hosts {
			r.history.require(h.Data != replica.DataDisk || h.Link != replica.LinkFetch, property, "%s fetches a second snapshot", h.ID())
		}
	}
	out.Property, out.Detail = "", ""
	if i := r.history.find(property); i >= 0 {
		out.Property, out.Detail = property, r.history.violations[i].detail
	}
	return out
}

func (r *Replay) checkSubscribers() {
	for _, leader := range r.hosts {
		for _, s := range leader.Peers {
			h := r.host(s.Peer)
			agrees := h.Commit < leader.Base || (h.Commit <= leader.End() && leader.TermAt(h.Commit) == h.TermAt(h.Commit))
			r.history.require(s.Phase != replica.PhaseNamed || h.Term != leader.Term || agrees, "NoSilentFork",
				"%s follows %s, who lacks its committed row %d", h.ID(), leader.ID(), h.Commit)
		}
	}
}

// runUndisturbed lets the real schedulers run for a minute on a perfect network.
func (r *Replay) runUndisturbed(lag int, timeouts time.Duration) {
	config := scheduler.DefaultConfig()
	config.Lag, config.SynchroTimeout, config.CatchUpTimeout = lag, timeouts, timeouts
	t := newTimed(r.cluster, world.Seeded(0), config)
	for _, msg := range r.inFlight {
		t.send(r.host(msg.From), msg)
	}
	t.every(config.Heartbeat, t.tick)
	t.world.Run(time.Minute)
}

// checkWritesAvailable relays, acknowledges and confirms wherever that is enabled. A transaction
// that is then still in the limbo waits for a step of a bootstrap.
func (r *Replay) checkWritesAvailable() {
	leader := r.leader()
	for confirmed := leader != nil; confirmed; {
		for _, s := range leader.Peers {
			_ = leader.Relay(s.Peer, s.At, leader.End())
		}
		for _, rows := range r.takeEffects(leader) {
			follower := r.host(rows.To)
			_ = follower.Receive(rows)
			for _, ack := range r.takeEffects(follower) {
				_ = leader.Receive(ack)
			}
		}
		confirmed = leader.Confirm(leader.Confirmable()) == nil
	}
	for _, h := range r.hosts {
		for _, i := range h.Limbo() {
			r.history.require(h != leader || h.Row(i).Kind != replica.KindTxn, "WritesAvailable",
				"row %d needs a quorum of %d, and only %v can acknowledge it", i, h.Quorum(), h.Ackers(i))
		}
	}
}
