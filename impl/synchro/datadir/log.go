package host

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/tidemark-project/tidemark/impl/platform/codec"
	"github.com/tidemark-project/tidemark/impl/platform/vfs"
	"github.com/tidemark-project/tidemark/impl/platform/wal"
	"github.com/tidemark-project/tidemark/impl/synchro/replica"
)

const logDir = "log"

// layout says where recovery finds things. Every record of the log repeats it,
// so a snapshot comes into use atomically with the step that relies on it.
//
// An anchor for index i is a record that repeats every row past i. Once the
// machine has forgotten the rows up to i, no earlier record is needed.
type layout struct {
	cluster        string // the founder's id, or one that Recover drew
	baseAnchor     uint64 // for the machine's Base
	snapshot       snapshot
	snapshotAnchor uint64 // for snapshot.index, which is never below Base
}

// record is one batch of steps.
type record struct {
	layout
	lines  traceLines
	update replica.Update
}

func (r *record) append(dst []byte) []byte {
	for _, n := range []uint64{r.baseAnchor, r.snapshot.index, r.snapshotAnchor, r.lines.offset} {
		dst = binary.AppendUvarint(dst, n)
	}
	dst = codec.AppendBytes(codec.AppendBytes(codec.AppendBytes(dst, r.cluster), r.snapshot.name), r.lines.text)
	return codec.AppendBytes(dst, r.update.Append(nil))
}

func decodeRecord(data []byte) (r record, err error) {
	in := codec.NewReader(data)
	r.baseAnchor, r.snapshot.index, r.snapshotAnchor, r.lines.offset = in.Uvarint(), in.Uvarint(), in.Uvarint(), in.Uvarint()
	r.cluster, r.snapshot.name, r.lines.text = in.Text(), in.Text(), in.Bytes()
	r.update, err = replica.DecodeUpdate(in.Bytes())
	return r, errors.Join(in.Finish(), err)
}

// disk is the node's durable state.
type disk struct {
	dir string
	log *wal.Log
	layout
	stored layout // as the last record has it
}

// recovered is what a disk held.
type recovered struct {
	durable *replica.Durable // nil before the initial checkpoint
	store   *store           // as of the snapshot
	lines   traceLines       // of the last record
}

var errLogLost = errors.New("the log is absent or empty, but " + identityFile + " says that this node has stored data")

// openLog refuses to start afresh a log that has held records.
func openLog(dir string, stored bool) (*wal.Log, error) {
	path := filepath.Join(dir, logDir)
	lost := fmt.Errorf("%s: %w", path, errLogLost)
	if _, found, err := wal.FirstIndex(vfs.OS, path); err == nil && stored && !found {
		return nil, lost
	}
	log, err := wal.Open(vfs.OS, path, wal.Options{})
	if err == nil && stored && log.Synced() == 0 {
		return nil, errors.Join(lost, log.Close())
	}
	return log, err
}

func openDisk(dir string, stored bool) (*disk, recovered, error) {
	log, err := openLog(dir, stored)
	if err != nil {
		return nil, recovered{}, asDamage(err)
	}
	d := &disk{dir: dir, log: log}
	r, err := d.recover()
	if err == nil {
		r.store, err = d.snapshot.load(dir)
	}
	if err == nil {
		err = d.removeOtherSnapshots()
	}
	if err != nil {
		return nil, recovered{}, asDamage(fmt.Errorf("recovering %s: %w", dir, errors.Join(err, log.Close())))
	}
	return d, r, nil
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

func (d *disk) replay(from uint64, visit func(record) error) error {
	return d.log.Replay(from, func(index uint64, data []byte) error {
		r, err := decodeRecord(bytes.Clone(data))
		if err == nil {
			err = visit(r)
		}
		if err != nil {
			return fmt.Errorf("record %d: %w", index, err)
		}
		return nil
	})
}

func (d *disk) recover() (recovered, error) {
	if d.log.Synced() == 0 {
		return recovered{}, nil
	}
	var last record
	if err := d.replay(d.log.Synced(), func(r record) error { last = r; return nil }); err != nil {
		return recovered{}, err
	}
	d.layout, d.stored = last.layout, last.layout
	if last.update.Term == 0 {
		return recovered{}, nil // Recover has left the data for a cluster that is still to be founded
	}
	durable := &replica.Durable{}
	err := d.replay(d.baseAnchor, func(r record) error {
		r.update.Base, r.update.BaseTerm = last.update.Base, last.update.BaseTerm
		return durable.Apply(r.update)
	})
	if err == nil && (d.snapshot.index < durable.Base || d.snapshot.index > durable.Commit) {
		err = fmt.Errorf("the snapshot of row %d does not fit the log", d.snapshot.index)
	}
	return recovered{durable: durable, lines: last.lines}, err
}

func (d *disk) removeOtherSnapshots() error {
	entries, err := os.ReadDir(d.dir)
	for _, entry := range entries {
		if name := entry.Name(); strings.HasPrefix(name, snapshotPrefix) && name != d.snapshot.name {
			err = errors.Join(err, snapshot{name: name}.remove(d.dir))
		}
	}
	return err
}

// restart makes the next record, which must repeat the whole log, the only one needed.
func (d *disk) restart(cluster string, s snapshot) {
	d.layout = layout{cluster: cluster, baseAnchor: d.log.Next(), snapshot: s, snapshotAnchor: d.log.Next()}
}

func (d *disk) restarting() bool { return d.baseAnchor == d.log.Next() }

// save makes a record durable, and returns its number.
func (d *disk) save(update replica.Update, lines traceLines) (uint64, error) {
	r := record{d.layout, lines, update}
	number, err := d.log.Append(r.append(nil))
	if err == nil {
		err = d.log.Sync()
	}
	if err == nil && d.baseAnchor != d.stored.baseAnchor {
		err = d.log.Release(d.baseAnchor)
	}
	d.stored = d.layout
	return number, err
}
