package db

import (
	"context"
	"errors"
	"slices"

	"github.com/tidemark-project/tidemark/impl/convergence/cell"
	"github.com/tidemark-project/tidemark/impl/convergence/scheduler"
	"github.com/tidemark-project/tidemark/impl/convergence/wire"
)

// The limits on one write, in bytes. A batch counts 4 more for each element, and 8 for each value.
const (
	MaxKeySize     = cell.MaxKeySize
	MaxElementSize = cell.MaxElementSize
	MaxValueSize   = cell.MaxValueSize
	MaxBatchSize   = cell.MaxBatchSize
)

// MaxNameSize is the limit on the name of a table or a member, in bytes.
const MaxNameSize = scheduler.MaxNameSize

// TableOption changes where a table lives. All members must agree on it.
type TableOption uint8

// InRegistry puts a table in the registry: it is replicated, but never stored.
const InRegistry TableOption = 1

// TableInfo describes an open table.
type TableInfo struct {
	Name     string
	Type     TableType
	Registry bool // it was opened with InRegistry
}

// Tables lists the tables that have been opened, in this run or, for a
// directory, in an earlier one.
func (d *DB) Tables() []TableInfo {
	d.lock()
	defer d.unlock()
	var tables []TableInfo
	for _, t := range d.scheduler.Tables() {
		tables = append(tables, TableInfo{t.Name, TableType(t.Type), t.Registry})
	}
	return tables
}

// table is what tables of all types share. V is the value of a cell.
type table[V any] struct {
	db    *DB
	table *scheduler.Table
	load  func(ctx context.Context, key string) (value V, exists bool, err error) // for Scan
}

func (t *table[V]) open(d *DB, name string, kind cell.Type, options []TableOption) (err error) {
	d.lock()
	defer d.unlock()
	registry := slices.Contains(options, InRegistry)
	stored := d.scheduler.Table(name)
	// A known table needs no log record, so it can be opened and read while the storage is down.
	known := stored != nil && stored.Type == kind && stored.Registry == registry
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
func (t *table[V]) Shard(key string) ShardID { return ShardID(t.shardFor(key)) }

func (t *table[V]) shardFor(key string) wire.ShardID { return t.db.scheduler.ShardFor(t.table, key) }

func (d *DB) shardCount(registry bool) int {
	if registry {
		return d.config.RegistryShards
	}
	return d.config.Shards
}

// shards lists the shards of the registry, or of the main database.
func (d *DB) shards(registry bool) []wire.ShardID {
	ids := make([]wire.ShardID, d.shardCount(registry))
	for i := range ids {
		ids[i] = wire.ShardID{Registry: registry, Index: uint16(i)}
	}
	return ids
}

func (d *DB) mainShards() []wire.ShardID { return d.shards(false) }
func (d *DB) allShards() []wire.ShardID  { return append(d.shards(false), d.shards(true)...) }
