package datadir

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tidemark-project/tidemark/impl/convergence/replica"
	"github.com/tidemark-project/tidemark/impl/convergence/scheduler"
	"github.com/tidemark-project/tidemark/impl/platform/checkedbolt"
	"github.com/tidemark-project/tidemark/impl/platform/vfs"
)

// Salvaged says what a salvage did.
type Salvaged struct {
	// Shards counts those that had lost cells, and serve again.
	Shards int `json:"shards"`
	// Gone counts the set elements, register values and counter shares that they have given up.
	Gone uint64 `json:"gone"`
}

// Salvage gives each shard that has lost cells the rows that are intact in the
// damaged file, and accepts the loss of the rest. The directory must not be in
// use, and must have no other member, to whom the loss would spread.
func Salvage(dir string) (done Salvaged, err error) {
	if _, err := os.Stat(filepath.Join(dir, StateFile)); err != nil {
		return done, err
	}
	d, err := lock(vfs.OS, dir)
	if err != nil {
		return done, err
	}
	defer func() { err = errors.Join(err, d.Close()) }()
	if err := d.open(d.readSpare(), refuseMembers); err != nil {
		return done, err
	}
	names, err := d.damagedFiles()
	if err != nil {
		return done, err
	}
	for _, name := range slices.Backward(names) {
		if err := d.salvageFrom(name, &done); err != nil {
			return done, fmt.Errorf("%s: %w", name, err)
		}
	}
	for i := range uint16(d.meta.Shards) {
		if err := replica.CheckStore(rowsOf(d.file.NewReader(), i)); err != nil {
			return done, fmt.Errorf("shard main/%d: %w, and no file was set aside for it: start the node once, stop it, and try again", i, err)
		}
	}
	for _, name := range names { // otherwise the next start would delete them
		err = errors.Join(err, os.Rename(d.path(name), d.path("salvaged-"+strings.TrimPrefix(name, damagedPrefix))))
	}
	return done, err
}

func refuseMembers(m meta) error {
	if members := scheduler.StoredMembers(m.Name, m.roster); len(members) > 0 {
		return fmt.Errorf("node %q has the member %q, which would take every missing entry for a removal: "+
			"let it repair itself from the members, or replace its disk", m.Name, members[0])
	}
	return nil
}

func (d *Dir) salvageFrom(name string, done *Salvaged) (err error) {
	damaged, err := checkedbolt.Open(d.path(name), nil)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, damaged.Close()) }()
	for i := range uint16(d.meta.Shards) {
		survivors := rowsOf(damaged.NewReader(), i)
		survivors.skipBad = true
		changes, gone, err := replica.Salvage(rowsOf(d.file.NewReader(), i), survivors)
		if errors.Is(err, replica.ErrOtherCheckpoint) || (err == nil && changes == nil) {
			continue
		}
		if err == nil {
			err = d.Started()
		}
		if err == nil {
			_, err = d.Commit(&scheduler.Checkpoint{
				Shards: []scheduler.ShardChanges{{Index: i, Changes: changes}}, Roster: d.meta.roster, Release: d.meta.LogFrom,
			})
		}
		if err != nil {
			return err
		}
		done.Shards++
		done.Gone += gone
	}
	return nil
}
