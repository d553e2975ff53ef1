package replica

import "maps"

// Address is where one node is thought to listen.
type Address struct {
	Addr   string `json:"addr"`   // the one to dial
	Listed string `json:"listed"` // the table's, when it was last seen; empty if it never was
}

// AddressBook is where a host dials each node, by id. The table replicates
// addresses, but only while there is a quorum, and a quorum may need the member
// that has moved. So a host also keeps, and stores, what nodes tell it directly.
type AddressBook map[string]Address

// Hear records the address that a node has given as its own.
func (b AddressBook) Hear(id, addr string) { b[id] = Address{Addr: addr, Listed: b[id].Listed} }

// Follow takes in what has changed in the table. A change may be an old one that
// is only now applied, so it does not overrule a node that is connected.
func (b AddressBook) Follow(table Table, connected func(id string) bool) {
	for _, member := range table {
		known := b[member.ID]
		moved := known.Listed != "" && known.Listed != member.Addr
		if known.Addr == "" || (moved && !connected(member.ID)) {
			known.Addr = member.Addr
		}
		known.Listed = member.Addr
		b[member.ID] = known
	}
	maps.DeleteFunc(b, func(id string, known Address) bool { return known.Listed != "" && !table.Has(id) })
}

// Members returns a copy without the nodes that the table has never listed.
func (b AddressBook) Members() AddressBook {
	members := maps.Clone(b)
	maps.DeleteFunc(members, func(_ string, known Address) bool { return known.Listed == "" })
	return members
}

// moved reports whether the committed table has another address for this node.
func (d *Driver) moved() bool {
	return d.Table.Has(d.ID()) && d.Table.Member(d.ID()).Addr != d.config.Addr
}

// announceMove repeats itself until the table agrees, so neither a lost hint
// nor a late one from an earlier address leaves the table wrong.
func (d *Driver) announceMove() {
	if !d.moved() || d.now < d.announceDue {
		return
	}
	d.announceDue = d.now + d.settings.Heartbeat
	hint := d.message(HintMoved, d.Upstream)
	hint.Addr = d.config.Addr
	d.outbox = append(d.outbox, hint)
}
