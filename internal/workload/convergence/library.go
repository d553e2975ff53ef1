package convergence

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/tidemark-project/tidemark/impl/db"
	"github.com/tidemark-project/tidemark/internal/proxy"
	"github.com/tidemark-project/tidemark/internal/testcluster"
	"github.com/tidemark-project/tidemark/linearizability"
)

// library is three databases in this process, on real disks and sockets.
type library struct {
	dir     string
	key     db.Key
	config  db.Config
	journal *journal
	members map[string]*atomic.Pointer[member] // nil while it is down
	links

	mu      sync.Mutex
	origins map[db.Origin]int
}

type member struct {
	*db.DB
	tables map[db.TableInfo]*db.Table
}

func libraryConfig(seed uint64) db.Config {
	config := db.DefaultConfig()
	config.Shards, config.RegistryShards, config.RetentionMaxEvents = 2, 1, 1+int(seed%2)
	config.SyncInterval, config.CompactionInterval = 15*time.Millisecond, 20*time.Millisecond
	// An operation travels by live push, guided pull or page pull. Some seeds switch
	// the faster ways off, so that the slower ones are tested too.
	config.LivePush, config.GuidedPull = seed%3 == 0, seed%3 != 2
	return config
}

func openLibrary(ctx context.Context, dir string, config db.Config, j *journal) (*library, error) {
	l := &library{
		dir: dir, key: db.NewKey(), config: config, journal: j,
		members: map[string]*atomic.Pointer[member]{}, links: links{}, origins: map[db.Origin]int{},
	}
	for _, from := range testcluster.Names {
		l.members[from] = new(atomic.Pointer[member])
		for _, to := range testcluster.Names {
			if from == to {
				continue
			}
			link, err := proxy.Listen("127.0.0.1:0", proxy.Nowhere)
			if err != nil {
				return nil, errors.Join(err, l.close())
			}
			l.links[from+"-"+to] = link
		}
	}
	for _, name := range testcluster.Names {
		if err := l.start(ctx, name, linearizability.Wipe); err != nil {
			return nil, errors.Join(err, l.close())
		}
	}
	for _, name := range testcluster.Names {
		if err := l.members[name].Load().WaitReady(ctx); err != nil {
			return nil, errors.Join(err, l.close())
		}
	}
	return l, nil
}

func (l *library) close() (err error) {
	for name := range l.members {
		err = errors.Join(err, l.stop(name))
	}
	return errors.Join(err, proxy.Board(l.links).Close())
}

func (l *library) dataDir(name string) string { return filepath.Join(l.dir, name) }

func (l *library) start(_ context.Context, name string, kind linearizability.Kind) error {
	options := db.Options{
		Name: name, Key: l.key, Members: map[string]string{}, Config: &l.config, Logger: slog.New(slog.DiscardHandler),
		Observe: func(event db.Event) { l.observe(name, kind, event) },
	}
	for ends, link := range l.links {
		if to, outgoing := strings.CutPrefix(ends, name+"-"); outgoing {
			options.Members[to] = link.Addr()
		}
	}
	d, err := db.Open(l.dataDir(name), options)
	if err != nil {
		return err
	}
	m := &member{DB: d, tables: map[db.TableInfo]*db.Table{}}
	for _, table := range append(durableTables(), registrySets) {
		var options []db.TableOption
		if table.Registry {
			options = append(options, db.InRegistry)
		}
		m.tables[table], err = d.Table(table.Name, table.Type, options...)
		if err != nil {
			return errors.Join(err, d.Close())
		}
	}
	l.route(name, d.Addr())
	l.members[name].Store(m)
	return nil
}

func (l *library) route(name, address string) {
	for ends, link := range l.links {
		if strings.HasSuffix(ends, "-"+name) {
			link.Retarget(address)
		}
	}
}

func (l *library) stop(name string) error {
	m := l.members[name].Swap(nil)
	if m == nil {
		return nil
	}
	l.route(name, proxy.Nowhere)
	closed := make(chan error, 1)
	go func() { closed <- m.Close() }()
	select {
	case err := <-closed:
		return err
	case <-time.After(timeout): // report the hang as a failure, and still judge the history
		return fmt.Errorf("%s has not closed after %s", name, timeout)
	}
}

func (l *library) survey(context.Context) (s survey, _ error) {
	for _, name := range testcluster.Names {
		status, installs := l.members[name].Load().Status(), 0
		for _, shard := range status.Shards {
			s.retained += shard.Retained
			installs += int(shard.Counters.Installs)
		}
		s.frontiers = append(s.frontiers, string(status.FrontierHash[:]))
		s.installs = append(s.installs, installs)
	}
	return s, nil
}

// id names a write by its origin's number and its place there, as in "3.1".
func (l *library) id(dot db.Dot) string {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.origins[dot.Origin] == 0 {
		l.origins[dot.Origin] = len(l.origins) + 1
	}
	return fmt.Sprintf("%d.%d", l.origins[dot.Origin], dot.Seq)
}

// observe records a database's event in the history. It runs under the database's lock, so no
// read can come between the event and the time recorded for it.
func (l *library) observe(name string, start linearizability.Kind, event db.Event) {
	op := linearizability.Op{Replica: name, At: l.journal.now()}
	switch event.Kind {
	case db.Wrote:
		op.Kind, op.ID = linearizability.Issue, l.id(event.Dot)
	case db.Folded:
		op.Kind, op.ID = linearizability.Apply, l.id(event.Dot)
	case db.Installed, db.Booted:
		op.Kind, op.Shard, op.Holds = start, event.Shard.String(), []string{}
		if event.Kind == db.Installed {
			op.Kind = linearizability.Install
		} else if event.Shard.Registry {
			op.Kind = linearizability.Wipe
		}
		for _, last := range event.Frontier {
			for seq := range last.Seq {
				op.Holds = append(op.Holds, l.id(db.Dot{Origin: last.Origin, Seq: seq + 1}))
			}
		}
	}
	l.journal.add(op)
}

func (l *library) do(ctx context.Context, c cell, op *linearizability.Op) (err error) {
	m := l.members[op.Replica].Load()
	if m == nil {
		return errDown
	}
	table := m.tables[c.table]
	op.Shard = table.Shard(c.key).String()
	if op.Kind == linearizability.Read {
		var value db.Cell
		value, err = table.Get(ctx, c.key)
		setResult(op, c.table.Type, value)
	} else {
		var outcomes []db.Outcome
		outcomes, err = m.WriteAll(ctx, writeOf(table, c.key, op))
		op.ID = l.id(outcomes[0].Receipt.Dot)
	}
	switch {
	case !errors.Is(err, db.ErrClosed):
		return err
	case errors.Is(err, db.ErrInDoubt):
		return errInDoubt
	}
	return errDown
}

func writeOf(table *db.Table, key string, op *linearizability.Op) db.Write {
	if op.Kind == linearizability.Increment {
		return table.Add(key, *op.Delta)
	}
	put, remove := editOf(op)
	return table.Edit(key, put, remove)
}
