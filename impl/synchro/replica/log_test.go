package replica

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestASnapshotKeepsRowsThatContinueIt(t *testing.T) {
	rows := []Row{{Kind: KindTxn, Term: 1}, {Kind: KindTxn, Term: 1}, {Kind: KindTxn, Term: 1}}
	for term, end := range map[uint64]uint64{1: 3, 2: 2} {
		log := Log{Rows: rows}
		log.install(&Message{Index: 2, IndexTerm: term})
		assert.Equal(t, end, log.End())
	}
}
