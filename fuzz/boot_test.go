package fuzz_test

import (
	"errors"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/tidemark-project/tidemark/impl/convergence/cell"
	"github.com/tidemark-project/tidemark/impl/convergence/frontier"
	"github.com/tidemark-project/tidemark/impl/convergence/replica"
	"github.com/tidemark-project/tidemark/impl/convergence/scheduler"
	"github.com/tidemark-project/tidemark/impl/platform/kv"
	"github.com/tidemark-project/tidemark/impl/platform/machine"
	"github.com/tidemark-project/tidemark/impl/platform/vfs"
	"github.com/tidemark-project/tidemark/impl/platform/wal"
	"github.com/tidemark-project/tidemark/internal/bounded"
)

// bootFrom starts a lone node, folds its log and reads its set.
func bootFrom(tb testing.TB, origin uint64, rows *kv.Memory, roster []byte, records ...[]byte) (*scheduler.Scheduler, []cell.Element, error) {
	log, err := wal.Open(vfs.NewMem(), "log", wal.Options{Salt: 1})
	require.NoError(tb, err)
	_, err = log.Append(records...)
	require.NoError(tb, errors.Join(err, log.Sync()))
	config := scheduler.DefaultConfig("a")
	config.Shards, config.RegistryShards = 1, 0
	config.CatchUpTimeout = 0 // no member will answer, so the node must not wait for one before it serves
	config.Clustered, config.Replica.Archive = false, frontier.SmallestTuning()
	env := scheduler.Env{Now: &machine.Clock{Wall: time.Unix(1e9, 0)}, Random: func() uint64 { return origin }}
	n, err := scheduler.Open(config, env, &scheduler.Stored{Log: log, Roster: roster, Shard: func(uint16) kv.Reader { return rows }})
	if err != nil {
		return nil, nil, err
	}
	table, err := n.RegisterTable("set", cell.Set, false)
	for more := true; more && err == nil; {
		more, err = n.Work()
	}
	if err != nil {
		return nil, nil, err
	}
	elements, err := n.Read(table, "key")
	return n, elements, err
}

// FuzzBoot starts a node from a log record, a membership and a stored row that
// have passed their checksums and may hold anything. It may refuse them. If it
// does not, a second start must read the same.
func FuzzBoot(f *testing.F) {
	var rows kv.Memory
	var effects scheduler.Effects
	for origin := range uint64(4) { // the earlier runs leave their origins in the archive
		n, _, err := bootFrom(f, 1+origin, &rows, nil)
		require.NoError(f, err)
		add := func(element string) {
			_, err := n.Write(n.Table("set"), new(cell.EditSet(n.Table("set").Cell("key"), []string{element}, nil)))
			require.NoError(f, err)
		}
		add("x")
		issued, _ := n.Logged()
		require.NoError(f, n.LogPersisted(issued))
		_, err = n.Work()
		require.NoError(f, errors.Join(err, n.Compact()))
		add("y")
		effects = n.TakeEffects()
		rows.Apply(effects.Checkpoint.Shards[0].Changes)
	}
	roster := effects.Checkpoint.Roster

	type place struct {
		space kv.Space
		key   string
	}
	var places []place
	for space := range kv.Space(kv.Spaces) {
		require.NoError(f, rows.Scan(space, "", func(key string, row []byte) bool {
			for _, record := range effects.Log {
				f.Add(record, roster, uint8(len(places)), slices.Clone(row))
			}
			places = append(places, place{space, key})
			return true
		}))
	}
	require.Equal(f, replica.ArchiveSpace, places[len(places)-1].space)
	_, elements, err := bootFrom(f, 9, &rows, roster, effects.Log...)
	require.NoError(f, err)
	require.Equal(f, []string{"x", "y"}, cell.SetValue(elements))

	f.Fuzz(func(t *testing.T, record, roster []byte, which uint8, row []byte) {
		var damage kv.Changes
		at, rows := places[int(which)%len(places)], rows.Clone()
		if len(row) == 0 {
			row = nil // rows are never empty
		}
		damage.Put(at.space, at.key, row)
		rows.Apply(&damage)
		var first []cell.Element
		var err error
		bounded.Memory(t, len(record)+len(roster)+len(row), func() { _, first, err = bootFrom(t, 9, rows, roster, record) })
		if err == nil {
			_, second, err := bootFrom(t, 9, rows, roster, record, record)
			require.NoError(t, err)
			require.Equal(t, first, second, "a record that is replayed twice changes the cells")
		}
	})
}
