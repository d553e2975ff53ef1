package replica

import "github.com/tidemark-project/tidemark/impl/synchro/internal/policy"

// Link is where the applier stands with its upstream. The applier fetches and
// acknowledges; what it asks for, and so when it registers, is the policy's call.
type Link string

// The states of a link. While a request is under way, the link bears its name.
const (
	LinkIdle       Link = "idle"
	LinkConnecting Link = "connecting"
	LinkReady      Link = "ready" // the ballot is in
	LinkJoin            = Link(policy.RequestJoin)
	LinkFinal      Link = "final" // a JOIN has its snapshot and awaits its tail
	LinkFetch           = Link(policy.RequestFetch)
	LinkRegister        = Link(policy.RequestRegister)
	LinkAnonymous       = Link(policy.RequestAnonymous)
	LinkNamed           = Link(policy.RequestNamed)
)

// Subscribed reports whether the link is either form of SUBSCRIBE.
func (l Link) Subscribed() bool { return l == LinkAnonymous || l == LinkNamed }

func (m *Machine) unlink() { m.Link, m.Upstream, m.Listed, m.Behind = LinkIdle, "", false, -1 }

// Connect asks a node that is thought to lead for its ballot. A leader or a
// candidate that does so stands down.
func (m *Machine) Connect(peer string) bool {
	if !m.Up || m.Link != LinkIdle || m.Data == DataMemory || peer == m.ID() {
		return false
	}
	m.Link, m.Upstream, m.Office, m.Votes, m.Peers = LinkConnecting, peer, Follower, nil, nil
	return m.took(Step{Action: "Connect", Peer: peer}, m.message(MsgConnect, peer))
}

// Disconnect gives up on the upstream.
func (m *Machine) Disconnect() bool {
	if m.Link == LinkIdle {
		return false
	}
	m.unlink()
	return m.took(Step{Action: "Disconnect"})
}

// Request sends what the policy asks for.
func (m *Machine) Request() bool {
	if m.Link != LinkReady {
		return false
	}
	request := m.policy.NextRequest(policy.Situation{
		Empty:    m.Data == DataNone,
		Stale:    m.Stale,
		Known:    m.Table.Has(m.ID()) || m.Listed,
		CaughtUp: m.CaughtUp,
	})
	m.Link = Link(request)
	msg := m.message(Type(request), m.Upstream)
	msg.Index, msg.IndexTerm = m.Commit, m.TermAt(m.Commit)
	if m.Link == LinkRegister || m.Link == LinkJoin {
		msg.Addr = m.config.Addr
	}
	return m.took(Step{Action: "Request"}, msg)
}

func (m *Machine) receiveFromUpstream(msg *Message) bool {
	switch msg.Type {
	case MsgBallot:
		return m.onBallot(msg)
	case MsgSnapshot:
		return m.onSnapshot(msg)
	case MsgTail:
		return m.onTail(msg)
	case MsgRows:
		return m.onRows(msg)
	case MsgError:
		return m.onError(msg)
	default:
		return false
	}
}

func (m *Machine) onBallot(msg *Message) bool {
	if m.Link != LinkConnecting {
		return false
	}
	m.Link, m.Listed = LinkReady, msg.Listed && m.policy.On(policy.Ballot)
	return m.took(Step{Action: "OnBallot", Recv: msg})
}

func (m *Machine) fetched() {
	if m.Data != DataDisk {
		m.Data = DataMemory
	}
}

// Awaits reports whether the node would take this snapshot now.
func (m *Machine) Awaits(snapshot *Message) bool {
	return (m.Link == LinkJoin || m.Link == LinkFetch) && snapshot.From == m.Upstream && snapshot.Term == m.Term
}

func (m *Machine) onSnapshot(msg *Message) bool {
	if !m.Awaits(msg) {
		return false
	}
	m.install(msg)
	m.Stale, m.intact = false, min(m.intact, m.End())
	if m.Link == LinkJoin {
		m.Link = LinkFinal
	} else {
		m.unlink()
		m.fetched()
	}
	return m.took(Step{Action: "OnSnapshot", Recv: msg})
}

func (m *Machine) onTail(msg *Message) bool {
	if (m.Link != LinkFinal && m.Link != LinkRegister) || !m.fits(msg) {
		return false
	}
	m.intact = min(m.intact, m.merge(msg))
	m.commitTo(msg.Commit)
	m.fetched()
	m.Listed = true
	switch {
	case !m.policy.On(policy.SubscribeAcks):
		m.Link = LinkNamed
	case m.Link == LinkFinal:
		m.unlink()
	default:
		m.Link = LinkReady
	}
	return m.took(Step{Action: "OnTail", Recv: msg})
}

func (m *Machine) retriable(code Code) bool {
	disagreement := code == ErrProtocol || code == ErrNotAnonymous
	return code == ErrLogGap || code == ErrUnknownReplica || (disagreement && m.policy.On(policy.Rejoin))
}

func (m *Machine) onError(msg *Message) bool {
	switch {
	case m.retriable(msg.Code):
		m.unlink()
		m.Stale = msg.Code == ErrLogGap
	case m.Link == LinkJoin || m.Link == LinkFinal || m.Link == LinkRegister || m.Link == LinkAnonymous, msg.Code == ErrSplitBrain:
		m.stop(msg.Code)
	default:
		return false
	}
	return m.took(Step{Action: "OnError", Recv: msg})
}

// CatchUp ends an anonymous subscription that is within lag rows.
func (m *Machine) CatchUp(lag int) bool {
	if m.Link != LinkAnonymous || m.Behind < 0 || m.Behind > lag {
		return false
	}
	m.unlink()
	m.CaughtUp = true
	return m.took(Step{Action: "CatchUp", Numbers: []uint64{uint64(lag)}})
}

// CatchUpTimeout is where the four designs with an anonymous phase differ.
func (m *Machine) CatchUpTimeout() bool {
	if m.Link != LinkAnonymous || m.Startup != Pending {
		return false
	}
	switch m.policy.Variant() {
	case policy.CatchUpError:
		m.stop(ErrCatchUpTimeout)
	case policy.CatchUpBackground:
		m.Startup = Returned
	case policy.CatchUpRegister:
		m.unlink()
		m.CaughtUp = true
	default:
		return false
	}
	return m.took(Step{Action: "CatchUpTimeout"})
}
