package datadir

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"os"
	"path/filepath"
	"strings"

	"github.com/tidemark-project/tidemark/impl/platform/vfs"
	"github.com/tidemark-project/tidemark/impl/platform/wal"
	"github.com/tidemark-project/tidemark/impl/synchro/store"
)

// Snapshot is a store on disk, as a log of its chunks in a directory of its own.
// The zero value is the empty store, which needs no files.
type Snapshot struct {
	name  string
	Index uint64 // of the last row that it includes
}

var errCutShort = errors.New("the snapshot is cut short")

// WriteSnapshot stores chunks, which must end with the empty one. The snapshot comes
// into use only once Rebase or FinishCheckpoint has been called, followed by Save.
func (d *Dir) WriteSnapshot(ctx context.Context, index uint64, chunks iter.Seq[[]byte]) (s Snapshot, err error) {
	s = Snapshot{name: fmt.Sprintf("%s%d-%s", SnapshotPrefix, index, RandomText()), Index: index}
	log, err := wal.Open(vfs.OS, filepath.Join(d.path, s.name), wal.Options{})
	if err != nil {
		return s, err
	}
	defer func() {
		err = errors.Join(err, log.Close())
		if err != nil {
			err = errors.Join(err, d.RemoveSnapshot(s))
		}
	}()
	for chunk := range chunks {
		if _, err := log.Append(chunk); err != nil {
			return s, err
		}
		// One large sync at the end would hold up the syncs of commits on the same disk.
		if err := errors.Join(log.Sync(), ctx.Err()); err != nil || len(chunk) == 0 {
			return s, err
		}
	}
	return s, errCutShort
}

func (d *Dir) readSnapshot(s Snapshot) (*store.Store, error) {
	loaded := &store.Store{}
	if s.name == "" {
		return loaded, nil
	}
	path := filepath.Join(d.path, s.name)
	if _, err := os.Stat(path); err != nil { // or wal.Open would make it
		return nil, err
	}
	log, err := wal.Open(vfs.OS, path, wal.Options{})
	if err != nil {
		return nil, err
	}
	complete := false
	err = log.Replay(1, func(_ uint64, chunk []byte) error {
		complete = len(chunk) == 0
		return loaded.Apply(chunk)
	})
	if err == nil && !complete {
		err = errCutShort
	}
	if err := errors.Join(err, log.Close()); err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return loaded, nil
}

// RemoveSnapshot deletes a snapshot that is not in use.
func (d *Dir) RemoveSnapshot(s Snapshot) error {
	if s.name == "" {
		return nil
	}
	return os.RemoveAll(filepath.Join(d.path, s.name))
}

// removeOtherSnapshots deletes those that a crash has left behind.
func (d *Dir) removeOtherSnapshots() error {
	entries, err := os.ReadDir(d.path)
	for _, entry := range entries {
		if name := entry.Name(); strings.HasPrefix(name, SnapshotPrefix) && name != d.next.snapshot.name {
			err = errors.Join(err, d.RemoveSnapshot(Snapshot{name: name}))
		}
	}
	return err
}
