package replica

import "github.com/tidemark-project/tidemark/impl/platform/machine"

// Work does a bounded piece of what needs no message and no timer, and reports
// whether there may be more. It rests while it waits for a checkpoint.
func (r *Replica) Work() (more bool, err error) {
	if err := r.beginWaitingSnapshot(); err != nil {
		return false, err
	}
	switch {
	case r.serving != nil:
		// Checkpoints wait for this, so it goes first and never waits for one.
		if err = r.spoolSome(); err == nil && r.serving.cursor.Done() {
			err = r.SendSnapshot()
		}
		more = true
	case r.Congested():
		return false, nil
	case r.download != nil && r.download.head != nil:
		more, err = r.workOnInstall()
	}
	if err != nil || r.installing() {
		return more, err
	}
	if r.upkeep.foldable {
		err = r.foldSome()
	}
	if err == nil && !r.Open() && !r.upkeep.foldable {
		err = machine.IfEnabled(r.Resume())
		more = more || r.Open()
	}
	if err == nil && r.lost != nil && !r.upkeep.foldable {
		err = machine.IfEnabled(r.Repaired())
	}
	for _, p := range r.peers {
		if err == nil && p.asking != nil {
			err = machine.IfEnabled(r.onAsk(p, *p.asking))
		}
		if err == nil && p.round.stage == pulling && len(p.round.Want) == 0 {
			more, err = true, r.advance(p)
		}
	}
	return more || r.upkeep.foldable, err
}

// beginWaitingSnapshot takes turns with urgent checkpoints. Each makes the other
// wait, so under a load that never lets up either could starve.
func (r *Replica) beginWaitingSnapshot() error {
	for _, p := range r.peers {
		if p.fetching && !r.installing() && (!r.upkeep.spooled || !r.checkpointIsUrgent()) {
			return machine.IfEnabled(r.BeginSnapshot(p.name))
		}
	}
	return nil
}

func (r *Replica) installing() bool { return r.download != nil && r.download.staging != nil }

func (r *Replica) workOnInstall() (more bool, err error) {
	from, tables := r.download.from, r.download.head.tables
	if p := r.peer(from); p == nil || !p.owed {
		r.dropDownload()
		return true, nil
	}
	switch verdict := r.judge(from); verdict {
	case wait:
		return false, nil
	case replace, merge:
		done, err := r.stageSome(verdict)
		if done && verdict == replace {
			err = r.Install(from)
		} else if done {
			err = r.MergeInstall(from)
		}
		if done && err == nil {
			r.MeetTables(tables...) // the empty ones, which a later puller may still have cells of
		}
		return true, machine.IfEnabled(err)
	default:
		if verdict == refuseTables && r.MeetTables(tables...) {
			return true, nil
		}
		return true, r.RefuseInstall(from)
	}
}

// Backlogged reports whether operations that have arrived are waiting for Work.
func (r *Replica) Backlogged() bool { return r.upkeep.foldable }

// Congested reports whether so much waits for a checkpoint that nothing more
// should be taken on.
func (r *Replica) Congested() bool { return r.overlay.Size() > 2*r.config.UnsavedBytes }

func (r *Replica) checkpointIsUrgent() bool {
	return r.overlay.Size() > r.config.UnsavedBytes || !r.Open() && !r.saved.frontier.CoversAll(*r.mark)
}

// NeedsCheckpoint reports whether anything is unsaved, and whether that cannot
// wait for the next regular checkpoint.
func (r *Replica) NeedsCheckpoint() (unsaved, urgent bool) {
	urgent = r.checkpointIsUrgent()
	return r.upkeep.unsaved || urgent, urgent
}
