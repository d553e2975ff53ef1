package datadir

import (
	"errors"
	"fmt"
	"os"

	"github.com/tidemark-project/tidemark/impl/platform/wal"
)

// openLog opens the log, which must have every record that the state file lacks.
// After a clean stop it lacks none, so a damaged log is then replaced by an empty one.
func (s *Store) openLog() error {
	err := s.openWholeLog()
	if !errors.Is(err, ErrDamaged) || !s.stopped {
		return err
	}
	s.damage = append(s.damage, fmt.Errorf("%w; the log held nothing that %s lacks, and is replaced", err, StateFile))
	if err := os.RemoveAll(s.path(LogDir)); err != nil {
		return err
	}
	s.meta.LogFrom, s.dirty = 1, true
	s.Log, err = s.recoverLog()
	return err
}

// openWholeLog tells deleted records from released ones, which the log alone cannot.
func (s *Store) openWholeLog() error {
	missing := func(index uint64) error {
		return fmt.Errorf("%w: the file in %s that holds record %d is missing or cut short", ErrDamaged, LogDir, index)
	}
	first, found, err := wal.FirstIndex(s.fs, s.path(LogDir))
	if err != nil {
		return err
	}
	if !found || first > s.meta.LogFrom {
		return missing(s.meta.LogFrom)
	}
	log, err := s.recoverLog()
	if err != nil {
		return err
	}
	if log.Next() < s.meta.LogFrom {
		return errors.Join(missing(log.Next()), log.Close())
	}
	s.Log = log
	return nil
}

func (s *Store) recoverLog() (*wal.Log, error) {
	log, err := wal.Open(s.fs, s.path(LogDir), wal.Options{})
	if _, damaged := errors.AsType[*wal.CorruptError](err); damaged {
		return nil, fmt.Errorf("%w: %w", ErrDamaged, err)
	}
	if _, newer := errors.AsType[*wal.VersionError](err); newer {
		return nil, fmt.Errorf("%w: %w", ErrFormat, err)
	}
	return log, err
}
