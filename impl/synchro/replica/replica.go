package replica

import (
	"slices"

	"github.com/tidemark-project/tidemark/impl/synchro/internal/policy"
)

// Data says where a node's copy of the database is.
type Data string

// A copy is in memory once fetched, and on disk from the initial checkpoint on.
const (
	DataNone   Data = "none"
	DataMemory Data = "memory"
	DataDisk   Data = "disk"
)

// Office is a node's part in the current term. The specification has it in the
// field role, which is not a member's Role.
type Office string

// The offices.
const (
	Follower  Office = "follower"
	Candidate Office = "candidate"
	Leader    Office = "leader"
)

// Start-up is in one of these two states unless it has failed with an error.
const (
	Pending  Code = "pending"
	Returned Code = "returned"
)

// State is a node's record in the specification. Blank in tla/synchro/Synchro.tla
// explains the fields.
type State struct {
	Up      bool
	Startup Code
	Data    Data
	Durable

	Office Office
	Votes  []string

	Link     Link
	Upstream string
	Listed   bool
	Stale    bool
	Behind   int
	CaughtUp bool

	Peers []Session
}

func blank() State {
	return State{Startup: Pending, Data: DataNone, Office: Follower, Link: LinkIdle, Behind: -1}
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

	// What a Confirm rested on, by the table as it was before.
	Ackers []string
	Quorum int
}

// Config sets up a Machine.
type Config struct {
	ID, Addr string
	Policy   policy.Policy        // the zero value everywhere but in the simulator
	Observe  func(*Machine, Step) // called after each step, if set
}

// Machine is one node's side of the protocol. Its State is for reading only.
type Machine struct {
	State
	config Config
	policy policy.Policy
	outbox []Message
	steps  uint64 // how many it has taken
	saved  mark
	intact uint64 // the log up to here is as it was last saved
}

// Start runs a process on what its disk holds, which is nil before the initial
// checkpoint.
func Start(config Config, disk *Durable) *Machine {
	m := &Machine{State: blank(), config: config, policy: config.Policy}
	m.Up = true
	if disk != nil {
		m.Data, m.Durable = DataDisk, *disk
		m.Rows = slices.Clone(m.Rows)
		m.saved, m.intact = m.mark(), m.End()
		if !m.Table.Has(config.ID) && !m.policy.On(policy.Resume) {
			m.stop(ErrNameMismatch)
		}
	}
	m.took(Step{Action: "Start"})
	return m
}

// ID is the node's identity.
func (m *Machine) ID() string { return m.config.ID }

// Outbox takes the messages that are ready to send. Store Unsaved first.
func (m *Machine) Outbox() []Message {
	out := m.outbox
	m.outbox = nil
	return out
}

// Found makes an empty node the first member of a cluster, and its leader.
func (m *Machine) Found() bool {
	if !m.Up || m.Term != 0 || m.Link != LinkIdle {
		return false
	}
	m.Data, m.Office, m.Term, m.Vote = DataDisk, Leader, 1, m.ID()
	m.Log = Log{
		Rows:   []Row{{Kind: KindPromote, Term: 1}, {Kind: KindConfirm, Term: 1, Index: 1}},
		Commit: 1,
		Table:  Table{{ID: m.ID(), Addr: m.config.Addr, Role: RoleVoter}},
	}
	return m.took(Step{Action: "Found"})
}

// Crash stops the process. Only a simulator lives to record this step.
func (m *Machine) Crash() bool {
	if !m.Up {
		return false
	}
	m.stop(Pending)
	return m.took(Step{Action: "Crash"})
}

// Wipe stops the process and empties its disk.
func (m *Machine) Wipe() bool {
	m.State = blank()
	return m.took(Step{Action: "Wipe"})
}

// CanCheckpoint reports whether the initial checkpoint is due.
func (m *Machine) CanCheckpoint() bool { return m.Data == DataMemory && len(m.Limbo()) == 0 }

// Checkpoint records that the host has stored the fetched data.
func (m *Machine) Checkpoint() bool {
	if !m.CanCheckpoint() {
		return false
	}
	m.Data = DataDisk
	return m.took(Step{Action: "Checkpoint"})
}

// CheckpointTimeout gives up on an initial checkpoint that waits for the limbo.
func (m *Machine) CheckpointTimeout() bool {
	if m.Data != DataMemory || m.CanCheckpoint() {
		return false
	}
	m.stop(ErrQuorumTimeout)
	return m.took(Step{Action: "CheckpointTimeout"})
}

// Return ends start-up, once the node has its data and its id.
func (m *Machine) Return() bool {
	if !m.Up || m.Startup != Pending || m.Data != DataDisk || !m.Table.Has(m.ID()) {
		return false
	}
	m.Startup = Returned
	return m.took(Step{Action: "Return"})
}

// Compact forgets the rows up to k, which the host holds in a later checkpoint.
func (m *Machine) Compact(k uint64) bool {
	if !m.Up || m.Data != DataDisk || k <= m.Base || k > m.Commit {
		return false
	}
	m.Base, m.BaseTerm, m.Rows = k, m.TermAt(k), slices.Clone(m.Slice(k, m.End()))
	return m.took(Step{Action: "Compact", Numbers: []uint64{k}})
}

// Receive takes the step that handles msg, if one is enabled. A message of a
// later term needs ObserveTerm first.
func (m *Machine) Receive(msg *Message) bool {
	switch {
	case !m.Up || msg.To != m.ID():
		return false
	case msg.Type == MsgConnect:
		return m.onConnect(msg)
	case msg.Term != m.Term:
		return false
	case msg.Type == MsgCanvass:
		return m.onCanvass(msg)
	case msg.Type == MsgVote:
		return m.onVote(msg)
	case m.Office == Leader:
		return m.receiveAsLeader(msg)
	default:
		return msg.From == m.Upstream && m.receiveFromUpstream(msg)
	}
}

func (m *Machine) stop(startup Code) {
	stopped := blank()
	if m.Data == DataDisk {
		stopped.Data, stopped.Durable = DataDisk, m.Durable
	}
	stopped.Startup = startup
	m.State = stopped
}

func (m *Machine) message(t Type, to string) Message {
	return Message{Type: t, From: m.ID(), To: to, Term: m.Term}
}

func (m *Machine) refusal(to string, code Code) Message {
	msg := m.message(MsgError, to)
	msg.Code = code
	return msg
}

// took ends every step. It returns true so that a step can end with it.
func (m *Machine) took(step Step, send ...Message) bool {
	m.steps++
	m.outbox = append(m.outbox, send...)
	if m.config.Observe != nil {
		step.Send = send
		m.config.Observe(m, step)
	}
	return true
}
