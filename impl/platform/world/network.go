package world

import "time"

// Faults say how badly a network behaves. The zero value is a perfect one.
type Faults struct {
	Loss      int           // percent of messages that never arrive
	Duplicate int           // percent that arrive twice
	Straggle  int           // percent that take up to a hundred times longer
	Latency   time.Duration // the usual limit; messages overtake each other within it
	Bandwidth int           // bytes per second in each direction of each link; 0 is no limit
}

// Network carries messages between named nodes.
type Network struct {
	Faults Faults
	world  *World
	cut    map[[2]string]bool
	idleAt map[[2]string]time.Duration // when each link will have sent all that is queued on it
}

// NewNetwork returns a perfect network in w.
func NewNetwork(w *World) *Network {
	return &Network{world: w, cut: map[[2]string]bool{}, idleAt: map[[2]string]time.Duration{}}
}

// Cut blocks one direction of a link, for messages in flight too.
func (n *Network) Cut(from, to string) { n.cut[[2]string{from, to}] = true }

// IsCut reports whether messages from one node fail to reach another.
func (n *Network) IsCut(from, to string) bool { return n.cut[[2]string{from, to}] }

// Heal restores every link.
func (n *Network) Heal() { clear(n.cut) }

// Backlog is how long a link needs to send what is queued on it. While that is
// positive and the link is not cut, the receiver sees bytes arrive.
func (n *Network) Backlog(from, to string) time.Duration {
	return max(0, n.idleAt[[2]string{from, to}]-n.world.Now())
}

// Send is SendBytes for a message too small to take up bandwidth.
func (n *Network) Send(from, to string, deliver func()) { n.SendBytes(from, to, 0, deliver) }

// SendBytes calls deliver later: once, twice or never. A link with a limited
// bandwidth sends one message at a time, so small ones wait behind large ones.
func (n *Network) SendBytes(from, to string, size int, deliver func()) {
	if n.IsCut(from, to) || n.world.Chance(n.Faults.Loss) {
		return
	}
	var sending time.Duration
	if n.Faults.Bandwidth > 0 {
		sending = n.Backlog(from, to) + time.Duration(size)*time.Second/time.Duration(n.Faults.Bandwidth)
		n.idleAt[[2]string{from, to}] = n.world.Now() + sending
	}
	n.carry(from, to, sending, deliver)
	if n.world.Chance(n.Faults.Duplicate) {
		n.carry(from, to, sending, deliver)
	}
}

func (n *Network) carry(from, to string, sending time.Duration, deliver func()) {
	limit := n.Faults.Latency
	if n.world.Chance(n.Faults.Straggle) {
		limit *= 100
	}
	n.world.After(sending+n.world.Within(limit), func() {
		if !n.IsCut(from, to) {
			deliver()
		}
	})
}
