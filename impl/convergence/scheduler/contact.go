package scheduler

import (
	"fmt"
	"time"
)

func (n *Node) connected(name string) bool { return n.env.Connected == nil || n.env.Connected(name) }

// silenceLimit is how long a member may say nothing. A running one is asked once
// in each rotation, which may be set to take longer than SilenceAlarm.
func (n *Node) silenceLimit() time.Duration {
	const missedTurns = 3
	intervals := (len(n.roster.peers()) + n.config.Fanout - 1) / n.config.Fanout
	return max(n.config.SilenceAlarm, missedTurns*time.Duration(intervals)*n.config.SyncInterval)
}

// reachable reports whether a member can be expected to answer. An open connection
// earns a longer silence, since one large message may take that long on a slow link.
func (n *Node) reachable(name string) bool {
	l := n.link(name)
	if !l.heard {
		return false
	}
	silence := n.env.Now.Elapsed - l.heardAt
	return silence < n.config.CatchUpTimeout || (silence < n.silenceLimit() && n.connected(name))
}

func (n *Node) silenceAlarms() (alarms []Alarm) {
	for _, name := range n.roster.peers() {
		l := n.link(name)
		silence := n.env.Now.Elapsed - max(l.heardAt, l.listedAt)
		if silence < n.silenceLimit() {
			continue
		}
		detail := "member %s has been silent for %s, and history is kept for it: bring it back, or have it leave"
		if _, known := n.roster.members[name]; !known {
			detail = "member %s has never answered, in %s, and history is kept for it: check its name and address, or stop listing it"
		}
		alarms = append(alarms, Alarm{Name: AlarmSilent, Detail: fmt.Sprintf(detail, name, silence.Round(time.Second))})
	}
	return alarms
}
