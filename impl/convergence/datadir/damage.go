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

// A state file whose structure is damaged is never written to. Its intact rows are copied to a new
// file, and each shard finds out at its boot whether it has lost any. A shard that has lost some
// discards the rest of its cells. Those may turn out to be the only copy, so the node first keeps
// the damaged file under another name.

const (
	// replacementFile is a complete new state file that is about to take the old one's place.
	replacementFile = StateFile + ".new"
	damagedPrefix   = "damaged-"
)

// readSpare returns the contents of SpareFile, or nil if the last stop was not clean or that file is damaged.
func (d *Dir) readSpare() *checkedbolt.Spare {
	data, err := os.ReadFile(d.path(SpareFile))
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	var spare *checkedbolt.Spare
	if err == nil {
		spare, err = checkedbolt.DecodeSpare(data)
	}
	if err != nil {
		d.findings = append(d.findings, fmt.Errorf("%s: %w", SpareFile, err))
		return nil
	}
	d.cleanStop = true
	return spare
}

// faults returns why the state file must be replaced, or nil.
func (d *Dir) faults() error {
	for _, bucket := range d.file.Buckets() {
		if _, ofShard := spaceOf(bucket, d.meta.Shards); !ofShard && bucket != metaBucket && !isRosterBucket(bucket) {
			return errors.Join(d.file.Faults(), fmt.Errorf("%w: there is a bucket named %q", ErrDamaged, bucket))
		}
	}
	return d.file.Faults()
}

func (d *Dir) replaceStateFile(faults error) error {
	intact := func(bucket string, key, row []byte) bool {
		space, ofShard := spaceOf(bucket, d.meta.Shards)
		_, err := valueOf(space, key, row)
		return ofShard && err == nil
	}
	err := d.createAtomically(replacementFile, func(temp string) error {
		if err := d.file.Salvage(temp, intact); err != nil {
			return err
		}
		return storeMeta(temp, d.meta)
	})
	if err != nil {
		return errors.Join(inStateFile(faults), err)
	}
	d.findings = append(d.findings, inStateFile(faults))
	d.cleanStop = false
	if err := d.finishReplacement(); err != nil {
		return err
	}
	if err := d.openStateFile(d.path(StateFile), nil); err != nil {
		return err
	}
	return d.attach()
}

// finishReplacement puts a replacement state file in place, if there is one. It first deletes the
// spare, which belongs to the old file. After a crash midway, the next start does the rest.
func (d *Dir) finishReplacement() error {
	if _, err := os.Stat(d.path(replacementFile)); errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if err := d.remove(SpareFile); err != nil {
		return err
	}
	if err := os.Rename(d.path(replacementFile), d.path(StateFile)); err != nil {
		return err
	}
	return d.fs.SyncDir(d.dir)
}

func damagedName() string {
	return damagedPrefix + time.Now().UTC().Format("20060102T150405.000000000") + ".db"
}

// TakeDamage returns the damage that Open or Reopen has found and worked around, or nil.
func (d *Dir) TakeDamage() error {
	found := errors.Join(d.findings...)
	d.findings = nil
	return found
}

// KeepDamaged copies the state file aside, before a checkpoint deletes the cells that a shard has
// discarded. Salvage can later recover the intact ones from the copy.
func (d *Dir) KeepDamaged() error {
	return d.createAtomically(damagedName(), func(temp string) error { return writeFile(temp, d.file.Copy) })
}

// ForgetDamaged deletes the files that were set aside. No shard may still lack cells.
func (d *Dir) ForgetDamaged() error {
	names, err := d.damagedFiles()
	for _, name := range names {
		err = errors.Join(err, os.Remove(d.path(name)))
	}
	return err
}

// damagedFiles lists the files that were set aside, oldest first.
func (d *Dir) damagedFiles() (names []string, err error) {
	entries, err := os.ReadDir(d.dir)
	for _, entry := range entries {
		if name := entry.Name(); strings.HasPrefix(name, damagedPrefix) && strings.HasSuffix(name, ".db") {
			names = append(names, name)
		}
	}
	return names, err
}
