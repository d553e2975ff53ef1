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
	"github.com/tidemark-project/tidemark/impl/platform/settings"
	"github.com/tidemark-project/tidemark/impl/platform/vfs"
)

var hostVerbs = map[string]verb[*host]{
	"add":       writeVerb(cell.Set, 1, many, func(w *write, args []string) error { w.add = args; return nil }),
	"remove":    writeVerb(cell.Set, 1, many, func(w *write, args []string) error { w.remove = args; return nil }),
	"batch":     writeVerb(cell.Set, 1, many, parseBatch),
	"put":       writeVerb(cell.Register, 1, 1, func(w *write, args []string) error { w.add = args; return nil }),
	"clear":     writeVerb(cell.Register, 0, 0, func(*write, []string) error { return nil }),
	"increment": writeVerb(cell.Counter, 1, 1, parseDelta),
	"fields":    writeVerb(cell.Map, 1, many, parseFields),
	"open":      {1, 1, (*host).openTable},

	"sync":       withoutOptions(1, (*host).sync),
	"wait":       withoutOptions(1, (*host).startWait),
	"checkpoint": infallible(func(h *host) { h.call(h.scheduler.Checkpoint) }),
	"compact":    infallible(func(h *host) { h.call(h.scheduler.Compact) }),
	"leave":      withoutOptions(1, (*host).leave),
	"clock": withoutOptions(1, func(h *host, args []string) error {
		return settings.Duration(&h.skew, -maxSkew, maxSkew).Set("the skew", args[0])
	}),
	"pause":  withoutOptions(1, (*host).pauseNamed),
	"resume": infallible((*host).resume),

	"stop":        infallible((*host).stop),
	"start":       {0, 0, (*host).startAs},
	"mistype":     infallible((*host).mistype),
	"twin":        infallible((*host).twin),
	"crash":       infallible(func(h *host) { h.restart(nil) }),
	"fail-write":  infallible(func(h *host) { h.disk.failing = true }),
	"lose-page":   infallible((*host).losePage),
	"lose-origin": withoutOptions(0, (*host).loseOrigin),
	"damage":      withoutOptions(1, (*host).damageCells),
	"backup":      infallible(func(h *host) { h.backup = h.disk.clone() }),
	"restore":     withoutOptions(0, (*host).restore),
	"wipe":        infallible((*host).wipe),
	"roll-back":   infallible((*host).rollBack),
	"lose-log":    infallible(func(h *host) { h.restart(func() { h.disk.fs, h.disk.start = vfs.NewMem(), replica.Restore }) }),
}

var (
	verbsWhileDown = []string{"start", "restore", "wipe", "lose-log", "clock"}
	parts          = []part{partWork, partLog, partStore, partInbox}
)

const maxSkew = 250 * 365 * 24 * time.Hour

// cellOptions reads which cell a command is about. Each type has a table of its own name, and
// the option table= may name any other of the same shape.
func (h *host) cellOptions(kind cell.Type, given map[string]string) (table, key string, err error) {
	table, key = kind.String(), "k"
	if err := setOptions(given, settings.Fields{"table": settings.Text(&table), "key": settings.Text(&key)}); err != nil {
		return "", "", err
	}
	if t := h.scheduler.Table(table); t == nil || shapeOf(t.Type) != shapeOf(kind) {
		return "", "", fmt.Errorf("%s has not opened a %s named %q", h.name, kind, table)
	}
	return table, key, nil
}

func writeVerb(kind cell.Type, minArgs, maxArgs int, fill func(*write, []string) error) verb[*host] {
	return verb[*host]{minArgs, maxArgs, func(h *host, args []string, given map[string]string) (err error) {
		w := &write{}
		w.table, w.key, err = h.cellOptions(kind, given)
		if err != nil {
			return err
		}
		w.kind = h.scheduler.Table(w.table).Type
		if err := fill(w, args); err != nil {
			return err
		}
		if err := new(w.change(cell.ID{Key: w.key})).Validate(); err != nil {
			return err
		}
		h.waiting = append(h.waiting, w)
		h.call(h.retryWrites)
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

func parseFields(w *write, args []string) error {
	named := map[string]bool{}
	for _, arg := range args {
		text, removes := strings.CutPrefix(arg, "-")
		field, _, puts := strings.Cut(text, ":")
		if removes == puts || named[field] {
			return fmt.Errorf("%q must be FIELD:VALUE to put or -FIELD to remove, once for each field", arg)
		}
		named[field] = true
		if puts {
			w.add = append(w.add, text)
		} else {
			w.remove = append(w.remove, field)
		}
	}
	return nil
}

func parseDelta(w *write, args []string) error {
	var delta int
	err := settings.Number(&delta, -1e9, 1e9).Set("the amount", args[0])
	w.delta = int64(delta)
	return err
}

func (h *host) sync(args []string) error {
	_, err := h.c.host(args[0])
	if err == nil {
		h.call(func() error {
			h.scheduler.Sync(args[0])
			return nil
		})
	}
	return err
}

func (h *host) leave(args []string) error {
	leaver, err := h.c.host(args[0])
	if err == nil {
		h.call(func() error {
			// Whether this node has heard of the member yet depends on the run, so an unknown member is no error
			// in the script.
			err := h.scheduler.Leave(args[0])
			if errors.Is(err, scheduler.ErrNoMember) {
				return nil
			}
			h.noteLeave(leaver)
			return err
		})
	}
	return err
}

func (h *host) pause(parts ...part) {
	for _, p := range parts {
		h.paused[p] = true
	}
}

func (h *host) pauseNamed(args []string) error {
	if !slices.Contains(parts, part(args[0])) {
		return fmt.Errorf("%q cannot be paused; these can: %v", args[0], parts)
	}
	h.pause(part(args[0]))
	return nil
}

func (h *host) resume() {
	clear(h.paused)
	h.call(func() error { return nil })
}

func (h *host) restore([]string) error {
	if h.backup == nil {
		return fmt.Errorf("%s has no backup", h.name)
	}
	h.restart(func() { h.disk = h.backup.clone() })
	return nil
}

func (h *host) wipe() { h.restart(func() { h.disk = newDisk(len(h.disk.shards)) }) }

// openTable is "open NAME", with type=TYPE unless it is a set.
func (h *host) openTable(args []string, given map[string]string) error {
	typeName := cell.Set.String()
	if err := setOptions(given, settings.Fields{"type": settings.Text(&typeName)}); err != nil {
		return err
	}
	kind, err := cell.ParseType(typeName)
	if err != nil {
		return err
	}
	table := tableSpec{args[0], kind, h.c.settings.memory}
	h.readClocks()
	if _, err := h.scheduler.RegisterTable(table.name, table.kind, table.registry); err != nil {
		return err
	}
	h.tables = append(h.tables, table)
	h.open(table)
	return nil
}

// rollBack replaces a node by an empty one that opens only the default tables,
// as when a canary is withdrawn. Nobody may then have the canary's tables open.
func (h *host) rollBack() {
	h.tables = slices.DeleteFunc(h.tables, func(table tableSpec) bool { return table.name != table.kind.String() })
	h.restart(func() { h.disk, h.backup = newDisk(len(h.disk.shards)), nil })
}
