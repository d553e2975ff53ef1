package replica

// removal keeps a node that has been removed from registering again. The machine
// cannot tell it from a joiner, so the driver withholds the step.
//
// The node leaves only once a leader has committed its removal. Until then the
// others may need its vote or its log: it may have confirmed the row itself.
type removal struct {
	wasMember bool // its committed table has listed it
	removed   bool
}

// WasMember reports whether the node has ever seen its registration commit. The
// host stores that after Unsaved, and calls RecallMembership at the next start.
func (d *Driver) WasMember() bool { return d.wasMember }

// RecallMembership tells a new driver that WasMember held before the restart.
func (d *Driver) RecallMembership() { d.wasMember = true }

// Removed reports that the node is out for good, so the host should stop it.
func (d *Driver) Removed() bool { return d.removed }

func (d *Driver) noteMembership() { d.wasMember = d.wasMember || d.Table.Has(d.ID()) }

// noteRemoval runs before a request, which would otherwise be REGISTER.
func (d *Driver) noteRemoval() {
	if d.wasMember && d.Link == LinkReady && !d.Listed && !d.Table.Has(d.ID()) {
		d.removed = true
	}
}

// tellUnlisted is for a node that missed its removal. The leader will send it no
// more rows, so its own table would list it for ever.
func (d *Driver) tellUnlisted(msg *Message) {
	if msg.Type == MsgNamed && d.Office == Leader && !d.Log.Listed().Has(msg.From) {
		hint := d.message(HintUnlisted, msg.From)
		hint.Index = d.Commit
		d.outbox = append(d.outbox, hint)
	}
}

// hearUnlisted ignores a hint that may be older than the node's registration.
func (d *Driver) hearUnlisted(hint *Message) {
	if d.wasMember && hint.To == d.ID() && hint.Index >= d.Commit {
		d.removed = true
	}
}
