package datadir

import (
	"errors"
	"os"
	"path/filepath"
	"runtime"
	"strings"

	"github.com/tidemark-project/tidemark/impl/convergence/replica"
	"github.com/tidemark-project/tidemark/impl/convergence/wire"
)

const spoolDir = "spool"

// Spools returns a shard's scratch files. They are never synced. Those of the
// registry are in memory, since none of its data may reach a disk.
func (d *Dir) Spools(shard wire.ShardID) replica.Spools {
	if shard.Registry {
		return replica.MemorySpools{}
	}
	return spools(d.path(LogDir, spoolDir, strings.ReplaceAll(shard.String(), "/", "-")))
}

// spools is a directory, made when it is first needed.
type spools string

func (dir spools) path(name string) string { return filepath.Join(string(dir), name) }

func (dir spools) Append(name string, data []byte) error {
	if err := os.MkdirAll(string(dir), 0o700); err != nil {
		return err
	}
	file, err := os.OpenFile(dir.path(name), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		return err
	}
	_, err = file.Write(data)
	return errors.Join(err, file.Close())
}

func (dir spools) ReadAt(name string, data []byte, offset int64) error {
	file, err := os.Open(dir.path(name))
	if err != nil {
		return err
	}
	_, err = file.ReadAt(data, offset)
	return errors.Join(err, file.Close())
}

// Remove is called under the node's lock. The kernel frees a file's blocks at its last close, in time
// that grows with its size, so that is left to a goroutine.
func (dir spools) Remove(name string) error {
	if runtime.GOOS != "windows" { // which removes no open file
		if file, err := os.Open(dir.path(name)); err == nil {
			defer func() { go func() { _ = file.Close() }() }()
		}
	}
	return os.RemoveAll(dir.path(name))
}
