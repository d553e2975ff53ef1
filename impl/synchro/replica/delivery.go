package replica

import "slices"

// These are the conditions with which the actions that handle a message begin.
// Each has the name that it has in the specification.

// arrived: the message is for this node, which is up, and has one of the types.
func (r *Replica) arrived(msg *Message, types ...MessageType) bool {
	return msg.To == r.ID() && slices.Contains(types, msg.Type) && r.Up
}

// current: it has arrived, and is of this node's term.
func (r *Replica) current(msg *Message, types ...MessageType) bool {
	return r.arrived(msg, types...) && msg.Term == r.Term
}

// atLeader: it is current, and this node leads.
func (r *Replica) atLeader(msg *Message, types ...MessageType) bool {
	return r.current(msg, types...) && r.Role == Leader
}

// fromUpstream: it is current, and comes from the node that this one follows.
func (r *Replica) fromUpstream(msg *Message, types ...MessageType) bool {
	return r.current(msg, types...) && msg.From == r.Upstream
}
