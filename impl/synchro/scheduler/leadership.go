package replica

import (
	"hash/crc32"
	"slices"
	"time"
)

// succession is how drivers find the leader and replace it. Nobody campaigns
// merely because the leader has gone: failover is on request.
type succession struct {
	wanted    bool // this node has been asked to lead
	incumbent bool // it led last, or can win where a candidate could not

	followedTerm uint64   // of the leader that it last connected to
	leaderless   []string // who answered the last probe with "nobody"
	probeDue     time.Duration
	standDue     time.Duration

	heir      string // whom the leader is handing over to
	holdUntil time.Duration
}

// Failover asks this node to lead, or withdraws the request.
func (d *Driver) Failover(wanted bool) { d.wanted = wanted }

// Accepting reports whether the host should write now. A leader that is handing
// over holds its writes, so that the heir can catch up.
func (d *Driver) Accepting() bool { return d.Writable() && d.now >= d.holdUntil }

// Leader returns the node that this one believes to lead, or "".
func (d *Driver) Leader() string {
	switch {
	case d.Office == Leader:
		return d.ID()
	case d.Link.Subscribed():
		return d.Upstream
	default:
		return ""
	}
}

// hint sends a hint. One to "" is for the host's seed address, if it has one.
func (d *Driver) hint(t Type, to string) {
	msg := d.message(t, to)
	if leader := d.Leader(); t == HintLeader && leader != "" {
		msg.Table = Table{d.Table.Member(leader)}
	}
	d.outbox = append(d.outbox, msg)
}

// hintAll sends a hint to the members that are not acknowledging to this node.
func (d *Driver) hintAll(t Type) {
	d.probeDue = d.now + d.settings.Heartbeat
	for _, member := range d.Log.Listed() {
		if r := d.relays[member.ID]; member.ID != d.ID() && (r == nil || d.now >= r.aliveUntil) {
			d.hint(t, member.ID)
		}
	}
}

func (d *Driver) takeHint(msg *Message) bool {
	switch msg.Type {
	case HintProbe:
		d.hint(HintLeader, msg.From)
	case HintLeader:
		d.learnOfLeader(msg)
	case HintYield:
		if d.Office == Leader && d.Table.Member(msg.From).Role == RoleVoter {
			d.yieldTo(msg.From)
		}
	case HintUnlisted:
		d.hearUnlisted(msg)
	case HintMoved:
		if d.Accepting() {
			d.Readdress(msg.From, msg.Addr)
		}
	case HintDigest:
		d.hearDigest(msg)
	case HintTakeOver:
		if msg.From == d.Upstream && msg.Term == d.Term {
			d.stand()
		}
	default:
		return false
	}
	return true
}

func (d *Driver) learnOfLeader(msg *Message) {
	switch {
	case len(msg.Table) == 0:
		if !slices.Contains(d.leaderless, msg.From) {
			d.leaderless = append(d.leaderless, msg.From)
		}
	case msg.Table[0].ID != msg.From:
		// Hearsay may name a dead leader, so ask it.
		if d.Link == LinkIdle && msg.Table[0].ID != d.ID() && !d.Table.Has(msg.Table[0].ID) {
			d.hint(HintProbe, msg.Table[0].ID)
		}
	case d.Office == Leader && msg.Term <= d.Term:
	case d.Office == Candidate && msg.Term < d.Term && d.now < d.standDue:
	default:
		d.leaderless = nil
		if msg.Term > d.followedTerm && msg.Term >= d.Term {
			d.Disconnect() // whoever it was talking to has stopped listening
		}
		if d.Connect(msg.From) {
			d.heardAt, d.followedTerm = d.now, msg.Term
		}
	}
}

// seekLeader probes while the applier is idle. A node that should lead stands
// only when a majority has no leader, so a node that is cut off deposes nobody.
func (d *Driver) seekLeader() {
	if (d.wanted || d.incumbent) && d.now >= d.standDue && d.elects(append(d.leaderless, d.ID())) {
		d.stand()
		return
	}
	if d.now >= d.probeDue {
		d.leaderless = nil
		d.hintAll(HintProbe)
		d.hint(HintProbe, "")
	}
}

func (d *Driver) stand() {
	// The wait differs by node and term, so that two candidates do not keep meeting.
	spread := crc32.Update(uint32(d.Term), crc32.IEEETable, []byte(d.ID())) % 64
	d.standDue = d.now + d.settings.LinkTimeout*time.Duration(32+spread)/64
	d.leaderless = nil
	d.Campaign()
}

func (d *Driver) askToYield() {
	d.incumbent, d.leaderless = false, nil
	if d.wanted && d.now >= d.probeDue {
		d.probeDue = d.now + d.settings.Heartbeat
		d.hint(HintYield, d.Upstream)
	}
}

// yieldTo holds writes for an heir, at most half of the time if it never gets there.
func (d *Driver) yieldTo(heir string) {
	if d.holdUntil == 0 || d.since(d.holdUntil) >= d.settings.LinkTimeout {
		d.heir, d.holdUntil = heir, d.now+d.settings.LinkTimeout
	}
}

func (d *Driver) isVoter() bool { return d.Table.Member(d.ID()).Role == RoleVoter }

// Demote is the machine's, unless this leader is on its way out itself: it could
// then take away the last voter. That loses nothing, and ends all progress.
func (d *Driver) Demote(peer string) bool { return d.isVoter() && d.Machine.Demote(peer) }

// Expel is the machine's, under the same condition as Demote.
func (d *Driver) Expel(peer string) bool { return d.isVoter() && d.Machine.Expel(peer) }

func (d *Driver) handOver() {
	if !d.isVoter() {
		// This leader has confirmed its own demotion or removal.
		for _, s := range d.Peers {
			if d.Table.Member(s.Peer).Role == RoleVoter && s.At >= d.Commit {
				d.yieldTo(s.Peer)
			}
		}
	}
	if s := d.Session(d.heir); s != nil && d.now < d.holdUntil && s.At == d.End() && len(d.Limbo()) == 0 {
		d.hint(HintTakeOver, d.heir)
		// Leave the heir time to win before standing again.
		d.heir, d.standDue = "", d.now+d.settings.LinkTimeout
	}
}
