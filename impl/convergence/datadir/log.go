package datadir

import (
	"errors"
	"fmt"
	"os"

	"github.com/tidemark-project/tidemark/impl/platform/wal"
)

// openLog opens the log, which must have every record that the state file lacks.
// Any other record may be damaged, and is then dropped. After a clean stop no record is needed.
func (d *Dir) openLog() error {
	err := d.openWholeLog()
	if !errors.Is(err, ErrDamaged) {
		return err
	}
	if !d.cleanStop {
		return d.dropDamagedRecords(err)
	}
	d.findings = append(d.findings, fmt.Errorf("%w; the log held nothing that %s lacks, and is replaced", err, StateFile))
	if err := os.RemoveAll(d.path(LogDir)); err != nil {
		return err
	}
	d.meta.LogFrom, d.meta.LogAt = 1, nil
	d.metaChanged = true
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
	d.findings = append(d.findings, fmt.Errorf("%w; %s holds those records, so they are dropped", damage, StateFile))
	return d.openWholeLog()
}

// openWholeLog fails if a needed record is missing. Only the meta can tell that: to the
// log, a file that somebody has deleted looks like one that it has released.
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
