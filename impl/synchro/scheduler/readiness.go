package replica

import "errors"

// backlog is how far a replica has come on its present link.
type backlog struct {
	end     uint64 // of the leader's log when its first rows came; 0 before that
	cleared bool   // the replica has taken the rows up to there
}

func (b *backlog) note(rows *Message) {
	if b.end == 0 {
		b.end = rows.End
	}
	b.cleared = b.cleared || rows.last() >= b.end
}

// Ready returns nil if the cluster can count on this node, so that another may
// be stopped or moved. Otherwise it says why not.
func (d *Driver) Ready() error {
	leads := d.Office == Leader
	switch {
	case !d.Up || !d.isVoter():
		return errors.New("it is not a voter yet")
	case !leads && d.Link != LinkNamed:
		return errors.New("it follows no leader")
	case !leads && !d.backlog.cleared:
		return errors.New("it is catching up with the leader")
	case d.TermAt(d.Commit) != d.Term:
		return errors.New("the leader has yet to commit a row")
	case leads && !d.hearsQuorum():
		return errors.New("it leads, and hears from no quorum")
	case d.moved():
		return errors.New("its new address has yet to commit")
	}
	return nil
}

// hearsQuorum allows each voter as long a silence as a write would.
func (d *Driver) hearsQuorum() bool {
	heard := []string{d.ID()}
	for peer, r := range d.relays {
		if r.aliveUntil > 0 && d.since(r.aliveUntil) < d.settings.SynchroTimeout {
			heard = append(heard, peer)
		}
	}
	return d.elects(heard)
}
