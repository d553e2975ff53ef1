package replica

import (
	"slices"

	"github.com/tidemark-project/tidemark/impl/platform/machine"
	"github.com/tidemark-project/tidemark/impl/synchro/internal/policy"
)

// Start runs a process on what its disk holds, which is nil before the initial
// checkpoint (rules J3 and J14). It is always enabled, but a node that has left stays down (rule J25).
func Start(config Config, disk *Durable) *Replica {
	r := &Replica{State: blank(), config: config, policy: config.Policy}
	r.Up = true
	if disk != nil {
		r.Data, r.Durable = DataDisk, *disk
		r.Rows = slices.Clone(r.Rows)
		r.markSaved()
		nameless := !r.Configuration.Has(config.ID)
		switch {
		case r.Standing == StandingRemoved:
			r.stop(Pending)
		case nameless && !r.policy.On(policy.Resume):
			r.stop(ErrNameMismatch)
		}
	}
	r.endStep(Step{Action: "Start"})
	return r
}

// Found makes an empty node the first member of a cluster, and its leader (rule J20).
func (r *Replica) Found() error {
	isBlank := r.Up && r.Term == 0 && r.Link == LinkIdle
	if !isBlank {
		return machine.ErrNotEnabled
	}
	r.Data, r.Role = DataDisk, Leader
	r.Term, r.Vote = 1, r.ID()
	r.Log = Log{
		Rows:          []Row{{Kind: KindPromote, Term: 1}, {Kind: KindConfirm, Term: 1, Index: 1}},
		Commit:        1,
		Configuration: Configuration{{ID: r.ID(), Addr: r.Addr(), Suffrage: Voter}},
	}
	r.endStep(Step{Action: "Found"})
	return nil
}

// Crash stops the process (rule J3). Only the simulator calls it: a real process cannot record its own crash.
func (r *Replica) Crash() error {
	if !r.Up {
		return machine.ErrNotEnabled
	}
	r.stop(Pending)
	r.endStep(Step{Action: "Crash"})
	return nil
}

// Wipe stops the process and empties its disk, but keeps its id (rule J19). It is
// always enabled, and a real node never takes it.
func (r *Replica) Wipe() error {
	r.State = blank()
	r.endStep(Step{Action: "Wipe"})
	return nil
}

// CanCheckpoint reports whether Checkpoint is enabled, so that the host should store the fetched data.
func (r *Replica) CanCheckpoint() bool { return r.Data == DataMemory && len(r.Limbo()) == 0 }

// Checkpoint records that the host has stored the fetched data (rule J11).
func (r *Replica) Checkpoint() error {
	if !r.CanCheckpoint() {
		return machine.ErrNotEnabled
	}
	r.Data = DataDisk
	r.endStep(Step{Action: "Checkpoint"})
	return nil
}

// CheckpointTimeout gives up on an initial checkpoint that waits for the limbo (rule J26).
func (r *Replica) CheckpointTimeout() error {
	enabled := r.Data == DataMemory && len(r.Limbo()) > 0
	if !enabled {
		return machine.ErrNotEnabled
	}
	r.stop(ErrQuorumTimeout)
	r.endStep(Step{Action: "CheckpointTimeout"})
	return nil
}

// Return ends start-up, once the node has its data and is a member (rule J12).
func (r *Replica) Return() error {
	enabled := r.Up && r.Startup == Pending && r.Data == DataDisk && r.Configuration.Has(r.ID())
	if !enabled {
		return machine.ErrNotEnabled
	}
	r.Startup = Returned
	r.endStep(Step{Action: "Return"})
	return nil
}

// Compact forgets the rows up to k, which the host holds in a later checkpoint (rule J18).
func (r *Replica) Compact(k uint64) error {
	enabled := r.Up && r.Data == DataDisk && r.Base < k && k <= r.Commit
	if !enabled {
		return machine.ErrNotEnabled
	}
	term, kept := r.TermAt(k), slices.Clone(r.Slice(k, r.End()))
	r.Base, r.BaseTerm, r.Rows = k, term, kept
	r.endStep(Step{Action: "Compact", Numbers: []uint64{k}})
	return nil
}

// stop keeps only what is on disk, and notes how start-up ended.
func (r *Replica) stop(startup Code) {
	stopped := blank()
	if r.Data == DataDisk {
		stopped.Data, stopped.Durable = DataDisk, r.Durable
	}
	stopped.Startup = startup
	r.State = stopped
}
