package scheduler_test

import (
	"math/rand/v2"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tidemark-project/tidemark/impl/convergence/cell"
	"github.com/tidemark-project/tidemark/impl/convergence/scheduler"
	"github.com/tidemark-project/tidemark/impl/convergence/wire"
	"github.com/tidemark-project/tidemark/impl/platform/machine"
)

// cluster is nodes in memory, on a network without delay. A node that is not in it is dead.
type cluster struct {
	t      *testing.T
	now    machine.Clock
	random *rand.Rand
	nodes  map[string]*scheduler.Scheduler
	asks   map[[2]string][]wire.ShardID // from, to
}

func newCluster(t *testing.T) *cluster {
	return &cluster{
		t: t, now: machine.Clock{Wall: time.Unix(1e9, 0)}, random: rand.New(rand.NewPCG(1, 0)),
		nodes: map[string]*scheduler.Scheduler{}, asks: map[[2]string][]wire.ShardID{},
	}
}

func (c *cluster) start(name string, kind cell.Type, members ...string) *scheduler.Scheduler {
	config := scheduler.DefaultConfig(name)
	config.Members = map[string]string{}
	for _, member := range members {
		config.Members[member] = ""
	}
	n, err := scheduler.Open(config, scheduler.Env{Now: &c.now, Random: c.random.Uint64}, nil)
	require.NoError(c.t, err)
	_, err = n.RegisterTable("t", kind, false)
	require.NoError(c.t, err)
	c.nodes[name] = n
	return n
}

func (c *cluster) intervals(count int) {
	for range count {
		for _, n := range c.nodes {
			require.NoError(c.t, n.Tick())
		}
		for busy := true; busy; {
			busy = false
			for name := range c.nodes {
				busy = c.serve(name) || busy
			}
		}
		c.now.Elapsed += scheduler.DefaultConfig("").SyncInterval
	}
}

func (c *cluster) serve(name string) bool {
	more, err := c.nodes[name].Work()
	require.NoError(c.t, err)
	packets := c.nodes[name].TakeEffects().Messages
	for _, packet := range packets {
		shard, message, _ := new(wire.Link).Decode(packet.Data) // enough while frontiers are empty
		if _, isAsk := message.(wire.Ask); isAsk {
			c.asks[[2]string{name, packet.To}] = append(c.asks[[2]string{name, packet.To}], shard)
		}
		if to := c.nodes[packet.To]; to != nil {
			require.NoError(c.t, to.Deliver(name, packet.Data))
		}
	}
	return more || len(packets) > 0
}

func TestDeadMemberTakesOnlyItsOwnSlots(t *testing.T) {
	c := newCluster(t)
	c.start("a", cell.Set, "b", "dead")
	c.start("b", cell.Set, "a")
	c.intervals(4)
	assert.Len(t, c.asks[[2]string{"a", "b"}], 4*16)
	assert.Len(t, c.asks[[2]string{"a", "dead"}], 3)
}

func TestNoShardStarvesBehindTheCap(t *testing.T) {
	c := newCluster(t)
	c.start("a", cell.Set, "dead")
	c.intervals(60) // six timeouts of three rounds each
	for index := range uint16(16) {
		assert.Contains(t, c.asks[[2]string{"a", "dead"}], wire.ShardID{Index: index})
	}
}

func TestFanoutRotatesOverTheMembers(t *testing.T) {
	c := newCluster(t)
	c.start("a", cell.Set, "b", "c", "d", "e", "f")
	c.intervals(1)
	assert.Len(t, c.asks, 3)
	c.intervals(1)
	assert.Len(t, c.asks, 5)
}

func TestJoinAndLeaveReachEveryMember(t *testing.T) {
	c := newCluster(t)
	a, b := c.start("a", cell.Set, "b"), c.start("b", cell.Set)
	joiner := c.start("c", cell.Set, "a")
	c.intervals(2)
	assert.Equal(t, []string{"a", "c"}, b.Status().Members)

	require.NoError(t, b.Leave("c"))
	c.intervals(4)
	assert.Equal(t, []string{"b"}, a.Status().Members)
	assert.Equal(t, scheduler.AlarmRemoved, joiner.Status().Alarms[0].Name)
	require.ErrorIs(t, a.Leave("c"), scheduler.ErrNoMember)

	c.start("c", cell.Set, "a")
	c.intervals(2)
	assert.Equal(t, []string{"a", "c"}, b.Status().Members, "a node that starts again rejoins")
}

func TestNodeThatHasLeftRefusesWrites(t *testing.T) {
	c := newCluster(t)
	increment := func(n *scheduler.Scheduler) error {
		_, err := n.Write(n.Table("t"), new(cell.Increment(n.Table("t").Cell("k"), 1)))
		return err
	}
	a, b := c.start("a", cell.Counter, "b"), c.start("b", cell.Counter, "a")
	c.intervals(1)
	require.NoError(t, a.Leave("b"))
	c.intervals(1)
	require.ErrorIs(t, increment(b), scheduler.ErrRemoved)
	require.NoError(t, increment(a))
	b = c.start("b", cell.Counter, "a")
	c.intervals(2)
	require.NoError(t, increment(b))
}
