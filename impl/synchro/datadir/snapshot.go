package host

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"os"
	"path/filepath"

	"github.com/tidemark-project/tidemark/impl/platform/vfs"
	"github.com/tidemark-project/tidemark/impl/platform/wal"
)

const snapshotPrefix = "snapshot-"

// snapshot is a store on disk, as a log of its chunks in a directory of its own.
// The zero value is the empty store.
type snapshot struct {
	name  string
	index uint64 // of the last row that it includes
}

var errCutShort = errors.New("the snapshot is cut short")

// writeSnapshot stores chunks, which must end with the empty one.
func writeSnapshot(ctx context.Context, dir string, index uint64, chunks iter.Seq[[]byte]) (s snapshot, err error) {
	s = snapshot{fmt.Sprintf("%s%d-%s", snapshotPrefix, index, randomText()), index}
	log, err := wal.Open(vfs.OS, filepath.Join(dir, s.name), wal.Options{})
	if err != nil {
		return s, err
	}
	defer func() {
		if err = errors.Join(err, log.Close()); err != nil {
			err = errors.Join(err, s.remove(dir))
		}
	}()
	for chunk := range chunks {
		if _, err = log.Append(chunk); err != nil {
			return s, err
		}
		// One large sync at the end would hold up the syncs of commits on the same disk.
		if err = errors.Join(log.Sync(), ctx.Err()); err != nil || len(chunk) == 0 {
			return s, err
		}
	}
	return s, errCutShort
}

func (s snapshot) load(dir string) (*store, error) {
	loaded := newStore()
	if s.name == "" {
		return loaded, nil
	}
	path := filepath.Join(dir, s.name)
	if _, err := os.Stat(path); err != nil {
		return nil, err
	}
	log, err := wal.Open(vfs.OS, path, wal.Options{})
	if err != nil {
		return nil, err
	}
	complete := false
	err = log.Replay(1, func(_ uint64, chunk []byte) error {
		complete = len(chunk) == 0
		return loaded.apply(chunk)
	})
	if err == nil && !complete {
		err = errCutShort
	}
	if err = errors.Join(err, log.Close()); err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return loaded, nil
}

func (s snapshot) remove(dir string) error {
	if s.name == "" {
		return nil
	}
	return os.RemoveAll(filepath.Join(dir, s.name))
}
