package scheduler

import (
	"cmp"
	"maps"

	"github.com/tidemark-project/tidemark/impl/synchro/replica"
)

// Address is where one node is thought to listen.
type Address struct {
	Addr   string `json:"addr"`   // the one to dial
	Listed string `json:"listed"` // the one that the configuration last had; empty if it never had the node
}

// AddressBook is where a host dials each node, by id (rule J29). The configuration
// replicates addresses, but only while there is a quorum, and a quorum may need the member
// that has moved. So a host also keeps, and stores, what nodes tell it directly.
type AddressBook map[string]Address

// NoteAddress records the address that a node has given as its own.
func (b AddressBook) NoteAddress(id, addr string) { b[id] = Address{Addr: addr, Listed: b[id].Listed} }

// NoteConfiguration takes in changed addresses, and forgets removed members. A change may
// be an old one that is only now applied, so it does not overrule a node that is connected.
func (b AddressBook) NoteConfiguration(members replica.Configuration, connected func(id string) bool) {
	for _, member := range members {
		known := b[member.ID]
		moved := known.Listed != "" && known.Listed != member.Addr
		if known.Addr == "" || (moved && !connected(member.ID)) {
			known.Addr = member.Addr
		}
		known.Listed = member.Addr
		b[member.ID] = known
	}
	maps.DeleteFunc(b, func(id string, known Address) bool { return known.Listed != "" && !members.Has(id) })
}

// AddressOf returns where to dial a node. The book is more recent than a configuration or a hint.
func (b AddressBook) AddressOf(m replica.Member) string { return cmp.Or(b[m.ID].Addr, m.Addr) }

// CorrectHint makes an outgoing hint name the leader by the address in the book. It leaves other messages alone.
func (b AddressBook) CorrectHint(msg *replica.Message) {
	if msg.Type == replica.HintLeader {
		for i, leader := range msg.Configuration {
			msg.Configuration[i].Addr = b.AddressOf(leader)
		}
	}
}

// Members returns a copy without the nodes that the configuration has never had.
func (b AddressBook) Members() AddressBook {
	members := maps.Clone(b)
	maps.DeleteFunc(members, func(_ string, known Address) bool { return known.Listed == "" })
	return members
}

// PeersToDial returns the addresses, by id, of every listed member and of the last leader heard of.
// That leader may have joined while this node was away, and cannot dial it if it has moved.
func (s *Scheduler) PeersToDial(book AddressBook) map[string]string {
	peers := map[string]string{}
	if leader := s.leaderHeardOf; leader.ID != "" {
		peers[leader.ID] = book.AddressOf(leader)
	}
	for _, member := range s.ListedMembers() {
		peers[member.ID] = book.AddressOf(member)
	}
	return peers
}

// moved reports whether the committed configuration has another address for this node.
func (s *Scheduler) moved() bool {
	return s.Configuration.Has(s.ID()) && s.Configuration.Member(s.ID()).Addr != s.Addr()
}

// announceMove tells the leader this node's address, once per heartbeat until the configuration
// agrees. So neither a lost hint nor a late one from an earlier address leaves it wrong.
func (s *Scheduler) announceMove() {
	if !s.moved() || s.now < s.announceDue {
		return
	}
	s.announceDue = s.now + s.config.Heartbeat
	hint := s.NewMessage(replica.HintMoved, s.Upstream)
	hint.Addr = s.Addr()
	s.SendHint(hint)
}
