package replica

import (
	"hash/crc32"
	"slices"

	"github.com/tidemark-project/tidemark/impl/platform/machine"
	"github.com/tidemark-project/tidemark/impl/synchro/internal/policy"
)

// CommittedInTerm reports whether a row of the current term has committed. At a
// leader, that means that its PROMOTE has.
func (r *Replica) CommittedInTerm() bool { return r.TermAt(r.Commit) == r.Term }

// Writable reports whether the node takes writes: it leads, its PROMOTE is
// confirmed, and it is not draining its limbo (rule J8).
func (r *Replica) Writable() bool {
	draining := func(s Session) bool { return s.Phase == PhaseDraining }
	return r.Role == Leader && r.CommittedInTerm() && !slices.ContainsFunc(r.Peers, draining)
}

func (r *Replica) appendRow(row Row) {
	row.Term = r.Term
	r.Rows = append(r.Rows, row)
}

// Write appends a transaction to the log, where it waits in the limbo (rule J1).
func (r *Replica) Write(data []byte) error {
	if !r.Writable() {
		return machine.ErrNotEnabled
	}
	r.appendRow(Row{Kind: KindTxn, Data: data})
	r.endStep(Step{Action: "Write", Numbers: []uint64{traceNumber(data)}})
	return nil
}

// traceNumber stands for a transaction in a trace, whose integers have 32 bits and a sign.
func traceNumber(data []byte) uint64 { return uint64(crc32.ChecksumIEEE(data) >> 1) }

// batch returns a message with the rows past one index and up to another.
func (r *Replica) batch(t MessageType, to string, after, upto uint64) Message {
	msg := r.NewMessage(t, to)
	msg.Index, msg.IndexTerm = after, r.TermAt(after)
	msg.Rows = r.Slice(after, upto)
	return msg
}

// Streaming reports whether the leader sends rows on a session, which may be nil, and
// takes its acknowledgements. Both start with SUBSCRIBE, or earlier with a guard off.
func (r *Replica) Streaming(s *Session) bool {
	return s != nil && (s.Phase.Subscribed() || (s.Phase.registering() && !r.policy.On(policy.SubscribeAcks)))
}

// listening is Streaming as the applier sees it.
func (r *Replica) listening() bool {
	return r.Link.Subscribed() || (r.Link.awaitsTail() && !r.policy.On(policy.SubscribeAcks))
}

// Relay sends a replica the rows past one index and up to another. No rows at all
// make a heartbeat (rule J22).
func (r *Replica) Relay(peer string, after, upto uint64) error {
	enabled := r.Streaming(r.Session(peer)) &&
		r.Base <= after && after <= upto && upto <= r.End()
	if !enabled {
		return machine.ErrNotEnabled
	}
	msg := r.batch(MsgRows, peer, after, upto)
	msg.End = r.End()
	r.endStep(Step{Action: "Relay", Peer: peer, Numbers: []uint64{after, upto}}, msg)
	return nil
}

// OnRows takes in rows that continue the log, and acknowledges the last (rule J22).
func (r *Replica) OnRows(msg *Message) error {
	enabled := r.fromUpstream(msg, MsgRows) && r.listening() && r.fits(msg)
	if !enabled {
		return machine.ErrNotEnabled
	}
	r.mergeRows(msg)
	if r.Link == LinkAnonymous {
		r.Behind = int(msg.End - msg.LastIndex())
	}
	ack := r.NewMessage(MsgAck, msg.From)
	ack.Index = msg.LastIndex()
	r.endStep(Step{Action: "OnRows", Recv: msg}, ack)
	return nil
}

// mergeRows is merge, and notes which stored rows it has replaced.
func (r *Replica) mergeRows(msg *Message) {
	unchangedUpTo := r.merge(msg)
	r.savedUpTo = min(r.savedUpTo, unchangedUpTo)
}

// OnAck notes how much of the log a replica holds (rule J22).
func (r *Replica) OnAck(msg *Message) error {
	s := r.Session(msg.From)
	enabled := r.atLeader(msg, MsgAck) && r.Streaming(s) &&
		msg.Index <= r.End()
	if !enabled {
		return machine.ErrNotEnabled
	}
	s.At = max(s.At, msg.Index)
	r.endStep(Step{Action: "OnAck", Recv: msg})
	return nil
}

// Confirm commits the rows up to k, a row of this term that a quorum holds (rules J1 and J2).
func (r *Replica) Confirm(k uint64) error {
	ownRowInLimbo := r.Role == Leader && slices.Contains(r.Limbo(), k) && r.TermAt(k) == r.Term
	if !ownRowInLimbo {
		return machine.ErrNotEnabled
	}
	ackers, quorum := r.Ackers(k), r.Quorum()
	if len(ackers) < quorum {
		return machine.ErrNotEnabled
	}
	r.appendRow(Row{Kind: KindConfirm, Index: k})
	r.commitTo(k)
	r.endStep(Step{Action: "Confirm", Numbers: []uint64{k}, Ackers: ackers, Quorum: quorum})
	return nil
}

// Rollback voids the limbo after a timeout (rule J1). It is never enabled in our design.
func (r *Replica) Rollback() error {
	enabled := !r.policy.On(policy.KeepUnconfirmed) && r.Role == Leader && r.CommittedInTerm() && len(r.Limbo()) > 0
	if !enabled {
		return machine.ErrNotEnabled
	}
	r.appendRow(Row{Kind: KindRollback, Index: r.Commit})
	r.endStep(Step{Action: "Rollback"})
	return nil
}
