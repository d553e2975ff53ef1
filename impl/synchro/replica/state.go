package replica

import "github.com/tidemark-project/tidemark/impl/platform/machine"

// Data says where a node's copy of the database is.
type Data string

// A copy is in memory once fetched, and on disk from the initial checkpoint on.
const (
	DataNone   Data = "none"
	DataMemory Data = "memory"
	DataDisk   Data = "disk"
)

// Role is a node's part in the current term, as in Raft.
type Role string

// The roles.
const (
	Follower  Role = "follower"
	Candidate Role = "candidate"
	Leader    Role = "leader"
)

// Start-up is in one of these two states unless it has failed with an error.
const (
	Pending  Code = "pending"
	Returned Code = "returned"
)

// State is a node's record in the specification, field for field (Blank there).
type State struct {
	// Up is true while the process runs. A node that is down keeps only Startup,
	// and, if Data is DataDisk, Data and Durable.
	Up bool
	// Startup is Pending until start-up returns to the application, and then
	// Returned. If the node has stopped on an error, it is that error.
	Startup Code
	// Data says where the database is. Only Wipe takes it back from DataDisk.
	Data Data
	Durable

	// Role is Follower unless the node has voted for itself in this term. A candidate
	// or a leader has no upstream, and a leader's log ends in a row of its own term.
	Role Role
	// Votes lists who has voted for this candidate, itself first. It may hold
	// learners, whom Promote does not count. It is empty in the other roles.
	Votes []string

	// Link is how far the applier has come with Upstream.
	Link Link
	// Upstream is the node that the applier takes for the leader, or "" while Link is idle.
	Upstream string
	// Listed says that the upstream has this node as a member, perhaps by a row that
	// is still in its limbo. It lasts as long as the link.
	Listed bool
	// Stale says that the leader has compacted rows that this node needs, so that its
	// next request is for a snapshot.
	Stale bool
	// Behind is how many rows an anonymous subscriber lacked after its last batch.
	// It is -1 before the first batch, and on any other link.
	Behind int
	// CaughtUp says that the anonymous phase is over, in designs that have one.
	CaughtUp bool

	// Peers holds the leader's sessions, at most one for each replica. It is empty in the other roles.
	Peers []Session
}

func blank() State {
	return State{Startup: Pending, Data: DataNone, Role: Follower, Link: LinkIdle, Behind: -1}
}

// assertInvariants checks what one node can see of its own state, after every step.
// All of it holds in every design, with any guard off, whatever message decodes and
// whatever a disk forgets. The safety of the cluster does not, and is left to the
// model, the trace checker and the simulator.
func (r *Replica) assertInvariants() {
	leads := r.Role == Leader
	machine.Assert(r.Base <= r.Commit && r.Commit <= r.End(), "the commit index lies between the snapshot and the end of the log")
	machine.Assert(r.Up || (r.Role == Follower && r.Link == LinkIdle), "a node that is down is an idle follower")
	machine.Assert(r.Link != LinkIdle || r.Upstream == "", "an idle applier has no upstream")
	machine.Assert((r.Role == Candidate) == (len(r.Votes) > 0), "a candidate has votes, and nobody else has")
	if r.Role != Follower {
		machine.Assert(r.Data == DataDisk, "a candidate or a leader has its initial checkpoint")
		machine.Assert(r.Vote == r.ID(), "a candidate or a leader has voted for itself")
		machine.Assert(r.Link == LinkIdle, "a candidate or a leader follows nobody")
	}
	machine.Assert(!leads || r.LastTerm() == r.Term, "a leader's log ends in its own term")
	machine.Assert(leads || len(r.Peers) == 0, "only a leader has sessions")
	for i := range r.Peers {
		machine.Assert(r.Peers[i].At <= r.End(), "no replica is known to hold more than the leader's log")
	}
}
