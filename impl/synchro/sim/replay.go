package sim

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/tidemark-project/tidemark/impl/platform/world"
	"github.com/tidemark-project/tidemark/impl/synchro/replica"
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

// Replay steps Go machines through moves, in a network that only they control.
type Replay struct {
	*cluster
	flight []*replica.Message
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
	h := r.host(move.N)
	if move.Do == "Start" {
		h = r.start(move.N)
	} else if h == nil || !r.apply(h, move) {
		return fmt.Errorf("the code does not allow %v", move)
	}
	r.flight = append(r.flight, r.flush(h)...)
	return nil
}

// Steps returns the trace of the moves so far.
func (r *Replay) Steps() []trace.Step { return r.steps.Steps }

func (r *Replay) apply(h *host, move Move) bool {
	own := map[string]func() bool{
		"Found": h.Found, "Crash": h.Crash, "Checkpoint": h.Checkpoint, "Return": h.Return,
		"Rollback": h.Rollback, "Campaign": h.Campaign, "Promote": h.Promote,
		"Disconnect": h.Disconnect, "Request": h.Request,
		"CheckpointTimeout": h.CheckpointTimeout, "CatchUpTimeout": h.CatchUpTimeout,
	}
	aboutPeer := map[string]func(string) bool{
		"Connect": h.Connect, "Enrol": h.Enrol, "Drain": h.Drain, "SendTail": h.SendTail,
		"LimboTimeout": h.LimboTimeout, "Evict": h.Evict, "Demote": h.Demote, "Expel": h.Expel,
	}
	if step := own[move.Do]; step != nil {
		return step()
	}
	if step := aboutPeer[move.Do]; step != nil {
		return step(move.P)
	}
	switch move.Do {
	case "Write":
		return h.Write(nil)
	case "Wipe":
		h.disk = nil
		return h.Wipe()
	case "Readdress":
		return h.Readdress(move.P, h.Table.Member(move.P).Addr+", moved")
	case "Confirm":
		return h.Confirm(move.K)
	case "Compact":
		return h.Compact(move.K)
	case "CatchUp":
		return h.CatchUp(int(move.K))
	case "Capture":
		return h.Capture(move.P, move.K)
	case "Admit":
		return h.Admit(move.P, int(move.K))
	case "Relay":
		return h.Session(move.P) != nil && h.Relay(move.P, h.Session(move.P).At, move.K)
	default:
		return r.handle(h, move)
	}
}

func (r *Replay) handle(h *host, move Move) bool {
	i := slices.IndexFunc(r.flight, func(m *replica.Message) bool { return m.To == move.N && m.From == move.P })
	if i < 0 {
		return false
	}
	msg := r.flight[i]
	if move.Do == "ObserveTerm" {
		return h.ObserveTerm(msg)
	}
	r.flight = slices.Delete(r.flight, i, i+1)
	switch move.Do {
	case "Receive":
		return h.Receive(msg)
	case "Refuse":
		return h.Refuse(replica.ErrReadOnly, msg)
	case "Miss":
		return true
	case "Lose":
		return !h.Receive(msg) // the model loses only what cannot be handled
	default:
		return false
	}
}

// Judge ends the replay, and reports whether the Go machines now violate a
// property. For one that speaks of progress, it gives them every chance to
// make some. The outcome's trace ends with the last move.
func (r *Replay) Judge(property string) Outcome {
	out := r.outcome("counterexample")
	r.tracer = nil
	switch property {
	case "NoDeadlock", "RestartFinishes":
		r.leaveAlone(0, math.MaxInt64/4)
		err := r.unfinished()
		r.history.require(err == nil, property, "%v", err)
	case "StartsWithId":
		r.leaveAlone(-1, 5*time.Second)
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

// leaveAlone lets the real drivers run for a minute on a perfect network.
func (r *Replay) leaveAlone(lag int, timeouts time.Duration) {
	settings := replica.DefaultSettings()
	settings.Lag, settings.SynchroTimeout, settings.CatchUpTimeout = lag, timeouts, timeouts
	t := newTimed(r.cluster, world.Seeded(0), settings)
	for _, msg := range r.flight {
		t.send(r.host(msg.From), msg)
	}
	t.every(settings.Heartbeat, t.tick)
	t.world.Run(time.Minute)
}

// checkWritesAvailable relays, acknowledges and confirms as far as that goes.
func (r *Replay) checkWritesAvailable() {
	leader := r.leader()
	for again := leader != nil; again; again = leader.Confirm(leader.Confirmable()) {
		for _, s := range leader.Peers {
			leader.Relay(s.Peer, s.At, leader.End())
		}
		for _, rows := range r.flush(leader) {
			replica := r.host(rows.To)
			replica.Receive(rows)
			for _, ack := range r.flush(replica) {
				leader.Receive(ack)
			}
		}
	}
	for _, h := range r.hosts {
		for _, i := range h.Limbo() {
			r.history.require(h != leader || h.Row(i).Kind != replica.KindTxn, "WritesAvailable",
				"row %d needs a quorum of %d, and only %v can acknowledge it", i, h.Quorum(), h.Ackers(i))
		}
	}
}
