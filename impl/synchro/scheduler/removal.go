package replica

import "slices"

// Expulsion is an operator's request to remove a member. Removing a voter is
// safe, but ends all progress if too few of the others are alive. So the leader
// first calls the roll: it writes an empty transaction, and waits until a quorum
// of the table to come has acknowledged that.
type Expulsion struct {
	Peer    string
	Written bool // the row is in the log, so it may commit

	rollCall, term uint64 // the index and the term of the empty transaction
}

// Pursue takes the steps that an expulsion allows now. The host calls it until
// the row is written or the operator gives up.
func (d *Driver) Pursue(e *Expulsion) {
	if e.Written || !d.Table.Has(e.Peer) || !d.Accepting() {
		return
	}
	if d.Table.Member(e.Peer).Role == RoleVoter && e.term != d.Term {
		d.Write(nil)
		e.rollCall, e.term = d.End(), d.Term
	}
	if len(d.Absent(e)) == 0 {
		e.Written = d.Expel(e.Peer)
	}
}

// Absent lists the voters who have not answered an expulsion's roll call, if there
// would be no quorum without them.
func (d *Driver) Absent(e *Expulsion) []string {
	if d.Table.Member(e.Peer).Role != RoleVoter {
		return nil
	}
	present := []string{d.ID()}
	if e.term == d.Term {
		present = d.Ackers(e.rollCall)
	}
	remaining := slices.DeleteFunc(d.Voters(), func(id string) bool { return id == e.Peer })
	absent := slices.DeleteFunc(slices.Clone(remaining), func(id string) bool { return slices.Contains(present, id) })
	if len(remaining)-len(absent) > len(remaining)/2 {
		return nil
	}
	return absent
}
