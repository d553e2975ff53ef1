package replica

import "time"

// Limits on what the leader streams to one replica. A row larger than a batch
// travels alone.
const (
	batchBytes = 1 << 20
	batchRows  = 256
	maxUnacked = 8 // batches
)

// relay is the flow control of one session. It never sends a row twice: a
// replica that misses one subscribes again.
type relay struct {
	serial  uint64
	sent    uint64   // the last row sent
	unacked []uint64 // the last row of each batch in flight

	sentAt, movedAt time.Duration
	aliveUntil      time.Duration // the last acknowledgement vouches for it until then
}

func (d *Driver) relayOf(s *Session) *relay {
	r := d.relays[s.Peer]
	if r == nil || r.serial != s.serial {
		r = &relay{serial: s.serial, sent: s.At, sentAt: d.now, movedAt: d.now}
		d.relays[s.Peer] = r
	}
	return r
}

func (d *Driver) feed(s *Session) {
	if !d.streaming(s) {
		return
	}
	r := d.relayOf(s)
	for len(r.unacked) > 0 && r.unacked[0] <= s.At {
		r.unacked = r.unacked[1:]
	}
	r.sent = max(r.sent, s.At)
	for r.sent < d.End() && len(r.unacked) < maxUnacked {
		upto := d.batchEnd(r.sent)
		d.Relay(s.Peer, r.sent, upto)
		r.sent, r.sentAt, r.unacked = upto, d.now, append(r.unacked, upto)
	}
	if d.since(r.sentAt) >= d.settings.Heartbeat {
		d.Relay(s.Peer, r.sent, r.sent)
		r.sentAt = d.now
	}
}

func (d *Driver) batchEnd(after uint64) uint64 {
	upto, size := after+1, len(d.Row(after+1).Data)
	for upto < min(d.End(), after+batchRows) {
		if size += len(d.Row(upto + 1).Data); size > batchBytes {
			break
		}
		upto++
	}
	return upto
}
