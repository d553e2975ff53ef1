package datadir

import (
	"errors"
	"fmt"
	"os"

	"github.com/tidemark-project/tidemark/impl/platform/wal"
)

// openLog opens the log, which must have every record that the state file lacks.
// Damage to any other record is got round. After a clean stop that is all of them.
func (d *Dir) openLog() error {
	err := d.openWholeLog()
	if !errors.Is(err, ErrDamaged) {
		return err
	}
	if !d.stopped {
		return d.dropDamagedRecords(err)
	}
	d.damage = append(d.damage, fmt.Errorf("%w; the log held nothing that %s lacks, and is replaced", err, StateFile))
	if err := os.RemoveAll(d.path(LogDir)); err != nil {
		return err
	}
	d.meta.LogFrom, d.meta.LogAt, d.dirty = 1, nil, true
	d.Log, err = d.recoverLog()
	return err
}

// dropDamagedRecords opens the log if its damage lies among the records that the state file holds.
func (d *Dir) dropDamagedRecords(damage error) error {
	if d.meta.LogAt == nil || d.meta.LogAt.Index > d.meta.LogFrom {
		return damage
	}
	err := wal.DropBefore(d.fs, d.path(LogDir), *d.meta.LogAt)
	if _, needed := errors.AsType[*wal.CorruptError](err); needed {
		return damage
	}
	if err != nil {
		return errors.Join(damage, err)
	}
	d.damage = append(d.damage, fmt.Errorf("%w; %s holds those records, so they are dropped", damage, StateFile))
	return d.openWholeLog()
}

// openWholeLog tells deleted records from released ones, which the log alone cannot.
func (d *Dir) openWholeLog() error {
	missing := func(index uint64) error {
		return fmt.Errorf("%w: the file in %s that holds record %d is missing or cut short", ErrDamaged, LogDir, index)
	}
	first, found, err := wal.FirstIndex(d.fs, d.path(LogDir))
	if err != nil {
		return err
	}
	if !found || first > d.meta.LogFrom {
		return missing(d.meta.LogFrom)
	}
	log, err := d.recoverLog()
	if err != nil {
		return err
	}
	if log.Next() < d.meta.LogFrom {
		return errors.Join(missing(log.Next()), log.Close())
	}
	d.Log = log
	return nil
}

func (d *Dir) recoverLog() (*wal.Log, error) {
	log, err := wal.Open(d.fs, d.path(LogDir), wal.Options{})
	if _, damaged := errors.AsType[*wal.CorruptError](err); damaged {
		return nil, fmt.Errorf("%w: %w", ErrDamaged, err)
	}
	if _, newer := errors.AsType[*wal.VersionError](err); newer {
		return nil, fmt.Errorf("%w: %w", ErrFormat, err)
	}
	return log, err
}
