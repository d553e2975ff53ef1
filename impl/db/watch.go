package db

import (
	"context"
	"slices"
	"strings"

	"github.com/tidemark-project/tidemark/impl/convergence/cell"
)

// Change tells a watcher what to read again.
type Change struct {
	Key string
	// All says that any key may have changed: a snapshot was installed, the
	// storage was reopened, or the watcher fell behind. Key is then empty.
	All bool
}

const watchBuffer = 1024

type watcher struct {
	table    string // as operations name it
	registry bool
	prefix   string
	changes  chan Change
	stop     func() bool
}

// Watch reports every later write, from any member, to the keys that start
// with prefix. A slow receiver holds nobody up and misses nothing: it gets a
// Change with All set. The channel is closed when ctx ends or the database closes.
func (t *table[V]) Watch(ctx context.Context, prefix string) <-chan Change {
	d := t.db
	w := &watcher{table: t.id("").Table, registry: t.table.Registry, prefix: prefix, changes: make(chan Change, watchBuffer)}
	d.lock()
	defer d.unlock()
	if d.closed {
		close(w.changes)
		return w.changes
	}
	d.watchers = append(d.watchers, w)
	w.stop = context.AfterFunc(ctx, func() {
		d.lock()
		defer d.unlock()
		d.unwatch(w)
	})
	return w.changes
}

func (d *DB) unwatch(w *watcher) {
	if i := slices.Index(d.watchers, w); i >= 0 {
		d.watchers = slices.Delete(d.watchers, i, i+1)
		w.stop()
		close(w.changes)
	}
}

// notify never blocks. The buffer's last place is kept for a Change with All set,
// which stands for all those that are dropped while the buffer is full.
func (w *watcher) notify(change Change) {
	switch len(w.changes) {
	case watchBuffer:
	case watchBuffer - 1:
		w.changes <- Change{All: true}
	default:
		w.changes <- change
	}
}

func (d *DB) changed(id cell.ID) {
	for _, w := range d.watchers {
		if w.table == id.Table && strings.HasPrefix(id.Key, w.prefix) {
			w.notify(Change{Key: id.Key})
		}
	}
}

func (d *DB) anyMayHaveChanged(registry bool) {
	for _, w := range d.watchers {
		if w.registry == registry {
			w.notify(Change{All: true})
		}
	}
}
