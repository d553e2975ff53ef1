package fuzz_test

import (
	"math"
	"os"
	"path/filepath"
	"strconv"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/tidemark-project/tidemark/impl/convergence/cell"
	"github.com/tidemark-project/tidemark/impl/convergence/datadir"
	"github.com/tidemark-project/tidemark/impl/convergence/scheduler"
	"github.com/tidemark-project/tidemark/impl/platform/machine"
	"github.com/tidemark-project/tidemark/impl/platform/vfs"
)

// crashingNode is a lone node on the real log and the real bbolt file. Its nth
// write adds 2^n to a counter, so the sum says exactly which writes survive.
type crashingNode struct {
	t       *testing.T
	choices *choices
	dir     string
	logDisk *vfs.Mem
	now     machine.Clock

	store   *datadir.Dir
	node    *scheduler.Scheduler
	table   *scheduler.Table
	saving  *scheduler.Checkpoint
	writes  int
	sums    []int64 // what the sum may be after a crash, by how many writes survive
	pending []scheduler.Receipt
}

const recoveryKeys = 3

// FuzzRecovery cuts the power within a write of the log or of a checkpoint, at
// any byte. What comes back must be a prefix of the writes, with every
// acknowledged one in it and none twice.
func FuzzRecovery(f *testing.F) {
	addChoices(f, 16)
	f.Fuzz(func(t *testing.T, data []byte) {
		n := &crashingNode{
			t: t, choices: choicesOf(data), dir: t.TempDir(), logDisk: vfs.NewMem(),
			now: machine.Clock{Wall: time.Unix(1e9, 0)}, sums: []int64{0},
		}
		for range 1 + n.choices.IntN(3) {
			n.boot()
			n.live()
		}
		n.boot()
		require.NoError(t, n.store.Close())
	})
}

func (n *crashingNode) boot() {
	config := scheduler.DefaultConfig("a")
	config.Clustered, config.Shards, config.RegistryShards = false, 2, 0
	n.logDisk.Fault, n.saving, n.pending = nil, nil, nil
	var err error
	n.store, err = datadir.Open(n.logDisk, n.dir, datadir.Identity{Name: config.Name, Shards: config.Shards})
	require.NoError(n.t, err)
	stored := n.store.Stored()
	random := choicesOf([]byte{byte(n.writes)}) // origins must differ whatever the input says
	n.node, err = scheduler.Open(config, scheduler.Env{Now: &n.now, Random: func() uint64 { return uint64(random.IntN(math.MaxInt)) }}, stored)
	require.NoError(n.t, err)
	require.NoError(n.t, n.store.Started())
	n.table, err = n.node.RegisterTable("hits", cell.Counter, false)
	n.work(err)

	sum := n.sum()
	require.Contains(n.t, n.sums, sum, "the writes that survive are %b", sum)
	n.sums = []int64{sum}
}

func (n *crashingNode) sum() (sum int64) {
	for key := range recoveryKeys {
		elements, err := n.node.Read(n.table, strconv.Itoa(key))
		require.NoError(n.t, err)
		value, err := cell.CounterValue(elements)
		require.NoError(n.t, err)
		sum += value
	}
	return sum
}

// work checks the result of a call to the node, and then runs the work that the call left.
func (n *crashingNode) work(err error) {
	for more := true; more && err == nil; {
		more, err = n.node.Work()
	}
	require.NoError(n.t, err)
	effects := n.node.TakeEffects()
	for _, record := range effects.Log {
		_, err := n.store.Log.Append(record)
		require.NoError(n.t, err)
	}
	if effects.Checkpoint != nil {
		n.saving = effects.Checkpoint
	}
	for _, receipt := range effects.Acknowledged {
		for i, pending := range n.pending {
			if pending == receipt {
				n.pending, n.sums = n.pending[i+1:], n.sums[i+1:]
				break
			}
		}
	}
}

func (n *crashingNode) live() {
	for range n.choices.IntN(20) {
		switch n.choices.IntN(8) {
		case 0, 1, 2:
			n.write()
		case 3, 4:
			require.NoError(n.t, n.store.Log.Sync())
			n.work(n.node.LogPersisted(n.store.Log.Synced()))
		case 5, 6:
			n.now = machine.Clock{Wall: n.now.Wall.Add(time.Second), Elapsed: n.now.Elapsed + time.Second}
			n.work(n.node.Tick())
		case 7:
			if release := n.commit(); release > 0 {
				require.NoError(n.t, n.store.Log.Release(release))
				n.work(n.node.CheckpointDone())
			}
		}
	}
	n.crash()
}

func (n *crashingNode) write() {
	delta := int64(1) << n.writes
	n.writes++
	change := cell.Increment(n.table.Cell(strconv.Itoa(n.choices.IntN(recoveryKeys))), delta)
	receipt, err := n.node.Write(n.table, &change)
	n.pending, n.sums = append(n.pending, receipt), append(n.sums, n.sums[len(n.sums)-1]+delta)
	n.work(err)
}

// commit stores the checkpoint that is waiting, if any, and returns its Release.
func (n *crashingNode) commit() (release uint64) {
	if n.saving != nil {
		_, err := n.store.Commit(n.saving)
		require.NoError(n.t, err)
		release, n.saving = n.saving.Release, nil
	}
	return release
}

// crash starts a write of the log and one of the state file, and tears both.
func (n *crashingNode) crash() {
	path := filepath.Join(n.dir, datadir.StateFile)
	before, err := os.ReadFile(path)
	require.NoError(n.t, err)
	n.commit()
	after, err := os.ReadFile(path)
	require.NoError(n.t, err)

	calls := n.choices.IntN(4)
	n.logDisk.Fault = func(vfs.Op, string) error {
		calls--
		if calls < 0 {
			return syscall.EIO
		}
		return nil
	}
	_ = n.store.Log.Sync() // the node never learns how it went
	n.logDisk.Crash(n.choices.IntN)
	_ = n.store.Close() // its log is gone already
	require.NoError(n.t, os.WriteFile(path, tornCommit(before, after, n.choices), 0o600))
}

// tornCommit returns a state file part of the way from before to after. bbolt
// syncs its data pages before it writes one of the two meta pages that start the
// file, and within either stage any run of bytes may be missing.
func tornCommit(before, after []byte, c *choices) []byte {
	torn := make([]byte, len(after))
	copy(torn, before)
	metaSize := 2 * os.Getpagesize()
	start, end := metaSize, len(after)
	if c.IntN(2) == 0 {
		copy(torn[metaSize:], after[metaSize:])
		start, end = 0, metaSize
	}
	var changed []int
	for i := start; i < end; i++ {
		if torn[i] != after[i] {
			changed = append(changed, i)
		}
	}
	from, to := c.IntN(len(changed)+1), c.IntN(len(changed)+1)
	for rank, i := range changed {
		if rank < from || rank >= to {
			torn[i] = after[i]
		}
	}
	return torn
}
