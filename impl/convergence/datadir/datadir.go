// Package datadir is a node's data directory: a bbolt file of checkpoints, the
// write-ahead log of what followed them, and spools for snapshots in transit.
// The format is in spec/convergence/storage-format.md.
//
// Every stored byte is vouched for from above. The meta row has a checksum of each
// shard's image, and the image has the root of the shard's tree and the digest of
// its cells. A start checks that chain once, and package checkedbolt then notices
// any later change to a page. damage.go is what follows when a check fails.
//
// A Store has three users, who may run at once: one reads rows, one commits
// checkpoints, and one owns the log. Any number of backups may run beside them.
package datadir

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"sync/atomic"

	"github.com/tidemark-project/tidemark/impl/convergence/replica"
	"github.com/tidemark-project/tidemark/impl/convergence/scheduler"
	"github.com/tidemark-project/tidemark/impl/platform/checkedbolt"
	"github.com/tidemark-project/tidemark/impl/platform/kv"
	"github.com/tidemark-project/tidemark/impl/platform/vfs"
	"github.com/tidemark-project/tidemark/impl/platform/wal"
)

// The names inside a data directory.
const (
	StateFile = "state.db"
	// SpareFile is there only after a clean stop. It says that the state file holds
	// all that the log does, and has a second copy of the state file's upper pages.
	SpareFile = "state.spare"
	LogDir    = "log"
)

// Why a directory is refused. It is then as it was.
var (
	ErrLocked   = vfs.ErrLocked
	ErrDamaged  = kv.ErrDamaged
	ErrFormat   = errors.New("data directory has a format that this program cannot read")
	ErrMismatch = errors.New("data directory does not match the configuration")
)

// Store is an open data directory.
type Store struct {
	// Log is replaced by Reopen.
	Log *wal.Log

	fs    vfs.FS
	dir   string
	lock  io.Closer
	file  *checkedbolt.File
	meta  meta // as file has it, or as Started is to store it
	dirty bool // the latter
	// stopped says that the directory is still as a clean stop left it.
	stopped bool
	damage  []error // found, and not yet reported by TakeDamage

	// booted is the file that the node reads. After a Reopen, that is the old one until
	// the node has booted again: the new one may lack rows that the old replicas count on.
	booted *checkedbolt.File
	shared atomic.Pointer[checkedbolt.File] // file, for backups
}

// Open opens dir, or creates it for owner. fsys carries the log; the state file
// and the spools always use the real file system.
func Open(fsys vfs.FS, dir string, owner Identity) (*Store, error) {
	s, err := lock(fsys, dir)
	if err != nil {
		return nil, err
	}
	_, err = os.Stat(s.path(StateFile))
	if errors.Is(err, fs.ErrNotExist) {
		err = s.create(owner)
	}
	if err == nil {
		err = s.open(s.readSpare(), func(m meta) error { return m.admit(owner) })
	}
	if err != nil {
		return nil, errors.Join(fmt.Errorf("open %s: %w", dir, err), s.Close())
	}
	return s, nil
}

func lock(fsys vfs.FS, dir string) (s *Store, err error) {
	if err := fsys.MkdirAll(dir); err != nil {
		return nil, err
	}
	s = &Store{fs: fsys, dir: dir}
	if s.lock, err = fsys.Lock(dir); err != nil {
		return nil, err
	}
	if err := s.finishReplacement(); err != nil {
		return nil, errors.Join(err, s.Close())
	}
	return s, nil
}

// open checks the state file and the log. Only then does it change anything.
func (s *Store) open(spare *checkedbolt.Spare, admit func(meta) error) error {
	if err := s.openStateFile(s.path(StateFile), spare); err != nil {
		return err
	}
	if err := admit(s.meta); err != nil {
		return err
	}
	faults := s.faults()
	if faults == nil {
		if err := s.attach(); err != nil {
			return err
		}
	}
	if err := s.openLog(); err != nil {
		return err
	}
	if faults != nil {
		if err := s.replaceStateFile(faults); err != nil {
			return err
		}
	}
	return os.RemoveAll(s.path(LogDir, spoolDir))
}

func (s *Store) openStateFile(path string, spare *checkedbolt.Spare) error {
	file, err := checkedbolt.Open(path, spare)
	if err != nil {
		return inStateFile(err)
	}
	m, err := readMeta(file)
	if err != nil {
		return errors.Join(err, inStateFile(file.Faults()), file.Close())
	}
	s.meta, s.dirty = m, m.format < FormatVersion
	return s.use(file)
}

// use makes a file the state file, and closes the last one unless the node reads it.
func (s *Store) use(file *checkedbolt.File) error {
	last := s.file
	s.file = file
	s.shared.Store(file)
	if last == nil || last == s.booted {
		return nil
	}
	return last.Close()
}

func (s *Store) attach() error {
	err := s.file.Attach()
	if errors.Is(err, checkedbolt.ErrInUse) {
		err = ErrLocked
	}
	return inStateFile(err)
}

// create makes the state file last, so that a directory without one has never
// held anything, unless its log says otherwise.
func (s *Store) create(owner Identity) error {
	errNoState := fmt.Errorf("%w: it has a log, but %s is missing", ErrDamaged, StateFile)
	if first, found, err := wal.FirstIndex(s.fs, s.path(LogDir)); err != nil {
		return err
	} else if found && first > 1 {
		return errNoState
	}
	if _, err := os.Stat(s.path(SpareFile)); err == nil { // a backup's log is empty
		return errNoState
	}
	log, err := s.recoverLog()
	if err != nil {
		return err
	}
	used := log.Next() > 1
	if err := log.Close(); err != nil {
		return err
	}
	if used {
		return errNoState
	}
	return s.publish(StateFile, func(temp string) error {
		if err := checkedbolt.Create(temp); err != nil {
			return err
		}
		return describe(temp, newMeta(owner))
	})
}

// describe stores a meta in a state file that is not in use yet.
func describe(path string, m meta) error {
	file, err := checkedbolt.Open(path, nil)
	if err != nil {
		return err
	}
	if err = file.Attach(); err == nil {
		err = file.Commit(m.change())
	}
	return errors.Join(err, file.Close())
}

// publish builds a file under another name, and then renames it.
func (s *Store) publish(name string, build func(temp string) error) error {
	temp := s.path(StateFile + ".tmp")
	if err := os.RemoveAll(temp); err != nil {
		return err
	}
	if err := build(temp); err != nil {
		return errors.Join(err, os.RemoveAll(temp))
	}
	if err := os.Rename(temp, s.path(name)); err != nil {
		return err
	}
	return s.fs.SyncDir(s.dir)
}

// Reopen finds out what a failure has left, as Open does. Only rows may be read
// meanwhile, and backups under way fail.
func (s *Store) Reopen() error {
	if s.Log != nil {
		_ = s.Log.Close() // it has failed already, and opening it again reports what matters
		s.Log = nil
	}
	_ = s.file.Detach() // likewise
	return s.open(s.file.Spare(), func(meta) error { return nil })
}

// Stored returns what a node boots from. The rows that an earlier call gave out end here.
func (s *Store) Stored() *scheduler.Stored {
	if s.booted != nil && s.booted != s.file {
		_ = s.booted.Close() // it is open for reading only
	}
	s.booted = s.file
	reader := s.file.NewReader()
	return &scheduler.Stored{
		Start: s.meta.Start, Roster: s.meta.Roster, Log: s.Log,
		Shard: func(index uint16) kv.Reader { return rowsOf(reader, index) },
	}
}

// Started notes that a node has booted from the directory, so that its next
// start is a recovery. It must come before any of that node's effects.
func (s *Store) Started() error {
	if !s.stopped {
		if err := s.file.Settle(); err != nil {
			return inStateFile(err)
		}
	}
	if s.dirty || s.meta.Start != replica.Recover {
		m := s.meta
		m.Start = replica.Recover
		if err := s.commit(m); err != nil {
			return err
		}
	}
	s.dirty, s.stopped = false, false
	return s.remove(SpareFile)
}

// Stopped notes a clean stop. The last checkpoint must hold all that the log does.
func (s *Store) Stopped() error {
	if s.meta.LogFrom != s.Log.Next() {
		return fmt.Errorf("the log ends at record %d, and the last checkpoint at %d", s.Log.Next()-1, s.meta.LogFrom-1)
	}
	return vfs.ReplaceFile(vfs.OS, s.path(SpareFile), s.file.Spare().Encode())
}

// Scrub checks about budget bytes of the state file, and reports whether that
// ended a pass. It belongs to the user who commits.
func (s *Store) Scrub(budget int) (passEnded bool, err error) {
	passEnded, err = s.file.Scrub(budget)
	return passEnded, inStateFile(err)
}

// Close closes the directory, once its users have stopped.
func (s *Store) Close() error {
	var errs []error
	if s.Log != nil {
		errs = append(errs, s.Log.Close())
	}
	if s.booted != nil && s.booted != s.file {
		errs = append(errs, s.booted.Close())
	}
	if s.file != nil {
		errs = append(errs, s.file.Close())
	}
	return errors.Join(append(errs, s.lock.Close())...)
}

// remove durably deletes a file, if it exists.
func (s *Store) remove(name string) error {
	err := os.Remove(s.path(name))
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if err != nil {
		return err
	}
	return s.fs.SyncDir(s.dir)
}

func (s *Store) path(names ...string) string {
	return filepath.Join(s.dir, filepath.Join(names...))
}
