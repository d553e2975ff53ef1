package store

import (
	"errors"
	"fmt"
	"io/fs"
	"math"
	"os"
	"runtime/debug"
	"syscall"
	"time"

	"go.etcd.io/bbolt"
	bolterrors "go.etcd.io/bbolt/errors"
)

const (
	// bbolt cannot enlarge its map while anybody reads, and a backup reads for
	// long. Address space is free, so the map starts far larger than the file.
	mapHeadroom = min(16<<30, math.MaxInt/8)
	growthStep  = 256 << 10
)

// openBolt opens a state file that must exist and be whole.
func openBolt(path string) (bolt *bbolt.DB, err error) {
	info, err := os.Stat(path)
	if err != nil {
		return nil, err
	}
	if info.Size() == 0 { // bbolt would take it for new
		return nil, fmt.Errorf("%w: %s is empty", ErrDamaged, StateFile)
	}
	// Opened for writing, bbolt reads pages before anything can check that they exist.
	err = withBolt(path, &bbolt.Options{ReadOnly: true}, func(bolt *bbolt.DB) error {
		return bolt.View(func(tx *bbolt.Tx) error {
			if tx.Size() > info.Size() {
				return fmt.Errorf("%w: %s has %d of its %d bytes", ErrDamaged, StateFile, info.Size(), tx.Size())
			}
			return nil
		})
	})
	if err != nil {
		return nil, err
	}
	return startBolt(path, &bbolt.Options{
		InitialMmapSize: int(min(2*info.Size()+mapHeadroom, math.MaxInt/2)),
		FreelistType:    bbolt.FreelistMapType,
		NoStatistics:    true,
	})
}

// startBolt is bbolt.Open, with its errors and panics sorted into this package's.
func startBolt(path string, options *bbolt.Options) (bolt *bbolt.DB, err error) {
	var file *os.File
	options.Timeout = time.Second
	options.OpenFile = func(name string, flag int, mode fs.FileMode) (_ *os.File, err error) {
		file, err = os.OpenFile(name, flag, mode)
		return file, err
	}
	err = guarded(func() (err error) {
		bolt, err = bbolt.Open(path, 0o600, options)
		return err
	})
	_, fromSystem := errors.AsType[syscall.Errno](err)
	switch {
	case err == nil:
		bolt.AllocSize = growthStep
	case errors.Is(err, ErrDamaged): // a panic has left the file open and locked
		_ = syscall.Flock(int(file.Fd()), syscall.LOCK_UN)
		_ = file.Close()
	case errors.Is(err, bolterrors.ErrTimeout): // another program, such as bbolt's own tool, has it open
		err = fmt.Errorf("%s: %w", StateFile, ErrLocked)
	case !fromSystem:
		err = fmt.Errorf("%w: %s: %w", ErrDamaged, StateFile, err)
	}
	return bolt, err
}

func withBolt(path string, options *bbolt.Options, use func(*bbolt.DB) error) error {
	bolt, err := startBolt(path, options)
	if err != nil {
		return err
	}
	return errors.Join(guarded(func() error { return use(bolt) }), bolt.Close())
}

// editFile runs one transaction on a file that is not in use.
func editFile(path string, edit func(*bbolt.Tx) error) error {
	return withBolt(path, &bbolt.Options{}, func(bolt *bbolt.DB) error { return bolt.Update(edit) })
}

func update(bolt *bbolt.DB, edit func(*bbolt.Tx) error) error {
	return guarded(func() error { return bolt.Update(edit) })
}

// guarded turns bbolt's answers to a damaged page, which are a panic or a
// memory fault, into an error.
func guarded(use func() error) (err error) {
	defer debug.SetPanicOnFault(debug.SetPanicOnFault(true))
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("%w: %s: %v", ErrDamaged, StateFile, cause)
		}
	}()
	return use()
}

// settle writes bbolt's two meta pages again. After a kill or a failed sync,
// the newer one can be readable and yet not be on the disk.
func settle(bolt *bbolt.DB) (err error) {
	file, err := os.OpenFile(bolt.Path(), os.O_RDWR, 0)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, file.Close()) }()
	pages := make([]byte, 2*bolt.Info().PageSize)
	if _, err := file.ReadAt(pages, 0); err != nil {
		return err
	}
	if _, err := file.WriteAt(pages, 0); err != nil {
		return err
	}
	return file.Sync()
}
