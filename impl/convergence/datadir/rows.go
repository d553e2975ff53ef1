package datadir

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"fmt"
	"hash/crc32"

	"github.com/tidemark-project/tidemark/impl/convergence/replica"
	"github.com/tidemark-project/tidemark/impl/convergence/scheduler"
	"github.com/tidemark-project/tidemark/impl/platform/checkedbolt"
	"github.com/tidemark-project/tidemark/impl/platform/kv"
)

// bucketOf names the bucket of one of a shard's spaces.
func bucketOf(shard uint16, space kv.Space) string {
	return string([]byte{byte(shard >> 8), byte(shard), byte(space)})
}

// spaceOf returns the space of a bucket, if that belongs to a shard with an index below shards.
func spaceOf(bucket string, shards int) (space kv.Space, ok bool) {
	if len(bucket) != 3 {
		return 0, false
	}
	shard, space := int(bucket[0])<<8|int(bucket[1]), kv.Space(bucket[2])
	return space, shard < shards && space < kv.Spaces
}

// sealed reports whether a space's rows end in a checksum, by which the intact rows of a damaged
// file are recognized. A page of the tree needs none: its key is its hash.
func sealed(space kv.Space) bool { return space != replica.PageSpace }

var castagnoli = crc32.MakeTable(crc32.Castagnoli)

func checksum(key, value []byte) uint32 {
	return crc32.Update(crc32.Checksum(key, castagnoli), castagnoli, value)
}

func seal(key, value []byte) []byte {
	row := append(make([]byte, 0, len(value)+crc32.Size), value...)
	return binary.LittleEndian.AppendUint32(row, checksum(key, value))
}

func unseal(key, row []byte) ([]byte, error) {
	size := len(row) - crc32.Size
	if size < 0 || binary.LittleEndian.Uint32(row[size:]) != checksum(key, row[:size]) {
		return nil, fmt.Errorf("%w: %.80q in %s", kv.ErrBadRow, key, StateFile)
	}
	return row[:size], nil
}

func valueOf(space kv.Space, key, row []byte) ([]byte, error) {
	if sealed(space) {
		return unseal(key, row)
	}
	return row, nil
}

// shardRows is one shard's part of the state file, as a kv.Reader.
type shardRows struct {
	reader  *checkedbolt.Reader
	buckets [kv.Spaces]string
	// skipBad makes a scan pass over a row that fails its checksum. It is for a salvage.
	skipBad bool
}

func rowsOf(reader *checkedbolt.Reader, shard uint16) *shardRows {
	r := &shardRows{reader: reader}
	for space := range kv.Space(kv.Spaces) {
		r.buckets[space] = bucketOf(shard, space)
	}
	return r
}

func (r *shardRows) Get(space kv.Space, key string) ([]byte, error) {
	row, err := r.reader.Get(r.buckets[space], key)
	if row == nil {
		return nil, inStateFile(err)
	}
	value, err := valueOf(space, []byte(key), row)
	return bytes.Clone(value), err
}

func (r *shardRows) Scan(space kv.Space, from string, visit func(string, []byte) bool) error {
	var badRow error
	err := r.reader.Scan(r.buckets[space], from, func(key, row []byte) bool {
		value, err := valueOf(space, key, row)
		if err != nil && !r.skipBad {
			badRow = err
			return false
		}
		return err != nil || visit(string(key), value)
	})
	return cmp.Or(inStateFile(err), badRow)
}

func inStateFile(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%s: %w", StateFile, err)
}

// Commit stores a checkpoint in one transaction, and returns the size of its
// rows. The log may then be released up to the checkpoint's Release.
func (d *Dir) Commit(c *scheduler.Checkpoint) (size int, err error) {
	m := d.meta.clone()
	m.storedRoster, m.LogFrom = cutRoster(c.Roster), c.Release
	size = len(m.RosterTail) + rosterBlockSize*len(m.blockChanges(d.meta.storedRoster))
	if at, found := d.Log.PositionBefore(c.Release); found {
		m.LogAt = &at
	}
	var changes []checkedbolt.Change
	for _, shard := range c.Shards {
		for space := range kv.Space(kv.Spaces) {
			rows := func(yield func(string, []byte) bool) {
				shard.Changes.Each(space, func(key string, value []byte) bool {
					size += len(key) + len(value)
					if value != nil && sealed(space) {
						value = seal([]byte(key), value)
					}
					return yield(key, value)
				})
			}
			changes = append(changes, checkedbolt.Change{Bucket: bucketOf(shard.Index, space), Clear: shard.Changes.Cleared(space), Rows: rows})
		}
		m.Images[shard.Index] = imageSum(shard.Changes.Get(replica.ImageSpace, replica.ImageKey))
	}
	err = d.commit(m, changes...)
	return size, err
}
