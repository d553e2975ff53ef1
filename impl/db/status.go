package db

import (
	"cmp"

	"github.com/tidemark-project/tidemark/impl/convergence/scheduler"
)

// The alarms that this package adds to those of package node.
const (
	AlarmStorage     = "storage_failed"
	AlarmDamageFound = "damage_found"
	AlarmTrace       = "trace_failed"
)

// Status is a copy of what an operator may want to know.
type Status struct {
	scheduler.Status
	// Addresses has the address of each other member, or "" if none is known.
	Addresses map[string]string
	Connected []string
	Traffic   Traffic
}

// Traffic counts I/O since the database was opened. Sizes leave out framing.
type Traffic struct {
	Writes                       uint64
	LogBytes, LogSyncs           uint64
	CheckpointBytes, Checkpoints uint64
	SentBytes, ReceivedBytes     uint64
	DroppedMessages              uint64 // for a member that was not connected, or too slow
	StorageFailures              uint64
	DamageFound                  uint64 // times that stored bytes were not as written
}

// Status describes the database. Members with equal FrontierHash read equal values.
func (d *DB) Status() Status {
	d.lock()
	defer d.unlock()
	status := Status{d.scheduler.Status(), d.scheduler.Addresses(), d.connected(), d.traffic}
	if err := d.diskRefusal(); err != nil {
		status.Alarms = append(status.Alarms, scheduler.Alarm{Name: AlarmStorage, Detail: err.Error()})
	}
	status.Alarms = append(status.Alarms, d.damageAlarms()...)
	if d.traceErr != nil {
		status.Alarms = append(status.Alarms, scheduler.Alarm{Name: AlarmTrace, Detail: d.traceErr.Error()})
	}
	return status
}

// Err returns why the database takes no writes just now (ErrClosed, ErrStorage,
// ErrTwin or ErrRemoved), or nil.
func (d *DB) Err() error {
	d.lock()
	defer d.unlock()
	return cmp.Or(d.refusesChanges(), d.scheduler.Removed())
}

// Alarms lists the names of all the alarms that a Status can hold.
func Alarms() []string {
	return []string{
		scheduler.AlarmHole, scheduler.AlarmOrphan, scheduler.AlarmSkew, scheduler.AlarmStalled, scheduler.AlarmLostPages,
		scheduler.AlarmSilent, scheduler.AlarmNotCaughtUp, scheduler.AlarmStartedEmpty,
		scheduler.AlarmCellsDamaged, scheduler.AlarmDataLost, scheduler.AlarmContentsDiffer, AlarmDamageFound,
		scheduler.AlarmRemoved, scheduler.AlarmConflict, AlarmStorage, AlarmTrace,
	}
}
