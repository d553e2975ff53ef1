package replica

import (
	"slices"
	"time"
)

// Settings time a Driver. No choice of them can break safety.
type Settings struct {
	Heartbeat      time.Duration // between heartbeats, and between probes for a leader
	LinkTimeout    time.Duration // silence after which an applier or a candidate gives up
	SynchroTimeout time.Duration // the longest wait for the limbo
	CatchUpTimeout time.Duration // of an anonymous phase, in designs that have one
	Lag            int           // rows within which a replica has caught up; negative is never

	// Vet makes the leader's late checks of a JOIN or a REGISTER, if set. It
	// returns the empty code to let the request through.
	Vet func(request *Message) Code

	// Shipping, if set, holds a session back while the host is still streaming
	// its snapshot or its tail. Our design waits for neither.
	Shipping func(Session) bool
}

// DefaultSettings suit a local network.
func DefaultSettings() Settings {
	return Settings{
		Heartbeat:      100 * time.Millisecond,
		LinkTimeout:    time.Second,
		SynchroTimeout: 5 * time.Second,
		CatchUpTimeout: 30 * time.Second,
		Lag:            64,
	}
}

// Driver chooses a Machine's steps, from messages and the passing of time. The
// host still takes those that need it: Found, Write, Checkpoint, Compact, Demote
// and, through Pursue, Expel.
type Driver struct {
	*Machine
	settings Settings
	now      time.Duration

	link     Link          // as of the last Advance
	linkedAt time.Duration // when it became so
	heardAt  time.Duration // when the upstream last made sense
	relays   map[string]*relay
	limboAt  time.Duration // when the limbo was last empty, or moved

	backlog     backlog
	announceDue time.Duration // when a node that has moved next says so
	succession
	removal
	audit
}

// NewDriver starts to drive m at the given time. Times are offsets from any
// fixed moment, and must not go back.
func NewDriver(m *Machine, settings Settings, now time.Duration) *Driver {
	d := &Driver{Machine: m, settings: settings, now: now, link: m.Link, linkedAt: now, heardAt: now, limboAt: now}
	d.relays, d.followedTerm = map[string]*relay{}, m.Term
	d.incumbent = m.Vote == m.ID() && m.LastTerm() == m.Term
	return d
}

// Deliver hands over a message that has arrived. Call Advance after it.
func (d *Driver) Deliver(now time.Duration, msg *Message) {
	d.now = now
	d.noteMembership()
	if !d.Up || d.takeHint(msg) {
		return
	}
	d.ObserveTerm(msg)
	d.tellUnlisted(msg)
	if d.settings.Vet != nil && (msg.Type == MsgJoin || msg.Type == MsgRegister) && d.Refuse(d.settings.Vet(msg), msg) {
		return
	}
	upstream := msg.From == d.Upstream && msg.Term == d.Term
	switch received := d.Receive(msg); {
	case received && upstream:
		d.heardAt = now
		if msg.Type == MsgRows {
			d.backlog.note(msg)
		}
	case received && msg.Type == MsgAck:
		d.relayOf(d.Session(msg.From)).aliveUntil = now + 2*d.settings.Heartbeat
	case upstream && msg.Type == MsgRows && d.Link.Subscribed():
		// A batch went missing. A new subscription starts from what we have.
		d.Disconnect()
	case msg.Type == MsgCanvass && d.aheadOf(msg):
		// The candidate may be unable to win, so somebody who can must stand.
		d.incumbent = true
	}
}

// KeepAlive tells the driver that something from the upstream is still arriving:
// a snapshot, or a message that takes long on a slow link.
func (d *Driver) KeepAlive(now time.Duration) { d.now, d.heardAt = now, now }

// Advance takes one round of the steps that are due, and reports whether
// another round might find more. Call it at least once per heartbeat.
func (d *Driver) Advance(now time.Duration) bool {
	d.now = now
	d.noteMembership()
	d.noteRemoval()
	if !d.Up || d.removed || d.diverged {
		return false
	}
	before := d.steps
	d.Return()
	if d.Promote() {
		d.holdUntil, d.probeDue = 0, now
	}
	if d.Office == Leader {
		d.lead()
	} else {
		d.follow()
	}
	return d.steps != before
}

func (d *Driver) since(t time.Duration) time.Duration { return d.now - t }

// limboPatience lets a registration outwait a ROLLBACK, where there are any.
func (d *Driver) limboPatience() time.Duration { return 2 * d.settings.SynchroTimeout }

func (d *Driver) follow() {
	d.Request()
	d.CatchUp(d.settings.Lag)
	if d.Link != d.link {
		d.link, d.linkedAt, d.heardAt = d.Link, d.now, d.now
		d.backlog = backlog{}
	}
	patience := d.settings.LinkTimeout
	if d.Link == LinkJoin || d.Link == LinkFinal {
		patience += d.limboPatience() // the leader may be waiting for its limbo
	}
	switch {
	case d.Data == DataMemory:
		if d.since(d.linkedAt) > d.settings.SynchroTimeout {
			d.CheckpointTimeout()
		}
	case d.Link == LinkIdle:
		d.seekLeader()
	case d.since(d.heardAt) > patience:
		d.Disconnect()
	case d.Link == LinkAnonymous && d.since(d.linkedAt) > d.settings.CatchUpTimeout:
		d.CatchUpTimeout()
	case d.Link == LinkNamed:
		d.askToYield()
		d.announceMove()
	}
}

func (d *Driver) lead() {
	d.wanted, d.incumbent = false, true
	d.sendDigest()
	if d.moved() {
		d.Readdress(d.ID(), d.config.Addr)
	}
	for _, s := range slices.Clone(d.Peers) {
		d.attend(s.Peer)
	}
	overdue := d.since(d.limboAt) > d.settings.SynchroTimeout
	if d.Confirm(d.Confirmable()) || len(d.Limbo()) == 0 || (overdue && d.Rollback()) {
		d.limboAt = d.now
	}
	for i := range d.Peers {
		d.feed(&d.Peers[i])
	}
	for peer := range d.relays {
		if d.Session(peer) == nil {
			delete(d.relays, peer)
		}
	}
	if d.now >= d.probeDue {
		// Either side may be in an old term, and only this tells it so.
		d.hintAll(HintLeader)
		d.hintAll(HintProbe)
	}
	d.handOver()
}

// attend moves a replica's session on, by one step at most.
func (d *Driver) attend(peer string) {
	s := d.Session(peer)
	r := d.relayOf(s)
	stop := d.End()
	if d.policy.HasLearners() {
		stop = s.At // a learner is in no hurry: SUBSCRIBE brings the rows, in batches
	}
	switch {
	case d.settings.Shipping != nil && d.settings.Shipping(*s):
		r.movedAt = d.now
	case d.Evict(peer), d.Enrol(peer), d.Drain(peer), d.Capture(peer, stop), d.SendTail(peer):
		r.movedAt = d.now
	case d.since(r.movedAt) > d.limboPatience() && d.LimboTimeout(peer): // the session is over
	case d.now < r.aliveUntil:
		// A learner that fell silent must not raise the quorum.
		d.Admit(peer, d.settings.Lag)
	}
}
