package datadir

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strings"
	"time"

	"github.com/tidemark-project/tidemark/impl/platform/checkedbolt"
)

// A state file whose structure is damaged is never written to. The rows that are
// intact go into a new one, and each shard then finds out at its boot whether it
// has lost any. One that has discards the rest, and that may turn out to be the only
// copy, so the node first sets the file aside.

const (
	// replacementFile is a complete new state file that is about to take the old one's place.
	replacementFile = StateFile + ".new"
	damagedPrefix   = "damaged-"
)

// readSpare returns the spare of a clean stop, or nil.
func (s *Store) readSpare() *checkedbolt.Spare {
	data, err := os.ReadFile(s.path(SpareFile))
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	var spare *checkedbolt.Spare
	if err == nil {
		spare, err = checkedbolt.DecodeSpare(data)
	}
	if err != nil {
		s.damage = append(s.damage, fmt.Errorf("%s: %w", SpareFile, err))
		return nil
	}
	s.stopped = true
	return spare
}

// faults returns why the state file must be replaced, or nil.
func (s *Store) faults() error {
	for _, bucket := range s.file.Buckets() {
		if _, ofShard := spaceOf(bucket, s.meta.Shards); !ofShard && bucket != metaBucket {
			return errors.Join(s.file.Faults(), fmt.Errorf("%w: there is a bucket named %q", ErrDamaged, bucket))
		}
	}
	return s.file.Faults()
}

func (s *Store) replaceStateFile(faults error) error {
	intact := func(bucket string, key, row []byte) bool {
		space, ofShard := spaceOf(bucket, s.meta.Shards)
		_, err := valueOf(space, key, row)
		return ofShard && err == nil
	}
	err := s.publish(replacementFile, func(temp string) error {
		if err := s.file.Salvage(temp, intact); err != nil {
			return err
		}
		return describe(temp, s.meta)
	})
	if err != nil {
		return errors.Join(inStateFile(faults), err)
	}
	s.damage, s.stopped = append(s.damage, inStateFile(faults)), false
	if err := s.finishReplacement(); err != nil {
		return err
	}
	if err := s.openStateFile(s.path(StateFile), nil); err != nil {
		return err
	}
	return s.attach()
}

// finishReplacement puts a replacement in place, if there is one. The spare is the
// old file's and goes first; after a crash the next start does the rest.
func (s *Store) finishReplacement() error {
	if _, err := os.Stat(s.path(replacementFile)); errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if err := s.remove(SpareFile); err != nil {
		return err
	}
	if err := os.Rename(s.path(replacementFile), s.path(StateFile)); err != nil {
		return err
	}
	return s.fs.SyncDir(s.dir)
}

func damagedName() string {
	return damagedPrefix + time.Now().UTC().Format("20060102T150405.000000000") + ".db"
}

// TakeDamage returns the damage that Open or Reopen has found and got round, or nil.
func (s *Store) TakeDamage() error {
	found := errors.Join(s.damage...)
	s.damage = nil
	return found
}

// KeepDamaged copies the state file aside, before a checkpoint deletes the cells
// that a shard has discarded. Those that are intact are worth a Salvage.
func (s *Store) KeepDamaged() error {
	return s.publish(damagedName(), func(temp string) error { return writeFile(temp, s.file.Copy) })
}

// ForgetDamaged deletes the files that were set aside. No shard may still lack cells.
func (s *Store) ForgetDamaged() error {
	names, err := s.damagedFiles()
	for _, name := range names {
		err = errors.Join(err, os.Remove(s.path(name)))
	}
	return err
}

// damagedFiles lists the files that were set aside, oldest first.
func (s *Store) damagedFiles() (names []string, err error) {
	entries, err := os.ReadDir(s.dir)
	for _, entry := range entries {
		if name := entry.Name(); strings.HasPrefix(name, damagedPrefix) && strings.HasSuffix(name, ".db") {
			names = append(names, name)
		}
	}
	return names, err
}
