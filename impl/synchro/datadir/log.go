package datadir

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"path/filepath"

	"github.com/tidemark-project/tidemark/impl/platform/codec"
	"github.com/tidemark-project/tidemark/impl/platform/vfs"
	"github.com/tidemark-project/tidemark/impl/platform/wal"
	"github.com/tidemark-project/tidemark/impl/synchro/replica"
)

// layout says where recovery finds things. Every record of the log repeats it,
// so a snapshot comes into use atomically with the step that relies on it.
//
// An anchor for index i is a record that repeats every row past i. Once the
// replica has forgotten the rows up to i, no earlier record is needed.
type layout struct {
	cluster        string // the founder's id, or one that Recover drew
	baseAnchor     uint64 // the record number of the anchor for the replica's Base, where recovery starts
	snapshot       Snapshot
	snapshotAnchor uint64 // the record number of the anchor for snapshot.Index; that index is never below Base
}

// TraceLines are the lines of a batch of steps, and where in the trace file they belong.
type TraceLines struct {
	Offset uint64
	Text   []byte
}

// record is one batch of steps.
type record struct {
	layout
	lines  TraceLines
	update replica.Update
}

func (r *record) append(dst []byte) []byte {
	for _, n := range []uint64{r.baseAnchor, r.snapshot.Index, r.snapshotAnchor, r.lines.Offset} {
		dst = binary.AppendUvarint(dst, n)
	}
	dst = codec.AppendBytes(dst, r.cluster)
	dst = codec.AppendBytes(dst, r.snapshot.name)
	dst = codec.AppendBytes(dst, r.lines.Text)
	return codec.AppendBytes(dst, r.update.Append(nil))
}

func decodeRecord(data []byte) (r record, err error) {
	in := codec.NewReader(data)
	for _, n := range []*uint64{&r.baseAnchor, &r.snapshot.Index, &r.snapshotAnchor, &r.lines.Offset} {
		*n = in.Uvarint()
	}
	r.cluster = in.Text()
	r.snapshot.name = in.Text()
	r.lines.Text = in.Bytes()
	r.update, err = replica.DecodeUpdate(in.Bytes())
	return r, errors.Join(in.Finish(), err)
}

// ErrLogLost is the kind of ErrDamaged in which the whole log is gone.
var ErrLogLost = errors.New("the log is absent or empty, but " + IdentityFile + " says that this node has stored data")

// openLog opens the log. With mustHoldRecords, a missing or empty log is an error, and is not
// created afresh (rule J19).
func openLog(dir string, mustHoldRecords bool) (*wal.Log, error) {
	path := filepath.Join(dir, LogDir)
	lost := fmt.Errorf("%s: %w", path, ErrLogLost)
	if _, found, err := wal.FirstIndex(vfs.OS, path); err == nil && mustHoldRecords && !found {
		return nil, lost
	}
	log, err := wal.Open(vfs.OS, path, wal.Options{})
	if err == nil && mustHoldRecords && log.Synced() == 0 {
		return nil, errors.Join(lost, log.Close())
	}
	return log, err
}

// loadLog reads the log and the snapshot that it names, and deletes any other snapshot.
func (d *Dir) loadLog(mustHoldRecords bool) (RecoveredState, error) {
	log, err := openLog(d.path, mustHoldRecords)
	if err != nil {
		return RecoveredState{}, asDamage(err)
	}
	d.log = log
	recovered, err := d.recover()
	if err == nil {
		recovered.Store, err = d.readSnapshot(d.next.snapshot)
	}
	if err == nil {
		err = d.removeOtherSnapshots()
	}
	if err != nil {
		return RecoveredState{}, asDamage(fmt.Errorf("recovering %s: %w", d.path, errors.Join(err, d.closeLog())))
	}
	return recovered, nil
}

// closeLog also forgets what the log said.
func (d *Dir) closeLog() error {
	if d.log == nil {
		return nil
	}
	err := d.log.Close()
	d.log, d.next, d.stored = nil, layout{}, layout{}
	return err
}

func (d *Dir) replay(from uint64, visit func(record) error) error {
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

// recover takes the layout from the last record, and replays the updates from its base anchor.
func (d *Dir) recover() (RecoveredState, error) {
	if !d.HasRecords() {
		return RecoveredState{}, nil
	}
	var last record
	err := d.replay(d.log.Synced(), func(r record) error {
		last = r
		return nil
	})
	if err != nil {
		return RecoveredState{}, err
	}
	d.next, d.stored = last.layout, last.layout
	if last.update.Term == 0 {
		return RecoveredState{}, nil // Recover has left the data for a cluster that is still to be founded
	}
	durable := &replica.Durable{}
	err = d.replay(last.baseAnchor, func(r record) error {
		// The anchor was written before the replica compacted, so it and those after it have an older base.
		r.update.Base, r.update.BaseTerm = last.update.Base, last.update.BaseTerm
		return durable.Apply(r.update)
	})
	if index := last.snapshot.Index; err == nil && (index < durable.Base || index > durable.Commit) {
		err = fmt.Errorf("the snapshot of row %d does not fit the log", index)
	}
	return RecoveredState{Durable: durable, Lines: last.lines}, err
}

// HasRecords reports whether the log has ever held a record.
func (d *Dir) HasRecords() bool { return d.log.Synced() > 0 }

// Cluster is the id of the node's cluster, or "" while it has none.
func (d *Dir) Cluster() string { return d.next.cluster }

// Snapshot is the one in use, or the one that the next Save puts into use.
func (d *Dir) Snapshot() Snapshot { return d.next.snapshot }

// Rebase makes the next Save start over from a snapshot: its record will repeat the replica's whole
// log, and be the only one that recovery needs.
func (d *Dir) Rebase(cluster string, s Snapshot) {
	d.next = layout{cluster: cluster, baseAnchor: d.log.Next(), snapshot: s, snapshotAnchor: d.log.Next()}
}

// BeginCheckpoint writes the anchor for the index of a snapshot that is about to be written, and returns its number.
func (d *Dir) BeginCheckpoint(state *replica.Durable, index uint64) (anchor uint64, err error) {
	return d.appendRecord(state.Since(index), TraceLines{})
}

// FinishCheckpoint makes the next Save switch to the snapshot s, which has been written. That Save
// also frees the records up to the previous snapshot, so the replica must already have compacted its
// log that far.
func (d *Dir) FinishCheckpoint(s Snapshot, anchor uint64) {
	d.next = layout{cluster: d.next.cluster, baseAnchor: d.next.snapshotAnchor, snapshot: s, snapshotAnchor: anchor}
}

// Save makes a batch of steps durable with one sync. The update, which may be nil, is what
// they changed, and state is the outcome. If a snapshot has thereby gone out of use, Save returns it.
func (d *Dir) Save(state *replica.Durable, update *replica.Update, lines TraceLines) (obsolete Snapshot, err error) {
	switch {
	case update == nil && d.next == d.stored:
		return Snapshot{}, nil
	case d.next.baseAnchor == d.log.Next(): // after Rebase
		update = new(state.Since(state.Base))
	case update == nil: // only the layout has changed
		update = new(state.Since(state.End()))
	}
	if d.stored.snapshot != d.next.snapshot {
		obsolete = d.stored.snapshot
	}
	if _, err := d.appendRecord(*update, lines); err != nil {
		return Snapshot{}, err
	}
	return obsolete, nil
}

// appendRecord makes a record durable, frees those that recovery no longer needs, and returns its number.
func (d *Dir) appendRecord(update replica.Update, lines TraceLines) (uint64, error) {
	r := record{d.next, lines, update}
	number, err := d.log.Append(r.append(nil))
	if err == nil {
		err = d.log.Sync()
	}
	if err == nil && d.next.baseAnchor != d.stored.baseAnchor {
		err = d.log.Release(d.next.baseAnchor)
	}
	d.stored = d.next
	return number, err
}
