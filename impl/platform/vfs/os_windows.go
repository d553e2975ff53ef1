package vfs

import (
	"errors"
	"fmt"
	"io"
)

// SyncDir does nothing: Windows has no such call. Only key files get this far.
func (osFS) SyncDir(string) error { return nil }

// Lock refuses every data directory, since none could be made durable here.
func (osFS) Lock(dir string) (io.Closer, error) {
	return nil, pathError("lock", dir, fmt.Errorf("%w: a data directory needs Linux or another Unix", errors.ErrUnsupported))
}
