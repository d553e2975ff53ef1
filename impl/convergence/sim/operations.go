package sim

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/tidemark-project/tidemark/impl/convergence/replica"
	"github.com/tidemark-project/tidemark/impl/convergence/scheduler"
	"github.com/tidemark-project/tidemark/impl/convergence/wire"
)

// This file has what operators do to a cluster, as commands and as checks:
// rolling restarts, new addresses, forgotten and mistyped flags, and twins.

// typo is the member that a mistyped flag names. No node has that name.
const typo = "typo"

// launch is how a machine's operator started it.
type launch struct {
	bare     bool // with no member listed, so it has only what it stored
	mistyped bool // with typo listed
	moves    int  // how often its address has changed
}

func (m *machine) address() string { return fmt.Sprintf("%s:%d", m.name, m.launch.moves) }

// configure applies the launch to the configuration of an ordinary start.
func (m *machine) configure(config *scheduler.Config) {
	config.Address = m.address()
	if m.launch.bare {
		clear(config.Members)
	}
	if m.launch.mistyped {
		config.Members[typo] = ""
	}
}

// canConnect reports whether either of two machines knows where the other is. A
// listed member's address is taken to be right.
func (m *machine) canConnect(to *machine) bool {
	dials := func(from, to *machine) bool {
		if from.node == nil {
			return false
		}
		return from.node.Addresses()[to.name] == to.address() || from.node.FormerAddresses()[to.name] == to.address()
	}
	return !m.launch.bare || !to.launch.bare || dials(m, to) || dials(to, m)
}

func (m *machine) connected(name string) bool {
	to, err := m.c.machine(name)
	if err != nil || to.node == nil {
		return false
	}
	return !m.c.network.IsCut(m.name, name) && !m.c.network.IsCut(name, m.name) && m.canConnect(to)
}

func (m *machine) relaunch(how launch) {
	m.stop()
	m.role, m.launch = founder, how
	m.start()
}

// launchOptions reads flags=off and move=on, and returns what restarts a machine accordingly.
func launchOptions(given map[string]string) (restart func(*machine), err error) {
	flags, move := true, false
	err = options{"flags": toggle(&flags), "move": toggle(&move)}.parse(given)
	return func(m *machine) {
		how := launch{bare: !flags, moves: m.launch.moves}
		if move {
			how.moves++
		}
		m.relaunch(how)
	}, err
}

func (m *machine) startAs(_ []string, given map[string]string) error {
	restart, err := launchOptions(given)
	if err == nil {
		restart(m)
	}
	return err
}

func (m *machine) mistype() {
	m.c.mistyped = true
	m.relaunch(launch{mistyped: true, moves: m.launch.moves})
}

// twin starts a copy of a running machine at another address. The members hear
// its roster, as they would if the first were slow to answer their challenge, and
// then it stops. The challenge itself is the transport's, which is not simulated.
func (m *machine) twin() {
	config := m.c.settings.node
	config.Name, config.Address = m.name, "twin of "+m.name
	stored, err := m.disk.clone().open()
	var twin *scheduler.Node
	if err == nil {
		m.readClocks()
		twin, err = scheduler.Open(config, scheduler.Env{Now: &m.now, Random: m.random, Guards: m.c.guards}, stored)
	}
	if err != nil {
		m.c.violate("Restarts", "a twin of %s: %v", m.name, err)
		return
	}
	for _, packet := range twin.TakeEffects().Messages {
		if _, message, err := new(wire.Link).Decode(packet.Data); err == nil {
			if _, isRoster := message.(wire.Roster); isRoster {
				m.transmit(packet)
			}
		}
	}
}

// roll restarts the nodes that are up, each as soon as the last is ready, and gives
// up at one that stays unready. A write that all of them held must survive.
func (c *cluster) roll(_ []string, given map[string]string) error {
	const patience, timeToSpread = 15 * time.Second, time.Second
	restart, err := launchOptions(given)
	if err != nil {
		return err
	}
	var replicated []*write
	if c.isWhole() {
		replicated = c.heldByAll(c.machines, func(w *write) bool { return w.receipt.Shard.Registry })
	}
	for _, m := range c.machines {
		if m.node == nil {
			continue
		}
		before := m.address()
		restart(m)
		if m.address() != before {
			c.run(timeToSpread, func() bool { return false })
		}
		ready := func() bool {
			m.readClocks()
			return m.node == nil || m.node.Ready() == nil
		}
		c.run(patience, ready)
		if m.node == nil || !ready() {
			break
		}
		if w := m.lacks(replicated); w != nil {
			c.violate("KeepsReplicatedWrites", "%s is ready without %s, which every node held", m.name, w.receipt.Dot)
		}
	}
	return nil
}

// isWhole reports whether there are several nodes, and all are up and have stored that all the others are members.
func (c *cluster) isWhole() bool {
	return len(c.machines) > 1 && !slices.ContainsFunc(c.machines, func(m *machine) bool {
		if m.node == nil {
			return true
		}
		issued, persisted := m.node.Logged()
		return issued > persisted || m.misplaces() != ""
	})
}

// misplaces names a node that a machine does not list at its present address, if there is one.
func (m *machine) misplaces() string {
	addresses := m.node.Addresses()
	for _, other := range m.c.machines {
		if other != m && addresses[other.name] != other.address() {
			return other.name
		}
	}
	return ""
}

func (c *cluster) heldByAll(machines []*machine, wanted func(*write) bool) []*write {
	return slices.DeleteFunc(slices.Clone(c.oracle.writes), func(w *write) bool {
		return !wanted(w) || slices.ContainsFunc(machines, func(m *machine) bool { return m.node == nil || !m.holds(w) })
	})
}

func (m *machine) holds(w *write) bool { return m.node.Shard(w.receipt.Shard).Applied(w.receipt.Dot) }

// lacks returns one of the writes that is not applied here, or nil.
func (m *machine) lacks(writes []*write) *write {
	for _, w := range writes {
		if !m.holds(w) {
			return w
		}
	}
	return nil
}

// duties are what the checks of this file expect of one machine.
type duties struct {
	// catchUp has the writes that every other node held when this one started without them.
	catchUp []*write
	// keepOut has the nodes that it removed while they were down, and that have not started since.
	keepOut []string
}

// noteStart is called before a machine boots.
func (m *machine) noteStart() {
	others := slices.DeleteFunc(slices.Clone(m.c.machines), func(other *machine) bool { return other == m })
	for _, other := range others {
		other.duties.keepOut = slices.DeleteFunc(other.duties.keepOut, func(name string) bool { return name == m.name })
	}
	if m.c.settings.checkReadiness && len(others) > 0 {
		// A catch-up that a crash cut short is still owed.
		m.duties.catchUp = m.c.heldByAll(others, func(w *write) bool {
			return w.receipt.Shard.Registry || m.disk.start != replica.Recover || slices.Contains(m.duties.catchUp, w)
		})
	}
}

// noteLoss is called when a machine forgets what it had not stored.
func (m *machine) noteLoss() {
	m.duties.keepOut = nil
	for _, other := range m.c.machines {
		if other != m {
			other.duties.catchUp = nil
		}
	}
}

func (m *machine) noteLeave(of *machine) {
	if of.node == nil {
		m.duties.keepOut = append(m.duties.keepOut, of.name)
	}
}

// checkDuties follows every call of the node.
func (m *machine) checkDuties() {
	members := m.node.Shard(wire.ShardID{}).Members()
	for _, name := range members {
		if slices.Contains(m.duties.keepOut, name) {
			m.c.violate("LeaveHolds", "%s lists %s again, which has not started since its leave", m.name, name)
		}
		if name == typo && !m.launch.mistyped {
			m.c.violate("TyposStayLocal", "%s lists a member that never answered, and that it was not given", m.name)
		}
	}
	m.duties.catchUp = slices.DeleteFunc(m.duties.catchUp, func(w *write) bool { return len(members) == 0 || m.holds(w) })
	for _, w := range m.duties.catchUp {
		if m.node.Serves(w.receipt.Shard) && !m.alarmed(scheduler.AlarmNotCaughtUp) {
			m.c.violate("ServesOnceCaughtUp", "%s serves without %s, which every other node holds, and raises no alarm", m.name, w.receipt.Dot)
		}
	}
}

func (m *machine) alarmed(name string) bool {
	return slices.ContainsFunc(m.node.Status().Alarms, func(alarm scheduler.Alarm) bool { return alarm.Name == name })
}

// setReadiness reads the option "ready". With "pretend" the check is on and the
// nodes do not wait, which shows that the check can fail.
func (s *settings) setReadiness(text string) error {
	if !slices.Contains([]string{"on", "off", "pretend"}, text) {
		return errors.New(`it is "on", "off" or "pretend"`)
	}
	s.checkReadiness = text != "off"
	if text == "on" {
		s.node.CatchUpTimeout = scheduler.DefaultConfig("").CatchUpTimeout
	}
	return nil
}
