package scheduler

import "github.com/tidemark-project/tidemark/impl/synchro/replica"

// ownMembership keeps a node that has been removed from registering again (rule J25).
// The replica cannot tell it from a joiner, so the scheduler withholds the step.
//
// Seeing its own removal commit is not enough for the node to leave: it may be the leader
// that confirmed the row, and the others may still need its vote or its log. It leaves
// once another leader has said that it is not listed.
type ownMembership struct {
	wasMember bool // the node has at some time been in its own committed configuration; never unset
	removed   bool // the node was a member, and a leader no longer lists it; never unset
}

// WasMember reports whether the node has ever seen its registration commit. The host
// stores that after the effects' update, and calls RestoreMembership at the next start.
func (s *Scheduler) WasMember() bool { return s.wasMember }

// RestoreMembership tells a new scheduler that WasMember held before the restart.
func (s *Scheduler) RestoreMembership() { s.wasMember = true }

// Removed reports that the node is out for good, so the host should stop it.
func (s *Scheduler) Removed() bool { return s.removed }

func (s *Scheduler) noteMembership() { s.wasMember = s.wasMember || s.Configuration.Has(s.ID()) }

// noteRemoval runs between a ballot and the request, which would otherwise be REGISTER.
func (s *Scheduler) noteRemoval() {
	if s.wasMember && s.Link == replica.LinkReady && !s.Listed && !s.Configuration.Has(s.ID()) {
		s.removed = true
	}
}

// tellUnlisted tells a subscribing node that it has been removed, if it missed that row. The leader
// will send it no more rows, so otherwise its own configuration would list it for ever.
func (s *Scheduler) tellUnlisted(msg *replica.Message) {
	if msg.Type == replica.MsgNamed && s.Role == replica.Leader && !s.Lists(msg.From) {
		hint := s.NewMessage(replica.HintUnlisted, msg.From)
		hint.Index = s.Commit
		s.SendHint(hint)
	}
}

// onUnlisted ignores a hint that is behind this node's commit index, since it may be older than the registration.
func (s *Scheduler) onUnlisted(hint *replica.Message) {
	if s.wasMember && hint.To == s.ID() && hint.Index >= s.Commit {
		s.removed = true
	}
}
