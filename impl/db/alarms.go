package db

import (
	"time"

	"github.com/tidemark-project/tidemark/impl/convergence/scheduler"
)

// Alarm is a condition that an operator should look at. It clears by itself.
type Alarm struct {
	Name   string // one of Alarms
	Shard  string // empty if it concerns the whole member
	Detail string // for people to read
}

// The names of the alarms. docs/configuration.md says what to do about each.
const (
	// AlarmHole says that an operation has waited a long time for an earlier one.
	AlarmHole = scheduler.AlarmHole
	// AlarmOrphan is AlarmHole for an operation that no member has applied either.
	AlarmOrphan = scheduler.AlarmOrphan
	// AlarmSkew says that a member's wall clock is far from this one's.
	AlarmSkew = scheduler.AlarmSkew
	// AlarmStalled says that no history is truncated, since clustering is on and there is no other member.
	AlarmStalled = scheduler.AlarmStalled
	// AlarmLostPages says that a shard's history is damaged.
	AlarmLostPages = scheduler.AlarmLostPages
	// AlarmSilent says that a member does not answer, so history is kept for it.
	AlarmSilent = scheduler.AlarmSilent
	// AlarmNotCaughtUp says that this member started without its data, and serves although it cannot reach the others.
	AlarmNotCaughtUp = scheduler.AlarmNotCaughtUp
	// AlarmStartedEmpty says that this member started empty, and found no other with data.
	AlarmStartedEmpty = scheduler.AlarmStartedEmpty
	// AlarmCellsDamaged says that a shard waits for a member to supply its cells again.
	AlarmCellsDamaged = scheduler.AlarmCellsDamaged
	// AlarmDataLost says that damaged cells held writes that no member is known to have.
	AlarmDataLost = scheduler.AlarmDataLost
	// AlarmContentsDiffer says that a member has applied the same operations and holds other values.
	AlarmContentsDiffer = scheduler.AlarmContentsDiffer
	// AlarmDamageFound says that damage to stored bytes was found within the last hour.
	AlarmDamageFound = "damage_found"
	// AlarmRemoved says that this member has left the cluster.
	AlarmRemoved = scheduler.AlarmRemoved
	// AlarmConflict says that a member has opened a table with another type.
	AlarmConflict = scheduler.AlarmConflict
	// AlarmStorage says that the disk has failed or is full, so writes are refused.
	AlarmStorage = "storage_failed"
	// AlarmTrace says that the file of Options.Trace can no longer be written.
	AlarmTrace = "trace_failed"
)

// Alarms lists the names of all the alarms that a Status can hold.
func Alarms() []string {
	return []string{
		AlarmHole, AlarmOrphan, AlarmSkew, AlarmStalled, AlarmLostPages,
		AlarmSilent, AlarmNotCaughtUp, AlarmStartedEmpty,
		AlarmCellsDamaged, AlarmDataLost, AlarmContentsDiffer, AlarmDamageFound,
		AlarmRemoved, AlarmConflict, AlarmStorage, AlarmTrace,
	}
}

// hostAlarms returns the alarms about I/O, which the scheduler knows nothing of.
func (d *DB) hostAlarms() (alarms []Alarm) {
	if err := d.diskRefusal(); err != nil {
		alarms = append(alarms, Alarm{Name: AlarmStorage, Detail: err.Error()})
	}
	if d.damage.last != nil && time.Since(d.damage.foundAt) <= damageAlarmDuration {
		alarms = append(alarms, Alarm{Name: AlarmDamageFound, Detail: d.damage.last.Error()})
	}
	if d.traceErr != nil {
		alarms = append(alarms, Alarm{Name: AlarmTrace, Detail: d.traceErr.Error()})
	}
	return alarms
}
