package scheduler

import (
	"maps"
	"slices"
	"time"
)

// Nodes that have left are still dialled and sent the roster: two nodes that each think the other has
// left would otherwise never speak again (rule M4). There may be any number of them, so that goes only for
// the last few to leave, and for one of the others, in turn.
const (
	recentlyDeparted = 8
	departedTurn     = 5 * time.Second
)

// departed is the nodes that have left.
type departed struct {
	names []string // in the order in which this node learned of it
	has   map[string]bool

	turn   int           // modulo their number, which of the older ones is being dialled
	turnAt time.Duration // when the next one is
}

// note records whether a node has left.
func (d *departed) note(name string, hasLeft bool) {
	switch {
	case hasLeft && !d.has[name]:
		if d.has == nil {
			d.has = map[string]bool{}
		}
		d.names, d.has[name] = append(d.names, name), true
	case !hasLeft && d.has[name]:
		d.names = slices.DeleteFunc(d.names, func(other string) bool { return other == name })
		delete(d.has, name)
	}
}

// dialled returns those that are being dialled now.
func (d *departed) dialled() []string {
	older := len(d.names) - recentlyDeparted
	if older <= 0 {
		return d.names
	}
	return append(slices.Clone(d.names[older:]), d.names[d.turn%older])
}

func (sc *Scheduler) tickDeparted() {
	d, now := &sc.roster.departed, sc.env.Now.Elapsed
	if now >= d.turnAt && len(d.names) > recentlyDeparted+1 {
		d.turn, d.turnAt = d.turn+1, now+departedTurn
		sc.effects.MembersChanged = true
	}
}

// former lists the nodes that this one keeps in touch with, though they are not its peers. Once it
// has left, those are all the members too.
func (sc *Scheduler) former() []string {
	switch r := &sc.roster; {
	case !r.clustered:
		return nil
	case r.left:
		return slices.Concat(r.listed, r.departed.dialled())
	default:
		return r.departed.dialled()
	}
}

// contacts lists the peers, and then the former members that this node keeps in touch with.
func (sc *Scheduler) contacts() []string { return slices.Concat(sc.roster.peers(), sc.former()) }

// FormerAddresses is Addresses for some of the nodes that have left, and for the members once this
// one has. An address that a member has taken over is left out.
func (sc *Scheduler) FormerAddresses() map[string]string {
	taken := append(slices.Collect(maps.Values(sc.Addresses())), sc.config.Address)
	addresses := map[string]string{}
	for _, name := range sc.former() {
		if address := sc.address(name); !slices.Contains(taken, address) {
			addresses[name] = address
		}
	}
	return addresses
}
