package scheduler

import (
	"fmt"
	"time"

	"github.com/tidemark-project/tidemark/impl/convergence/wire"
)

// maxSkew is how far a member's wall clock may be from this node's without an alarm.
const maxSkew = 5 * time.Minute

// peerReportTTL is how long another node's last report of its clock or its tables
// can keep an alarm raised. A node that is running keeps repeating both.
const peerReportTTL = time.Minute

// skew compares a member's wall clock with this node's. Operations' timestamps
// would not do: they stay ahead long after the clock that led them is put right.
type skew struct {
	ahead      time.Duration // negative if the member is behind
	measuredAt time.Duration // when its last reading arrived
}

func (sc *Scheduler) sendClock(to string) {
	sc.send(to, wire.ShardID{}, wire.Clock{UnixMilli: sc.env.Now.Wall.UnixMilli()})
}

func (sc *Scheduler) receiveClock(from string, m wire.Clock) {
	sc.link(from).skew = skew{time.UnixMilli(m.UnixMilli).Sub(sc.env.Now.Wall), sc.env.Now.Elapsed}
}

func (sc *Scheduler) clockAlarms() (alarms []Alarm) {
	for _, name := range sc.roster.peers() {
		l := sc.links[name]
		if l == nil || l.skew.ahead.Abs() <= maxSkew || sc.env.Now.Elapsed >= l.skew.measuredAt+peerReportTTL {
			continue
		}
		side := "ahead of"
		if l.skew.ahead < 0 {
			side = "behind"
		}
		detail := fmt.Sprintf("the clock of member %s is %s %s this node's", name, l.skew.ahead.Abs().Round(time.Second), side)
		alarms = append(alarms, Alarm{Name: AlarmSkew, Detail: detail})
	}
	return alarms
}
