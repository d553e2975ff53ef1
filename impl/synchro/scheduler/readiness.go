package scheduler

import (
	"errors"

	"github.com/tidemark-project/tidemark/impl/synchro/replica"
)

// backlog tracks whether a follower has caught up since it subscribed.
type backlog struct {
	end     uint64 // of the leader's log when the first rows came; 0 before that
	cleared bool   // the follower has taken the rows up to there
}

func (b *backlog) note(rows *replica.Message) {
	if b.end == 0 {
		b.end = rows.End
	}
	b.cleared = b.cleared || rows.LastIndex() >= b.end
}

// Ready returns nil if the cluster can count on this node, so that another may
// be stopped or moved. Otherwise it says why not.
func (s *Scheduler) Ready() error {
	leads := s.Role == replica.Leader
	switch {
	case !s.Up || !s.isVoter():
		return errors.New("it is not a voter yet")
	case !leads && s.Link != replica.LinkNamed:
		return errors.New("it follows no leader")
	case !leads && !s.backlog.cleared:
		return errors.New("it is catching up with the leader")
	case !s.CommittedInTerm():
		return errors.New("the leader has yet to commit a row")
	case leads && !s.hearsQuorum():
		return errors.New("it leads, and hears from no quorum")
	case s.moved():
		return errors.New("its new address has yet to commit")
	}
	return nil
}

// hearsQuorum counts a voter until it has been silent for as long as a write would wait for it.
func (s *Scheduler) hearsQuorum() bool {
	heard := []string{s.ID()}
	for peer, p := range s.progress {
		if p.activeUntil > 0 && s.since(p.activeUntil) < s.config.SynchroTimeout {
			heard = append(heard, peer)
		}
	}
	return s.IsMajority(heard)
}
