package host

import (
	"errors"
	"flag"
	"fmt"
	"io/fs"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/tidemark-project/tidemark/impl/platform/wal"
	"github.com/tidemark-project/tidemark/impl/synchro/datadir"
	"github.com/tidemark-project/tidemark/impl/synchro/scheduler"
	"github.com/tidemark-project/tidemark/impl/synchro/store"
)

var (
	flips      = flag.Int("flips", 200, "how many single bits to flip; a tenth as many pages are damaged too")
	damageSeed = flag.Uint64("damage-seed", 1, "the seed of the damage")
)

const pageSize = 4 << 10

// files is a directory in memory, by relative path.
type files map[string][]byte

func readFiles(t *testing.T, dir string) files {
	t.Helper()
	found := files{}
	require.NoError(t, fs.WalkDir(os.DirFS(dir), ".", func(name string, entry fs.DirEntry, err error) error {
		if name == datadir.DamagedDir {
			return fs.SkipDir
		}
		if err == nil && !entry.IsDir() {
			found[name], err = os.ReadFile(filepath.Join(dir, name))
		}
		return err
	}))
	return found
}

func (f files) write(t *testing.T, dir string) {
	t.Helper()
	require.NoError(t, os.RemoveAll(dir))
	for name, data := range f {
		path := filepath.Join(dir, name)
		require.NoError(t, errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, data, 0o600)))
	}
}

// damaged returns a copy with one fault. It picks a file first, so that the small
// ones get their share. A page is rolled back to what it held in older.
func (f files) damaged(random *rand.Rand, wholePage bool, older files) (damaged files, how string) {
	damaged = files{}
	for name, data := range f {
		damaged[name] = slices.Clone(data)
	}
	names := slices.Sorted(maps.Keys(f))
	pickPage := func() (name string, start int, page []byte) {
		name = names[random.IntN(len(names))]
		start = random.IntN(len(f[name])) / pageSize * pageSize
		return name, start, damaged[name][start:min(start+pageSize, len(f[name]))]
	}
	name, start, page := pickPage()
	if !wholePage {
		bit := random.IntN(8 * len(page))
		page[bit/8] ^= 1 << (bit % 8)
		return damaged, fmt.Sprintf("bit %d of %s flipped", 8*start+bit, name)
	}
	was := slices.Clone(page)
	clear(page)
	how = fmt.Sprintf("the page at %d of %s", start, name)
	switch random.IntN(3) {
	case 0:
		return damaged, how + " zeroed"
	case 1:
		otherName, otherStart, other := pickPage()
		copy(page, f[otherName][otherStart:])
		clear(other)
		copy(other, was)
		return damaged, fmt.Sprintf("%s swapped with that at %d of %s", how, otherStart, otherName)
	default:
		copy(page, older[name][min(start, len(older[name])):])
		if len(f[name]) <= pageSize && len(older[name]) > 0 {
			damaged[name] = older[name] // a file of one page rolls back whole, its length included
		}
		return damaged, how + " rolled back"
	}
}

// contentsOf reads a view as a joiner would get it.
func contentsOf(t *testing.T, v *store.View) map[string]string {
	t.Helper()
	var copied store.Store
	for chunk := range v.Chunks() {
		require.NoError(t, copied.Apply(chunk))
	}
	return maps.Collect(copied.View().All())
}

// requireContents waits until the node is ready, and compares all that it holds.
func (c *cluster) requireContents(n *Node, want map[string]string, why ...any) {
	c.Helper()
	var v *store.View
	c.until(n, fmt.Sprint(n.config.Name, " becomes ready ", why), func(s *scheduler.Scheduler) bool {
		if s.Ready() == nil && len(s.Limbo()) == 0 {
			v = n.store.View()
		}
		return v != nil
	})
	require.Equal(c, want, contentsOf(c.T, v), why...)
}

// writeRound overwrites some keys, adds some and deletes one.
func (c *cluster) writeRound(leader *Node, want map[string]string, round, keys int) {
	c.Helper()
	for i := range keys {
		key, value := fmt.Sprint("key ", (round*keys/2+i)%60), strings.Repeat(fmt.Sprint(round, i), 100)
		require.NoError(c, leader.Put(c.Context(), key, value))
		want[key] = value
	}
	key := fmt.Sprint("key ", round%60)
	require.NoError(c, leader.Delete(c.Context(), key))
	delete(want, key)
}

func TestDamageToTheOnlyCopyIsHarmlessOrRefused(t *testing.T) {
	c := newCluster(t)
	c.untraced, c.settings.CheckpointBytes = true, 8000
	config, want := c.config("a", nil), map[string]string{}
	var older, intact files
	for round := range 3 {
		a := c.voter("a", nil)
		c.writeRound(a, want, round, 30)
		c.until(a, "the checkpoint ends", func(*scheduler.Scheduler) bool { return !a.checkpointing })
		c.settings.CheckpointBytes <<= 4 * round // so that the last round stays in the log's tail
		require.NoError(t, a.Close())
		older, intact = intact, readFiles(t, config.Dir)
	}
	require.GreaterOrEqual(t, len(intact), 5, "an identity, and a log and a snapshot of two files each")

	random, refused := rand.New(rand.NewPCG(*damageSeed, 0)), 0
	for trial := range *flips + *flips/10 {
		damaged, how := intact.damaged(random, trial >= *flips, older)
		damaged.write(t, config.Dir)
		a, err := Open(config)
		if err != nil {
			require.ErrorIs(t, err, datadir.ErrDamaged, how)
			left, stop := readFiles(t, config.Dir), datadir.LogDir+"/"+wal.CleanStopFile
			left[stop] = damaged[stop] // not compared: closing an intact log rewrites its record of a clean stop
			require.Equal(t, damaged, left, "%s: a refusal changes nothing", how)
			refused++
			continue
		}
		c.requireContents(a, want, how)
		require.NoError(t, a.Close(), how)
	}
	require.Positive(t, refused)
	t.Logf("%d flips and %d page faults: %d refused, and the rest harmless", *flips, *flips/10, refused)
}

// Each trial damages one of three members, the leader among them, which then starts as usual.
func TestADamagedMemberEndsWithTheRightContents(t *testing.T) {
	c := newCluster(t)
	c.untraced, c.settings.CheckpointBytes = true, 8000
	leader := c.voter("a", nil)
	c.voter("b", leader)
	c.voter("c", leader)
	want, older := map[string]string{}, map[string]files{}
	random, replaced := rand.New(rand.NewPCG(*damageSeed, 1)), 0
	trials := max(6, *flips/50)
	for trial := range trials {
		require.NoError(t, leader.Failover(t.Context()))
		c.writeRound(leader, want, trial, 6)
		name := string(rune('a' + trial%3))
		dir, oldID := c.config(name, nil).Dir, c.nodes[name].dir.Identity.ID
		require.NoError(t, c.nodes[name].Close())
		intact := readFiles(t, dir)
		damaged, how := intact.damaged(random, trial%4 == 3, older[name])
		damaged.write(t, dir)
		older[name] = intact
		n, err := Open(c.config(name, nil))
		if errors.Is(err, errNoPeers) {
			require.Contains(t, how, "swapped", "only a fault in both the identity and the log loses every address")
			n, err = Open(c.config(name, c.nodes[string(rune('a'+(trial+1)%3))]))
		}
		require.NoError(t, err, how)
		c.nodes[name] = n
		if n.dir.Identity.ID != oldID {
			replaced++
		}
		leader = c.nodes["a"]
		c.until(leader, how, func(s *scheduler.Scheduler) bool { return s.Ready() == nil && len(s.Voters()) == 3 })
		for _, n := range c.nodes {
			c.requireContents(n, want, how)
		}
	}
	require.Positive(t, replaced)
	t.Logf("%d trials: %d members replaced, and the rest of the damage harmless", trials, replaced)
}

func (c *cluster) zeroLog(dir string) {
	c.Helper()
	segments, err := filepath.Glob(filepath.Join(c.dir, dir, datadir.LogDir, "*.wal"))
	require.NoError(c, err)
	require.NoError(c, os.WriteFile(segments[0], make([]byte, pageSize), 0o600))
}

func TestADamagedMemberNeverActsUnderItsOldID(t *testing.T) {
	c := newCluster(t)
	a := c.voter("a", nil)
	b, third := c.voter("b", a), c.voter("c", a)
	require.NoError(t, a.Put(t.Context(), "k", "v"))
	require.NoError(t, b.Close())
	c.zeroLog("b")
	b2 := c.voter("b", nil)
	require.NotEqual(t, b.dir.Identity.ID, b2.dir.Identity.ID)
	require.FileExists(t, filepath.Join(c.dir, "b", datadir.DamagedDir, datadir.LogDir, wal.CleanStopFile))
	c.requireContents(b2, map[string]string{"k": "v"})

	// A damaged copy must not push out the member that it was copied from.
	readFiles(t, c.config("c", nil).Dir).write(t, filepath.Join(c.dir, "c2"))
	c.zeroLog("c2")
	c.settings.LinkTimeout = 2 * c.settings.Heartbeat
	_, err := Open(c.config("c2", nil))
	require.ErrorContains(t, err, `"c" is running`)
	c.requireContents(third, map[string]string{"k": "v"})
	require.Equal(t, 1, c.checkTraces()["Expel"])
}

func TestALogThatHasLostAVoteIsRefused(t *testing.T) {
	c := newCluster(t)
	require.NoError(t, c.voter("a", nil).Close())
	log := filepath.Join(c.dir, "a", datadir.LogDir)
	inTermOne := readFiles(t, log)
	require.NoError(t, c.voter("a", nil).Close())
	inTermOne.write(t, log)
	_, err := Open(c.config("a", nil))
	require.ErrorIs(t, err, datadir.ErrDamaged)
	require.ErrorContains(t, err, "has lost its tail")
}
