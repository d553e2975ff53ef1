package replica

import (
	"slices"

	"github.com/tidemark-project/tidemark/impl/platform/machine"
	"github.com/tidemark-project/tidemark/impl/synchro/internal/policy"
)

// Link is the state of the applier: the side of a follower that connects to the
// leader, reads its ballot, makes a request, and takes in what comes back.
type Link string

// The states of a link. While a request is under way, the state has the name of that request.
const (
	LinkIdle       Link = "idle"
	LinkConnecting Link = "connecting" // it awaits the ballot
	LinkReady      Link = "ready"      // it has the ballot, and has yet to make a request
	LinkJoin            = Link(policy.RequestJoin)
	LinkFinal      Link = "final" // a JOIN has its snapshot and awaits its tail
	LinkFetch           = Link(policy.RequestFetch)
	LinkRegister        = Link(policy.RequestRegister)
	LinkAnonymous       = Link(policy.RequestAnonymous)
	LinkNamed           = Link(policy.RequestNamed)
)

// Subscribed reports whether the link is either form of SUBSCRIBE.
func (l Link) Subscribed() bool { return l == LinkAnonymous || l == LinkNamed }

func (l Link) awaitsTail() bool { return l == LinkFinal || l == LinkRegister }

func (r *Replica) unlink() {
	r.Link, r.Upstream = LinkIdle, ""
	r.Listed, r.Behind = false, -1
}

// Connect asks a node that is thought to lead for its ballot. A leader or a
// candidate that does so steps down (rule J21).
func (r *Replica) Connect(peer string) error {
	enabled := r.Up && r.Link == LinkIdle && r.Data != DataMemory && peer != r.ID()
	if !enabled {
		return machine.ErrNotEnabled
	}
	r.Link, r.Upstream = LinkConnecting, peer
	r.becomeFollower()
	r.endStep(Step{Action: "Connect", Peer: peer}, r.NewMessage(MsgConnect, peer))
	return nil
}

// Disconnect gives up on the upstream (rule J21).
func (r *Replica) Disconnect() error {
	if r.Link == LinkIdle {
		return machine.ErrNotEnabled
	}
	r.unlink()
	r.endStep(Step{Action: "Disconnect"})
	return nil
}

// OnBallot notes whether the leader already has this node as a member (rule J15).
func (r *Replica) OnBallot(msg *Message) error {
	enabled := r.fromUpstream(msg, MsgBallot) && r.Link == LinkConnecting
	if !enabled {
		return machine.ErrNotEnabled
	}
	r.Link = LinkReady
	r.Listed = msg.Listed && r.policy.On(policy.Ballot)
	r.endStep(Step{Action: "OnBallot", Recv: msg})
	return nil
}

// Request asks the leader for what the policy names: a snapshot, a registration
// or a subscription (rule J10).
func (r *Replica) Request() error {
	enabled := r.Link == LinkReady && !r.dismissed()
	if !enabled {
		return machine.ErrNotEnabled
	}
	request := r.policy.NextRequest(policy.Situation{
		Empty:    r.Data == DataNone,
		Stale:    r.Stale,
		Known:    r.Configuration.Has(r.ID()) || r.Listed,
		CaughtUp: r.CaughtUp,
	})
	r.Link = Link(request)
	msg := r.NewMessage(MessageType(request), r.Upstream)
	msg.Index, msg.IndexTerm = r.Commit, r.TermAt(r.Commit)
	if msg.Type.Registers() {
		msg.Addr = r.Addr()
	}
	r.endStep(Step{Action: "Request"}, msg)
	return nil
}

// noteData records that the node has a copy of the database, at least in memory.
func (r *Replica) noteData() {
	if r.Data != DataDisk {
		r.Data = DataMemory
	}
}

// AwaitsSnapshot reports whether OnSnapshot is enabled, so that the host should fetch this one's data.
func (r *Replica) AwaitsSnapshot(msg *Message) bool {
	return r.fromUpstream(msg, MsgSnapshot) && (r.Link == LinkJoin || r.Link == LinkFetch)
}

// OnSnapshot takes in the leader's committed data (rule J11).
func (r *Replica) OnSnapshot(msg *Message) error {
	if !r.AwaitsSnapshot(msg) {
		return machine.ErrNotEnabled
	}
	r.install(msg)
	r.savedUpTo = min(r.savedUpTo, r.End())
	r.Stale = false
	if r.Link == LinkJoin {
		r.Link = LinkFinal
	} else {
		r.unlink()
		r.noteData()
	}
	r.endStep(Step{Action: "OnSnapshot", Recv: msg})
	return nil
}

// OnTail takes in the rows that end a JOIN or a REGISTER (rule J24).
func (r *Replica) OnTail(msg *Message) error {
	enabled := r.fromUpstream(msg, MsgTail) && r.Link.awaitsTail() && r.fits(msg)
	if !enabled {
		return machine.ErrNotEnabled
	}
	r.mergeRows(msg)
	r.commitTo(msg.Commit)
	r.noteData()
	r.Listed = true
	switch {
	case !r.policy.On(policy.SubscribeAcks):
		r.Link = LinkNamed
	case r.Link == LinkFinal:
		r.unlink()
	default:
		r.Link = LinkReady
	}
	r.endStep(Step{Action: "OnTail", Recv: msg})
	return nil
}

// retriable reports whether a fresh ballot may cure an error.
func (r *Replica) retriable(code Code) bool {
	disagreement := code == ErrProtocol || code == ErrNotAnonymous
	return code == ErrLogGap || code == ErrUnknownReplica || (disagreement && r.policy.On(policy.Rejoin))
}

// OnError drops the link if a fresh ballot may help. Any other error stops a node that
// is joining, and a contradicted history stops any node (rules J16 and J17).
func (r *Replica) OnError(msg *Message) error {
	if !r.fromUpstream(msg, MsgError) {
		return machine.ErrNotEnabled
	}
	joining := slices.Contains([]Link{LinkJoin, LinkFinal, LinkRegister, LinkAnonymous}, r.Link)
	switch {
	case r.retriable(msg.Code):
		r.unlink()
		r.Stale = msg.Code == ErrLogGap
	case joining || msg.Code == ErrSplitBrain:
		r.stop(msg.Code)
	default:
		return machine.ErrNotEnabled
	}
	r.endStep(Step{Action: "OnError", Recv: msg})
	return nil
}

// CatchUp ends an anonymous subscription that is within lag rows, so that the node
// goes on to register (rule J27).
func (r *Replica) CatchUp(lag int) error {
	enabled := r.Link == LinkAnonymous && 0 <= r.Behind && r.Behind <= lag
	if !enabled {
		return machine.ErrNotEnabled
	}
	r.unlink()
	r.CaughtUp = true
	r.endStep(Step{Action: "CatchUp", Numbers: []uint64{uint64(lag)}})
	return nil
}

// CatchUpTimeout gives up on catching up. The four designs with an anonymous phase
// differ only in this step (rule J27).
func (r *Replica) CatchUpTimeout() error {
	enabled := r.Link == LinkAnonymous && r.Startup == Pending && r.policy.Variant() != policy.CatchUpForever
	if !enabled {
		return machine.ErrNotEnabled
	}
	switch r.policy.Variant() {
	case policy.CatchUpError:
		r.stop(ErrCatchUpTimeout)
	case policy.CatchUpBackground:
		r.Startup = Returned
	case policy.CatchUpRegister:
		r.unlink()
		r.CaughtUp = true
	}
	r.endStep(Step{Action: "CatchUpTimeout"})
	return nil
}
