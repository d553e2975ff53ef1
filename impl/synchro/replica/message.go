package replica

import "github.com/tidemark-project/tidemark/impl/synchro/internal/policy"

// MessageType says what a message is.
type MessageType string

// What an applier sends to the leader.
const (
	MsgConnect   MessageType = "connect"                            // opens a link
	MsgJoin                  = MessageType(policy.RequestJoin)      // asks for a snapshot and a registration at once
	MsgFetch                 = MessageType(policy.RequestFetch)     // asks for a snapshot
	MsgRegister              = MessageType(policy.RequestRegister)  // asks to become a member
	MsgAnonymous             = MessageType(policy.RequestAnonymous) // SUBSCRIBE, from a node that is no member
	MsgNamed                 = MessageType(policy.RequestNamed)     // SUBSCRIBE, from a member
	MsgAck       MessageType = "ack"                                // it holds the log up to Index
)

// What the leader sends to an applier.
const (
	MsgBallot   MessageType = "ballot" // answers a connect
	MsgSnapshot MessageType = "snapshot"
	MsgTail     MessageType = "tail" // the rows with which the leader answers a registration
	MsgRows     MessageType = "rows" // Raft's AppendEntries
	MsgError    MessageType = "error"
	MsgUnlisted MessageType = "unlisted" // the configuration that is committed at Index lacks the receiver
)

// The messages of an election.
const (
	MsgCanvass MessageType = "canvass" // Raft's RequestVote
	MsgVote    MessageType = "vote"
)

// Hints pass between schedulers. They affect when a step is taken and never
// whether it is allowed, so the specification and the traces leave them out.
const (
	HintProbe      MessageType = "probe"       // who leads?
	HintLeader     MessageType = "leader"      // answers a probe: Configuration holds the leader, or is empty if I know of none
	HintTransfer   MessageType = "transfer"    // I am asked to lead: hold your writes until I have caught up
	HintTimeoutNow MessageType = "timeout-now" // you have my whole log: campaign now
	HintMoved      MessageType = "moved"       // I listen at Addr now
	HintDigest     MessageType = "digest"      // with the rows up to Index applied, my data has this Digest
)

// IsHint reports whether a message is for the scheduler, and not for an action.
func (t MessageType) IsHint() bool {
	switch t {
	case HintProbe, HintLeader, HintTransfer, HintTimeoutNow, HintMoved, HintDigest:
		return true
	default:
		return false
	}
}

// Registers reports whether a message asks for a registration.
func (t MessageType) Registers() bool { return t == MsgJoin || t == MsgRegister }

// Code names an error. The names are Tarantool's where it has one.
type Code string

// The errors.
const (
	ErrProtocol       Code = "ER_PROTOCOL"                 // an anonymous SUBSCRIBE from a registered node
	ErrNotAnonymous   Code = "ER_REPLICA_NOT_ANON"         // a REGISTER from a registered node
	ErrNameMismatch   Code = "ER_INSTANCE_NAME_MISMATCH"   // the stored data is not that of a member with this name
	ErrDrainTimeout   Code = "ER_SYNC_LIMBO_DRAIN_TIMEOUT" // the leader's limbo did not empty
	ErrQuorumTimeout  Code = "ER_SYNC_QUORUM_TIMEOUT"      // a row that a checkpoint waits for did not commit
	ErrCatchUpTimeout Code = "ER_TIMEOUT"                  // an anonymous subscriber did not catch up
	ErrUnknownReplica Code = "ER_UNKNOWN_REPLICA"          // the leader does not list the receiver
	ErrLogGap         Code = "ER_XLOG_GAP"                 // the leader has compacted rows that the receiver needs
	ErrReadOnly       Code = "ER_READONLY"
	ErrAccessDenied   Code = "ER_ACCESS_DENIED"
	ErrNameTaken      Code = "ER_INSTANCE_NAME_DUPLICATE"
	ErrSplitBrain     Code = "ER_SPLIT_BRAIN" // the leader lacks rows that the receiver has committed
)

// Late reports whether the code is among the specification's LateErrors: those of
// checks outside the protocol, which a joiner meets only after it has fetched the data.
func (c Code) Late() bool { return c == ErrReadOnly || c == ErrAccessDenied || c == ErrNameTaken }

// Message is what one node sends another. Each type uses few of the fields.
type Message struct {
	Type     MessageType
	From, To string
	Addr     string // join, register and moved: where the sender listens
	Term     uint64 // the sender's

	// A place in the log: the row before Rows, the end of a snapshot or of a
	// candidate's log, the last row acknowledged, or the requester's Commit.
	Index, IndexTerm uint64

	Rows          []Row         // rows and tail
	End           uint64        // rows: the end of the leader's log
	Commit        uint64        // tail: how far the rows are known to be committed
	Configuration Configuration // snapshot: as of Index; leader: who leads
	Listed        bool          // ballot: the leader lists the receiver
	Code          Code          // error
	Digest        uint64        // digest
}

// LastIndex is the index of the last of Rows, or Index if there are none.
func (m *Message) LastIndex() uint64 { return m.Index + uint64(len(m.Rows)) }
