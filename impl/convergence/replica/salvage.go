package replica

import (
	"errors"
	"slices"

	"github.com/tidemark-project/tidemark/impl/convergence/cell"
	"github.com/tidemark-project/tidemark/impl/platform/kv"
)

// ErrOtherCheckpoint says that a damaged store is not the one whose cells a shard lost.
var ErrOtherCheckpoint = errors.New("the damaged file is of another checkpoint")

// Salvage repairs a shard that has lost its cells, by treating the rows that survive in the
// damaged store as complete. It is not a step of the protocol, since a member would read each
// missing entry as a removal. So it is only for a replica that has no other member.
//
// It returns the changes to make to stored, and how many live entries are gone. The changes
// are nil if stored has lost no cells.
func Salvage(stored, damaged kv.Reader) (changes *kv.Changes, gone uint64, err error) {
	current, err := loadImage(stored)
	if err != nil || current.lost == nil {
		return nil, 0, err
	}
	atLoss, err := loadImage(damaged)
	if err != nil {
		return nil, 0, err
	}
	if !slices.Equal(atLoss.frontier, *current.lost) {
		return nil, 0, ErrOtherCheckpoint
	}
	overlay := kv.NewOverlay(stored)
	overlay.Clear(current.cellSpace)
	survivors := cell.Reader{Rows: damaged, Space: atLoss.cellSpace}
	cells := cell.NewStore(overlay, current.cellSpace)
	for cursor := (cell.Cursor{}); !cursor.Done(); {
		const batchBytes = 1 << 20
		elements, err := survivors.Next(&cursor, batchBytes)
		if err != nil {
			return nil, 0, err
		}
		if err := replaceAll(cells, elements); err != nil {
			return nil, 0, err
		}
	}
	for table, count := range atLoss.live {
		gone += count - min(count, cells.Live[table])
	}
	current.frontier, current.heads, current.lost = atLoss.frontier, atLoss.heads, nil
	current.live, current.digest = cells.Live, cells.Digest
	overlay.Put(ImageSpace, ImageKey, current.encode())
	return overlay.Freeze(), gone, nil
}
