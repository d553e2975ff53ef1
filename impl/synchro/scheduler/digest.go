package replica

import "time"

// audit compares what replicas have applied. Indexes and terms identify rows only
// while no term is led twice, and a directory that is rolled back or copied can
// lead one twice. A digest of the contents tells such histories apart.
type audit struct {
	applied  contents // of this node
	expected contents // of the leader, at a row that this node has yet to apply
	auditDue time.Duration
	diverged bool
}

// contents is the digest of a node's data once it has applied the rows up to index.
type contents struct{ index, digest uint64 }

// Applied tells the driver the digest of the host's data. The host calls it at
// the start, after each row that it applies, and after each snapshot.
func (d *Driver) Applied(index, digest uint64) {
	d.applied = contents{index, digest}
	d.compareContents()
}

// Diverged reports that the node and its leader have different data after the same
// committed row. The host must stop it for good, since its log may mix two histories.
func (d *Driver) Diverged() bool { return d.diverged }

func (d *Driver) compareContents() {
	if d.expected.index > 0 && d.expected.index == d.applied.index && d.expected.digest != d.applied.digest {
		d.diverged = true
	}
}

// sendDigest goes before a round's rows, so it reaches a replica before the
// CONFIRM that would take it further.
func (d *Driver) sendDigest() {
	if d.applied.index == 0 || d.now < d.auditDue {
		return
	}
	d.auditDue = d.now + d.settings.Heartbeat
	for _, s := range d.Peers {
		if s.Phase.subscribed() {
			hint := d.message(HintDigest, s.Peer)
			hint.Index, hint.Digest = d.applied.index, d.applied.digest
			d.outbox = append(d.outbox, hint)
		}
	}
}

// hearDigest keeps the nearest digest, so a replica that always lags is checked too.
func (d *Driver) hearDigest(hint *Message) {
	awaited := d.expected.index > d.applied.index
	if hint.From != d.Upstream || hint.Index == 0 || (awaited && hint.Index > d.expected.index) {
		return
	}
	d.expected = contents{hint.Index, hint.Digest}
	d.compareContents()
}
