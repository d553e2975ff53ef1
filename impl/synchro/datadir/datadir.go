// Package datadir is a Synchro node's data directory. spec/synchro/formats.md gives the bytes.
//
//	identity.json     the node's id, and whether it has joined or been removed (identity.go)
//	log/              a record for each batch of steps (log.go)
//	snapshot-*/       the store as of some row (snapshot.go)
//	damaged/          the log and snapshots that were last set aside, for an operator to examine
//
// The last record of the log names the snapshot in use, so one sync switches to a new one.
package datadir

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/tidemark-project/tidemark/impl/platform/vfs"
	"github.com/tidemark-project/tidemark/impl/platform/wal"
	"github.com/tidemark-project/tidemark/impl/synchro/replica"
	"github.com/tidemark-project/tidemark/impl/synchro/store"
)

// The names within a directory.
const (
	IdentityFile   = "identity.json"
	LogDir         = "log"
	SnapshotPrefix = "snapshot-"
	DamagedDir     = "damaged"
)

// ErrDamaged refuses a directory that has lost or changed something that it stored.
var ErrDamaged = errors.New("the data directory is damaged")

// ErrRetired refuses the directory of a node that was removed, or whose data diverged. Dir.Identity says which.
var ErrRetired = errors.New("the node has stopped for good")

// Dir is a locked directory. One goroutine may use it, and any may call WriteSnapshot and RemoveSnapshot.
type Dir struct {
	// Identity is what the identity file holds. It is for reading only.
	Identity Identity

	path   string
	lock   io.Closer
	log    *wal.Log // nil until it has been read without an error
	next   layout   // as the next record will have it
	stored layout   // as the last record has it
}

// RecoveredState is what a directory held.
type RecoveredState struct {
	Durable *replica.Durable // nil before the initial checkpoint
	Store   *store.Store     // as of the snapshot
	Lines   TraceLines       // of the last record
}

// Lock makes the directory if there is none, and keeps other processes out of it until Close.
func Lock(path string) (*Dir, error) {
	if err := vfs.OS.MkdirAll(path); err != nil {
		return nil, err
	}
	lock, err := vfs.OS.Lock(path)
	if err != nil {
		return nil, err
	}
	return &Dir{path: path, lock: lock}, nil
}

// Close frees the directory.
func (d *Dir) Close() error { return errors.Join(d.closeLog(), d.lock.Close()) }

// Load reads the directory of the node with a name. An unused one gets a new identity if the
// node may join a cluster, and otherwise fails with ErrNoCluster. With ErrDamaged, the
// result, Identity and Cluster hold whatever is intact.
func (d *Dir) Load(name string, mayJoin bool) (RecoveredState, error) {
	identityErr := d.loadIdentity(name, mayJoin)
	if identityErr != nil && !errors.Is(identityErr, ErrDamaged) {
		return RecoveredState{}, identityErr
	}
	recovered, err := d.loadLog(d.Identity.Stored)
	if errors.Is(identityErr, errNoIdentity) && err != nil {
		return RecoveredState{}, fmt.Errorf("%s has no %s and no readable log: it may belong to another kind of node", d.path, IdentityFile)
	}
	if identityErr != nil || err != nil {
		return recovered, errors.Join(identityErr, err)
	}
	if err := d.crossCheck(recovered.Durable); err != nil {
		return recovered, err
	}
	return recovered, d.mergeStanding(recovered.Durable)
}

// asDamage marks a failure to read a directory as ErrDamaged, unless the cause
// lies outside the stored bytes, as with a missing permission or a newer format.
func asDamage(err error) error {
	_, fromSystem := errors.AsType[*fs.PathError](err)
	_, newer := errors.AsType[*wal.VersionError](err)
	if newer || (fromSystem && !errors.Is(err, fs.ErrNotExist)) {
		return err
	}
	return fmt.Errorf("%w: %w", ErrDamaged, err)
}

// SetAside moves the log and the snapshots into DamagedDir, for an operator to examine,
// and gives the directory to a new node. Load it again after that.
func (d *Dir) SetAside(successor Identity) error {
	_ = d.closeLog() // it is being given up
	aside := filepath.Join(d.path, DamagedDir)
	entries, err := os.ReadDir(d.path)
	if err := errors.Join(err, os.RemoveAll(aside), vfs.OS.MkdirAll(aside)); err != nil {
		return err
	}
	for _, entry := range entries {
		if name := entry.Name(); name == LogDir || strings.HasPrefix(name, SnapshotPrefix) {
			err = errors.Join(err, os.Rename(filepath.Join(d.path, name), filepath.Join(aside, name)))
		}
	}
	if err := errors.Join(err, vfs.OS.SyncDir(d.path)); err != nil {
		return err
	}
	return successor.write(d.path)
}
