package replica

import "github.com/tidemark-project/tidemark/impl/synchro/internal/policy"

// Type says what a message is.
type Type string

// The messages of the specification.
const (
	MsgConnect   Type = "connect"
	MsgBallot    Type = "ballot"
	MsgJoin           = Type(policy.RequestJoin)
	MsgFetch          = Type(policy.RequestFetch)
	MsgRegister       = Type(policy.RequestRegister)
	MsgAnonymous      = Type(policy.RequestAnonymous)
	MsgNamed          = Type(policy.RequestNamed)
	MsgSnapshot  Type = "snapshot"
	MsgTail      Type = "tail"
	MsgRows      Type = "rows"
	MsgAck       Type = "ack"
	MsgError     Type = "error"
	MsgCanvass   Type = "canvass"
	MsgVote      Type = "vote"
)

// Hints pass between drivers. They affect when a step is taken and never
// whether it is allowed, so the specification and the traces leave them out.
const (
	HintProbe    Type = "probe"    // who leads?
	HintLeader   Type = "leader"   // the one member of Table does, or nobody that I know of
	HintYield    Type = "yield"    // I am asked to lead: hold your writes
	HintTakeOver Type = "takeover" // you have my whole log: campaign now
	HintUnlisted Type = "unlisted" // the table that is committed at Index lacks you
	HintMoved    Type = "moved"    // I listen at Addr now
	HintDigest   Type = "digest"   // with the rows up to Index applied, my data has this Digest
)

// Code names an error. The names are Tarantool's where it has one.
type Code string

// The errors.
const (
	ErrProtocol       Code = "ER_PROTOCOL"         // an anonymous SUBSCRIBE from a registered node
	ErrNotAnonymous   Code = "ER_REPLICA_NOT_ANON" // a REGISTER from a registered node
	ErrNameMismatch   Code = "ER_INSTANCE_NAME_MISMATCH"
	ErrDrainTimeout   Code = "ER_SYNC_LIMBO_DRAIN_TIMEOUT"
	ErrQuorumTimeout  Code = "ER_SYNC_QUORUM_TIMEOUT"
	ErrCatchUpTimeout Code = "ER_TIMEOUT"
	ErrUnknownReplica Code = "ER_UNKNOWN_REPLICA"
	ErrLogGap         Code = "ER_XLOG_GAP"
	ErrReadOnly       Code = "ER_READONLY"
	ErrAccessDenied   Code = "ER_ACCESS_DENIED"
	ErrNameTaken      Code = "ER_INSTANCE_NAME_DUPLICATE"
	ErrSplitBrain     Code = "ER_SPLIT_BRAIN" // the leader lacks rows that the receiver has committed
)

// Late reports whether the code comes from a check that lies outside the protocol.
func (c Code) Late() bool { return c == ErrReadOnly || c == ErrAccessDenied || c == ErrNameTaken }

// Message is what one node sends another. Each type uses few of the fields.
type Message struct {
	Type     Type
	From, To string
	Addr     string // register and moved: where the sender listens
	Term     uint64

	// A place in the log: the row before Rows, the end of a snapshot or of a
	// candidate's log, the last row acknowledged, or the requester's Commit.
	Index, IndexTerm uint64

	Rows   []Row
	End    uint64 // rows: the end of the leader's log
	Commit uint64 // tail: how far the rows are known to be committed
	Table  Table  // snapshot
	Listed bool   // ballot
	Code   Code   // error
	Digest uint64 // digest
}

func (m *Message) last() uint64 { return m.Index + uint64(len(m.Rows)) }
