// Package replica is Synchro's state machine: one node's side of a log with a
// leader and a quorum, and of the bootstrap by which a new node joins it.
//
// A [Replica] has one method for each action of tla/synchro/Synchro*.tla, of the
// same name; only Lose is left to the network. The method lists the action's conditions
// in their order, and cites its rule in spec/synchro/README.md. It takes exactly that
// step, or returns [machine.ErrNotEnabled], which is its only error.
//
// The log works as Raft's does, in Tarantool's words:
//
//	row       a log entry
//	limbo     the entries that are not committed yet
//	CONFIRM   an entry that advances the commit index
//	PROMOTE   the no-op entry with which a leader begins its term
//	canvass   RequestVote
//	relay     the leader's side of AppendEntries
//	applier   the follower's side, which opens the link to its upstream, the leader
//	ballot    the leader's greeting on a new link; it has nothing to do with votes
//
// Start with state.go and log.go. The actions are in lifecycle.go, replication.go,
// election.go, applier.go, admission.go, membership.go and standing.go.
package replica

import (
	"github.com/tidemark-project/tidemark/impl/platform/machine"
	"github.com/tidemark-project/tidemark/impl/synchro/internal/policy"
)

// Config sets up a Replica.
type Config struct {
	ID, Addr string
	Policy   policy.Policy        // the zero value everywhere but in the simulator
	Observe  func(*Replica, Step) // called after each step, if set
}

// Replica is one node's side of the protocol. Its State is for reading only.
type Replica struct {
	State
	config Config
	policy policy.Policy

	// The rest is bookkeeping that the specification leaves out.
	outbox    []Message      // sent since the last TakeEffects, in order
	steps     uint64         // how many steps this process has taken
	saved     durableVersion // the durable state as of the last update handed to the host
	savedUpTo uint64         // up to this index, the rows handed to the host for its disk match the log
}

// Step describes a step just taken.
type Step struct {
	Action string

	// Its arguments after the node itself, in this order, where it has them.
	Peer    string
	Numbers []uint64
	Code    Code
	Recv    *Message

	Send []Message

	// For Confirm: who held the row, and how many had to, before the step
	// changed the configuration.
	Ackers []string
	Quorum int
}

// Effects is what a replica wants its host to do. The host must have Update on
// disk before it sends Messages or answers a client (rule J3).
type Effects struct {
	Update   *Update // nil if nothing durable has changed
	Messages []Message
}

// TakeEffects returns what the steps since its last call want stored and sent.
func (r *Replica) TakeEffects() Effects {
	effects := Effects{Update: r.takeUpdate(), Messages: r.outbox}
	r.outbox = nil
	return effects
}

// ID is the node's identity.
func (r *Replica) ID() string { return r.config.ID }

// Addr is where the node listens now. The configuration may still have an older address.
func (r *Replica) Addr() string { return r.config.Addr }

// StepCount is how many steps this process has taken.
func (r *Replica) StepCount() uint64 { return r.steps }

// Receive takes the step that handles msg, if one is enabled. A message of a
// later term needs ObserveTerm first.
func (r *Replica) Receive(msg *Message) error {
	switch msg.Type {
	case MsgRows:
		return r.OnRows(msg)
	case MsgAck:
		return r.OnAck(msg)
	case MsgCanvass:
		return r.OnCanvass(msg)
	case MsgVote:
		return r.OnVote(msg)
	case MsgBallot:
		return r.OnBallot(msg)
	case MsgSnapshot:
		return r.OnSnapshot(msg)
	case MsgTail:
		return r.OnTail(msg)
	case MsgError:
		return r.OnError(msg)
	case MsgUnlisted:
		return r.OnUnlisted(msg)
	case MsgConnect:
		return r.OnConnect(msg)
	case MsgFetch:
		return r.OnFetch(msg)
	case MsgJoin:
		return r.OnJoin(msg)
	case MsgRegister, MsgAnonymous, MsgNamed:
		if r.forked(msg) {
			return r.OnFork(msg)
		}
		if msg.Type == MsgRegister {
			return r.OnRegister(msg)
		}
		return r.OnSubscribe(msg)
	default:
		return machine.ErrNotEnabled
	}
}

// NewMessage returns a message from this node, in its current term.
func (r *Replica) NewMessage(t MessageType, to string) Message {
	return Message{Type: t, From: r.ID(), To: to, Term: r.Term}
}

func (r *Replica) errorMessage(to string, code Code) Message {
	msg := r.NewMessage(MsgError, to)
	msg.Code = code
	return msg
}

// SendHint queues a scheduler's hint behind the messages of the steps so far. It is no step.
func (r *Replica) SendHint(hint Message) {
	machine.Assert(hint.Type.IsHint(), "only a step sends a message of the specification")
	r.outbox = append(r.outbox, hint)
}

// endStep checks the invariants, queues what the step sends, and shows the step to the observer.
func (r *Replica) endStep(step Step, send ...Message) {
	r.noteMembership()
	r.assertInvariants()
	r.steps++
	r.outbox = append(r.outbox, send...)
	if r.config.Observe != nil {
		step.Send = send
		r.config.Observe(r, step)
	}
}
