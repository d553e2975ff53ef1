package sim

import (
	"errors"
	"math"
	"time"

	"github.com/tidemark-project/tidemark/impl/convergence/cell"
	"github.com/tidemark-project/tidemark/impl/convergence/frontier"
	"github.com/tidemark-project/tidemark/impl/convergence/scheduler"
	"github.com/tidemark-project/tidemark/impl/convergence/wire"
	"github.com/tidemark-project/tidemark/impl/mst"
	contract "github.com/tidemark-project/tidemark/impl/platform/machine"
)

var epoch = time.Date(2026, time.January, 1, 0, 0, 0, 0, time.UTC)

// role is how a machine first starts. Every later start lists all the others.
type role string

const (
	founder    role = ""           // it and the other founders list each other
	late       role = "late"       // it is down, and nobody lists it
	standalone role = "standalone" // clustering is off
	unlisted   role = "unlisted"   // clustering is on, and it lists nobody
)

// machine is the driver of one node: what package db is on a real host.
type machine struct {
	c    *cluster
	name string
	role role

	launch launch
	duties duties

	node   *scheduler.Node // nil while it is down
	life   int             // events of an earlier life are void
	now    contract.Clock
	skew   time.Duration
	disk   *disk
	backup *disk
	// lossSeenAt is since when the operator has seen the alarm data_lost.
	lossSeenAt *time.Duration

	tables  []tableSpec // what its application opens
	waiting []*write    // refused as busy, to be tried again
	paused  map[part]bool
	working bool // a call of Work is scheduled
	origins map[wire.ShardID]frontier.Origin
	counted map[string]int // by earlier lives
}

type tableSpec struct {
	name     string
	kind     cell.Type
	registry bool
}

// part is something that a script can pause.
type part string

const (
	partWork  part = "work" // folding, spooling, installing and starting rounds
	partLog   part = "log"
	partStore part = "store"
	partInbox part = "inbox" // messages are lost
)

func (m *machine) readClocks() {
	m.now = contract.Clock{Wall: epoch.Add(m.c.world.Now() + m.skew), Elapsed: m.c.world.Now()}
}

// call makes one call of the node, and carries out its effects.
func (m *machine) call(f func() error) {
	if m.node == nil {
		return
	}
	m.readClocks()
	if err := f(); errors.Is(err, errInjected) || mst.IsLost(err) && m.disk.garbled {
		m.reopen()
	} else if err != nil {
		m.c.violate("NoErrors", "%s: %v", m.name, err)
		return
	}
	m.flush()
	m.checkDuties()
	if !m.working {
		m.working = true
		m.schedule(m.c.world.Within(m.c.settings.lag), m.work)
	}
}

func (m *machine) schedule(delay time.Duration, run func()) {
	life := m.life
	m.c.world.After(delay, func() {
		if m.life == life && m.node != nil {
			run()
		}
	})
}

func (m *machine) after(delay time.Duration, f func() error) { m.schedule(delay, func() { m.call(f) }) }

func (m *machine) work() {
	more := false
	if !m.paused[partWork] {
		m.call(func() (err error) {
			if more, err = m.node.Work(); err == nil {
				tried := len(m.waiting)
				err = m.retryWrites()
				more = more || len(m.waiting) < tried
			}
			return err
		})
	}
	if m.working = more; more {
		m.schedule(m.c.world.Within(m.c.settings.lag), m.work)
	}
}

func (m *machine) flush() {
	effects := m.node.TakeEffects()
	for _, receipt := range effects.Acknowledged {
		m.c.oracle.acknowledge(receipt, m.name)
	}
	for _, packet := range effects.Messages {
		m.transmit(packet)
	}
	m.store(effects)
}

func (m *machine) transmit(packet scheduler.Packet) {
	to, err := m.c.machine(packet.To)
	if err != nil || !m.canConnect(to) {
		return
	}
	m.c.network.SendBytes(m.name, packet.To, len(packet.Data), func() {
		if !to.paused[partInbox] {
			to.call(func() error { return to.node.Deliver(m.name, packet.Data) })
		}
	})
}

func (m *machine) random() uint64 { return uint64(m.c.world.IntN(math.MaxInt)) }

func (m *machine) start() {
	config := m.c.settings.node
	config.Name, config.Clustered, config.Members = m.name, m.role != standalone, map[string]string{}
	for _, other := range m.c.machines {
		if m.role == founder && other.role == founder && other != m {
			config.Members[other.name] = ""
		}
	}
	m.configure(&config)
	m.noteStart()
	env := scheduler.Env{
		Now: &m.now, Guards: m.c.guards, Origins: m.origins, Trace: m.c.record,
		Random: m.random, Connected: m.connected,
	}
	m.readClocks()
	stored, err := m.disk.open()
	if err == nil {
		m.node, err = scheduler.Open(config, env, stored)
	}
	if err != nil {
		m.c.violate("Restarts", "%s: %v", m.name, err)
		return
	}
	for _, table := range m.tables {
		m.open(table)
	}
}

func (m *machine) open(table tableSpec) {
	m.call(func() error {
		_, err := m.node.RegisterTable(table.name, table.kind, table.registry)
		return err
	})
}

// endLife notes what the shards that are about to be dropped would forget.
func (m *machine) endLife(registryToo bool) {
	for _, s := range m.node.Status().Shards {
		if registryToo || !s.ID.Registry {
			m.origins[s.ID] = s.Origin
		}
		if registryToo { // a node that lives on keeps its counters
			addCounts(m.counted, &s.Status)
		}
	}
	m.life, m.working = m.life+1, false
	m.noteLoss()
}

// stop cuts the power.
func (m *machine) stop() {
	if m.node == nil {
		return
	}
	m.endLife(true)
	m.disk.crash(m.c.world)
	m.node, m.waiting = nil, nil
	clear(m.paused)
	m.c.oracle.lose(m.name, true)
}

// restart brings the machine up as an ordinary member, once its disk has been tampered with.
func (m *machine) restart(tamper func()) {
	if m.stop(); tamper != nil {
		tamper()
		m.c.oracle.lose(m.name, false)
	}
	m.relaunch(launch{moves: m.launch.moves})
}

// reopen is a running node's answer to a failed write.
func (m *machine) reopen() {
	m.endLife(false)
	m.disk.fs.Kill()
	stored, err := m.disk.open()
	if err == nil {
		err = m.node.Reboot(stored)
	}
	if err != nil {
		m.c.violate("Restarts", "%s: %v", m.name, err)
	}
}

func (m *machine) retryWrites() error {
	for len(m.waiting) > 0 {
		w := m.waiting[0]
		table := m.node.Table(w.table)
		shard := m.node.ShardFor(table, w.key)
		saw := m.node.Shard(shard).Status().Frontier
		w.cell, w.at = table.Cell(w.key), m.now.Wall
		receipt, err := m.node.Write(table, new(w.change(w.cell)))
		switch {
		case err == nil:
			m.c.oracle.issue(w, receipt, saw)
		case errors.Is(err, scheduler.ErrRemoved), errors.Is(err, scheduler.ErrCellsLost): // its client gives up
		case errors.Is(err, scheduler.ErrBusy):
			return nil
		default:
			return err
		}
		m.waiting = m.waiting[1:]
	}
	return nil
}
