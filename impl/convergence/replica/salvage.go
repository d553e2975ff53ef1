package replica

import (
	"errors"
	"slices"

	"github.com/tidemark-project/tidemark/impl/convergence/cell"
	"github.com/tidemark-project/tidemark/impl/platform/kv"
)

// ErrOtherCheckpoint says that a damaged store is not the one whose cells a shard lost.
var ErrOtherCheckpoint = errors.New("the damaged file is of another checkpoint")

// Salvage ends a loss of cells by taking the rows that survive in the damaged
// store for all that there were. It is no step of the protocol: to a member, each
// missing entry would be a removal. So it is only for a replica that has none.
//
// It returns the changes to stored, or nil if that has lost no cells, and how
// many of the live entries are gone.
func Salvage(stored, damaged kv.Reader) (changes *kv.Changes, gone uint64, err error) {
	now, err := loadImage(stored)
	if err != nil || now.lost == nil {
		return nil, 0, err
	}
	then, err := loadImage(damaged)
	if err != nil {
		return nil, 0, err
	}
	if !slices.Equal(then.frontier, *now.lost) {
		return nil, 0, ErrOtherCheckpoint
	}
	overlay := kv.NewOverlay(stored)
	overlay.Clear(now.cellSpace)
	survivors, cells := cell.Reader{Rows: damaged, Space: then.cellSpace}, cell.NewStore(overlay, now.cellSpace)
	for cursor := (cell.Cursor{}); !cursor.Done(); {
		const batchBytes = 1 << 20
		elements, err := survivors.Next(&cursor, batchBytes)
		for i := 0; i < len(elements) && err == nil; i++ {
			err = cells.Replace(elements[i])
		}
		if err != nil {
			return nil, 0, err
		}
	}
	for table, count := range then.live {
		gone += count - min(count, cells.Live[table])
	}
	now.frontier, now.live, now.digest, now.lost = then.frontier, cells.Live, cells.Digest, nil
	overlay.Put(ImageSpace, ImageKey, now.encode())
	return overlay.Freeze(), gone, nil
}
