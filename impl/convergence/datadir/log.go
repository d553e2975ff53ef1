package datadir

import (
	"errors"
	"fmt"
	"os"

	"github.com/tidemark-project/tidemark/impl/platform/wal"
)

// openLog opens the log, which must have every record that the state file lacks.
// After a clean stop it lacks none, so a damaged log is then replaced by an empty one.
func (d *Dir) openLog() error {
	err := d.openWholeLog()
	if !errors.Is(err, ErrDamaged) || !d.stopped {
		return err
	}
	d.damage = append(d.damage, fmt.Errorf("%w; the log held nothing that %s lacks, and is replaced", err, StateFile))
	if err := os.RemoveAll(d.path(LogDir)); err != nil {
		return err
	}
	d.meta.LogFrom, d.dirty = 1, true
	d.Log, err = d.recoverLog()
	return err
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
