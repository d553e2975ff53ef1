package scheduler

import (
	"fmt"
	"time"
)

func (sc *Scheduler) connected(name string) bool {
	return sc.env.Connected == nil || sc.env.Connected(name)
}

// silenceLimit is how long a member may say nothing before an alarm. It is longer than
// SilenceAlarm where the sync rotation is so slow that a running member is seldom asked.
func (sc *Scheduler) silenceLimit() time.Duration {
	const missedTurns = 3
	intervals := (len(sc.roster.peers()) + sc.config.Fanout - 1) / sc.config.Fanout
	return max(sc.config.SilenceAlarm, missedTurns*time.Duration(intervals)*sc.config.SyncInterval)
}

// reachable reports whether a member can be expected to answer (rule M7). It may be silent
// for longer while it is connected, since one large message may take that long on a slow link.
func (sc *Scheduler) reachable(name string) bool {
	l := sc.link(name)
	if !l.heard {
		return false
	}
	silence := sc.env.Now.Elapsed - l.heardAt
	return silence < sc.config.CatchUpTimeout || (silence < sc.silenceLimit() && sc.connected(name))
}

func (sc *Scheduler) silenceAlarms() (alarms []Alarm) {
	for _, name := range sc.roster.peers() {
		l := sc.link(name)
		silence := sc.env.Now.Elapsed - max(l.heardAt, l.listedAt)
		if silence < sc.silenceLimit() {
			continue
		}
		detail := "member %s has been silent for %s, and history is kept for it: bring it back, or have it leave"
		if _, known := sc.roster.members[name]; !known {
			detail = "member %s has never answered, in %s, and history is kept for it: check its name and address, or stop listing it"
		}
		alarms = append(alarms, Alarm{Name: AlarmSilent, Detail: fmt.Sprintf(detail, name, silence.Round(time.Second))})
	}
	return alarms
}
