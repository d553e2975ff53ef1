package sim

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/tidemark-project/tidemark/impl/convergence/cell"
	"github.com/tidemark-project/tidemark/impl/convergence/replica"
	"github.com/tidemark-project/tidemark/impl/convergence/scheduler"
	"github.com/tidemark-project/tidemark/impl/platform/vfs"
)

var nodeVerbs = map[string]verb[*machine]{
	"add":       writeVerb(cell.Set, 1, many, func(w *write, args []string) error { w.add = args; return nil }),
	"remove":    writeVerb(cell.Set, 1, many, func(w *write, args []string) error { w.remove = args; return nil }),
	"batch":     writeVerb(cell.Set, 1, many, parseBatch),
	"put":       writeVerb(cell.Register, 1, 1, func(w *write, args []string) error { w.add = args; return nil }),
	"clear":     writeVerb(cell.Register, 0, 0, func(*write, []string) error { return nil }),
	"increment": writeVerb(cell.Counter, 1, 1, parseDelta),
	"open":      {1, 1, (*machine).openTable},

	"sync":       plain(1, (*machine).sync),
	"checkpoint": bare(func(m *machine) { m.call(m.node.Checkpoint) }),
	"compact":    bare(func(m *machine) { m.call(m.node.Compact) }),
	"leave":      plain(1, (*machine).leave),
	"clock":      plain(1, func(m *machine, args []string) error { return duration(&m.skew, -maxSkew, maxSkew)(args[0]) }),
	"pause":      plain(1, (*machine).pauseNamed),
	"resume":     bare((*machine).resume),

	"stop":       bare((*machine).stop),
	"start":      {0, 0, (*machine).startAs},
	"mistype":    bare((*machine).mistype),
	"twin":       bare((*machine).twin),
	"crash":      bare(func(m *machine) { m.restart(nil) }),
	"fail-write": bare(func(m *machine) { m.disk.failing = true }),
	"lose-page":  bare((*machine).losePage),
	"damage":     plain(1, (*machine).damageCells),
	"backup":     bare(func(m *machine) { m.backup = m.disk.clone() }),
	"restore":    plain(0, (*machine).restore),
	"wipe":       bare((*machine).wipe),
	"roll-back":  bare((*machine).rollBack),
	"lose-log":   bare(func(m *machine) { m.restart(func() { m.disk.fs, m.disk.start = vfs.NewMem(), replica.Restore }) }),
}

var (
	verbsWhileDown = []string{"start", "restore", "wipe", "lose-log", "clock"}
	parts          = []part{partWork, partLog, partStore, partInbox}
)

const maxSkew = 250 * 365 * 24 * time.Hour

// cellOptions reads which cell a command is about. Each type has a table of its own name.
func (m *machine) cellOptions(kind cell.Type, given map[string]string) (table, key string, err error) {
	table, key = kind.String(), "k"
	if err := (options{"table": word(&table), "key": word(&key)}).parse(given); err != nil {
		return "", "", err
	}
	if t := m.node.Table(table); t == nil || t.Type != kind {
		return "", "", fmt.Errorf("%s has not opened a %s named %q", m.name, kind, table)
	}
	return table, key, nil
}

func writeVerb(kind cell.Type, minArgs, maxArgs int, fill func(*write, []string) error) verb[*machine] {
	return verb[*machine]{minArgs, maxArgs, func(m *machine, args []string, given map[string]string) (err error) {
		w := &write{kind: kind}
		if w.table, w.key, err = m.cellOptions(kind, given); err != nil {
			return err
		}
		if err := fill(w, args); err != nil {
			return err
		}
		if err := new(w.change(cell.ID{Key: w.key})).Validate(); err != nil {
			return err
		}
		m.waiting = append(m.waiting, w)
		m.call(m.retryWrites)
		return nil
	}}
}

func parseBatch(w *write, args []string) error {
	for _, arg := range args {
		if element, adds := strings.CutPrefix(arg, "+"); adds {
			w.add = append(w.add, element)
		} else if element, removes := strings.CutPrefix(arg, "-"); removes {
			w.remove = append(w.remove, element)
		} else {
			return fmt.Errorf("%q needs a + to add it or a - to remove it", arg)
		}
	}
	return nil
}

func parseDelta(w *write, args []string) error {
	var delta int
	err := number(&delta, -1e9, 1e9)(args[0])
	w.delta = int64(delta)
	return err
}

func (m *machine) sync(args []string) error {
	_, err := m.c.machine(args[0])
	if err == nil {
		m.call(func() error {
			m.node.Sync(args[0])
			return nil
		})
	}
	return err
}

func (m *machine) leave(args []string) error {
	leaver, err := m.c.machine(args[0])
	if err == nil {
		m.call(func() error {
			// Whether this node has heard of the member yet is part of the run.
			err := m.node.Leave(args[0])
			if errors.Is(err, scheduler.ErrNoMember) {
				return nil
			}
			m.noteLeave(leaver)
			return err
		})
	}
	return err
}

func (m *machine) pause(parts ...part) {
	for _, p := range parts {
		m.paused[p] = true
	}
}

func (m *machine) pauseNamed(args []string) error {
	if !slices.Contains(parts, part(args[0])) {
		return fmt.Errorf("%q cannot be paused; these can: %v", args[0], parts)
	}
	m.pause(part(args[0]))
	return nil
}

func (m *machine) resume() {
	clear(m.paused)
	m.call(func() error { return nil })
}

func (m *machine) restore([]string) error {
	if m.backup == nil {
		return fmt.Errorf("%s has no backup", m.name)
	}
	m.restart(func() { m.disk = m.backup.clone() })
	return nil
}

func (m *machine) wipe() { m.restart(func() { m.disk = newDisk(len(m.disk.shards)) }) }
