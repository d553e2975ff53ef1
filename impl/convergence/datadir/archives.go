package datadir

import (
	"fmt"
	"sync"

	"github.com/tidemark-project/tidemark/impl/convergence/replica"
	"github.com/tidemark-project/tidemark/impl/platform/checkedbolt"
)

// A start does not read the shards' archives of origins, which grow with every start before
// it. A replica checks the rows that it reads, so damage gives no wrong answer. The rest are
// checked here, once, by the scrub or before the first backup. From then on package
// checkedbolt notices any change to them.

// archiveCheck is how far that has come.
type archiveCheck struct {
	mu        sync.Mutex // also held by a commit, since a check must see one checkpoint
	file      *checkedbolt.File
	unchecked int // the shards with an index below this
}

func isArchive(bucket string) bool {
	const anyShard = 1 << 16
	space, ofShard := spaceOf(bucket, anyShard)
	return ofShard && space == replica.ArchiveSpace
}

func (c *archiveCheck) begin(file *checkedbolt.File, shards int) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.file, c.unchecked = file, shards
}

// finish checks the archives that are left. A commit may come between two of them.
func (c *archiveCheck) finish() (err error) {
	var reader *checkedbolt.Reader
	var file *checkedbolt.File
	for more := true; more && err == nil; {
		c.mu.Lock()
		more = c.unchecked > 0
		if more {
			if file != c.file {
				file, reader = c.file, c.file.NewReader()
			}
			shard := uint16(c.unchecked - 1)
			err = replica.CheckArchive(rowsOf(reader, shard))
			if err == nil {
				c.unchecked--
			} else {
				err = fmt.Errorf("shard main/%d: %w", shard, err)
			}
		}
		c.mu.Unlock()
	}
	return err
}
