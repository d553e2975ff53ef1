package vfs

import (
	"errors"
	"syscall"
)

// Sync uses fdatasync, which skips the journal when only timestamps changed.
func (f osFile) Sync() error {
	for {
		switch err := syscall.Fdatasync(int(f.Fd())); {
		case err == nil:
			return nil
		case !errors.Is(err, syscall.EINTR):
			return pathError("sync", f.Name(), err)
		}
	}
}
