package db

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/tidemark-project/tidemark/impl/convergence/cell"
	"github.com/tidemark-project/tidemark/impl/convergence/frontier"
	"github.com/tidemark-project/tidemark/impl/convergence/scheduler"
	"github.com/tidemark-project/tidemark/impl/convergence/wire"
)

// The limits on one write, in bytes. A batch counts 4 more for each element.
const (
	MaxKeySize     = cell.MaxKeySize
	MaxElementSize = cell.MaxElementSize
	MaxValueSize   = cell.MaxValueSize
	MaxBatchSize   = cell.MaxBatchSize
)

type (
	// Receipt names a write by its Shard and its Dot. A write that fails with
	// ErrInDoubt has one too.
	Receipt = scheduler.Receipt
	// ShardID names a shard. Causal order holds within one.
	ShardID = wire.ShardID
	// Dot names an operation within its shard.
	Dot = frontier.Dot
)

// TableOption changes where a table lives. All members must agree on it.
type TableOption uint8

// InRegistry puts a table in the registry: it is replicated, but never stored.
const InRegistry TableOption = 1

// TableInfo describes an open table.
type TableInfo struct {
	Name     string
	Type     cell.Type
	Registry bool
}

// Tables lists the tables that have been opened, in this run or, for a
// directory, in an earlier one.
func (d *DB) Tables() []TableInfo {
	d.lock()
	defer d.unlock()
	var tables []TableInfo
	for _, t := range d.scheduler.Tables() {
		tables = append(tables, TableInfo{t.Name, t.Type, t.Registry})
	}
	return tables
}

// table is what the three types of table share. V is the value of a cell.
type table[V any] struct {
	db    *DB
	table *scheduler.Table
	view  func([]cell.Element) (V, error)
}

func (t *table[V]) open(d *DB, name string, kind cell.Type, options []TableOption) (err error) {
	d.lock()
	defer d.unlock()
	registry := slices.Contains(options, InRegistry)
	stored := d.scheduler.Table(name)
	known := stored != nil && stored.Type == kind && stored.Registry == registry // it stays readable while the storage is down
	if err := d.refusesChanges(); err != nil && (!known || d.closing) {
		return err
	}
	t.db = d
	t.table, err = d.scheduler.RegisterTable(name, kind, registry)
	if known || errors.Is(err, ErrBadName) || errors.Is(err, ErrTableType) {
		return err
	}
	d.advance(err)
	return d.disk.failure
}

func (t *table[V]) id(key string) cell.ID { return t.table.Cell(key) }

func (t *table[V]) write(change cell.Change) Write { return Write{t.db, t.table, change} }

// Shard returns the shard that holds a key.
func (t *table[V]) Shard(key string) ShardID { return t.db.scheduler.ShardFor(t.table, key) }

// read gives look the cells of a shard, once that serves reads.
func (d *DB) read(ctx context.Context, id ShardID, look func(cell.Reader) error) error {
	return d.until(ctx, func() (bool, error) {
		shard := d.scheduler.Shard(id)
		if d.net.twin != nil {
			return true, d.net.twin
		}
		if d.disk.unreadable || !d.scheduler.Serves(id) {
			return false, cmp.Or(d.disk.failure, asDamage(d.scheduler.CellsLost(id)))
		}
		if err := look(shard.Cells()); err != nil {
			return true, d.failedToRead(err)
		}
		return true, nil
	})
}

func (t *table[V]) elements(ctx context.Context, key string) (elements []cell.Element, err error) {
	err = t.db.read(ctx, t.Shard(key), func(cells cell.Reader) (err error) {
		elements, err = cells.Cell(t.id(key))
		return err
	})
	return elements, err
}

func (t *table[V]) get(ctx context.Context, key string) (value V, err error) {
	elements, err := t.elements(ctx, key)
	if err != nil {
		return value, err
	}
	return t.view(elements)
}

// shards lists the shards of the registry, or of the main database.
func (d *DB) shards(registry bool) []ShardID {
	count := d.config.Shards
	if registry {
		count = d.config.RegistryShards
	}
	ids := make([]ShardID, count)
	for i := range ids {
		ids[i] = ShardID{Registry: registry, Index: uint16(i)}
	}
	return ids
}

func (d *DB) mainShards() []ShardID { return d.shards(false) }
func (d *DB) allShards() []ShardID  { return append(d.shards(false), d.shards(true)...) }
