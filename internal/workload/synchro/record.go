package synchro

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/tidemark-project/tidemark/internal/testcluster"
)

const (
	clientCount = 6
	keyCount    = 3

	callsPerStep   = 30  // that must succeed before the next fault
	callsToCompact = 400 // enough for several checkpoints under Settings
)

// Settings make a cluster notice a loss soon, and compact its log so often that
// a node which was down must fetch a snapshot.
var Settings = []string{"replication.heartbeat=30ms", "replication.link_timeout=300ms", "checkpoint.bytes=6000"}

// Record grows an empty cluster to three nodes under load, and then injects the given
// number of faults, going through every kind in turn.
func Record(ctx context.Context, cluster *testcluster.Synchro, seed uint64, faults int) ([]Op, error) {
	r := &recorder{cluster: cluster, began: time.Now(), random: rand.New(rand.NewPCG(seed, 0)), leader: "n0", named: 1}
	if err := cluster.Start(r.leader, ""); err != nil {
		return nil, err
	}
	r.members.Store(&[]string{r.leader})

	load, stop := context.WithCancel(ctx)
	histories := make([][]Op, clientCount)
	var clients sync.WaitGroup
	for id := range histories {
		clients.Go(func() { histories[id] = r.client(load, id, rand.New(rand.NewPCG(seed, uint64(id+1)))) })
	}
	steps := []func(context.Context) error{r.join, r.join}
	kinds := []func(context.Context) error{r.handOver, r.killLeader, r.killFollower, r.killAll, r.replaceFollower, r.moveAll, r.damageFollower}
	for i := range faults {
		steps = append(steps, kinds[i%len(kinds)])
	}
	err := r.awaitProgress(ctx, callsPerStep)
	for i := 0; err == nil && i < len(steps); i++ {
		err = steps[i](ctx)
		if err == nil {
			err = r.awaitProgress(ctx, callsPerStep)
		}
	}
	stop()
	clients.Wait()
	return slices.Concat(histories...), err
}

type recorder struct {
	cluster *testcluster.Synchro
	began   time.Time
	members atomic.Pointer[[]string]
	done    atomic.Int64 // calls that succeeded

	random *rand.Rand
	leader string
	named  int // how many nodes have been given a name
}

// client runs one client. It stays with a node for as long as that answers, so that the history
// would show a deposed leader that still serves requests.
func (r *recorder) client(ctx context.Context, id int, random *rand.Rand) (history []Op) {
	target := (*r.members.Load())[0]
	for serial := 0; ctx.Err() == nil; serial++ {
		op := Op{Client: id, Put: random.IntN(2) == 0, Key: fmt.Sprint("k", random.IntN(keyCount)), Call: time.Since(r.began)}
		var err error
		if op.Put {
			op.Value = fmt.Sprintf("%d.%d", id, serial)
			err = r.cluster.Client(target).Put(ctx, op.Key, op.Value)
		} else {
			op.Value, _, err = r.cluster.Client(target).Get(ctx, op.Key)
		}
		op.Return, op.Unknown = time.Since(r.began), err != nil
		if err == nil || (op.Put && !testcluster.Refused(err)) {
			history = append(history, op)
		}
		if err == nil {
			r.done.Add(1)
		} else {
			members := *r.members.Load()
			target = members[random.IntN(len(members))]
		}
		time.Sleep(time.Duration(random.IntN(10_000)) * time.Microsecond)
	}
	return history
}

func (r *recorder) awaitProgress(ctx context.Context, calls int64) error {
	goal := r.done.Load() + calls
	return r.cluster.Retry(ctx, r.leader, func(context.Context, testcluster.SynchroClient) error {
		if r.done.Load() < goal {
			return errors.New("the clients get no answers")
		}
		return nil
	})
}

func (r *recorder) follower() string {
	followers := slices.DeleteFunc(slices.Clone(*r.members.Load()), func(name string) bool { return name == r.leader })
	return followers[r.random.IntN(len(followers))]
}

// join adds a node, and kills it once at some point of its bootstrap.
func (r *recorder) join(ctx context.Context) error {
	name := fmt.Sprint("n", r.named)
	r.named++
	if err := r.cluster.Start(name, r.leader); err != nil {
		return err
	}
	r.members.Store(new(append(slices.Clone(*r.members.Load()), name)))
	time.Sleep(time.Duration(r.random.IntN(200)) * time.Millisecond)
	if err := r.cluster.Kill(name); err != nil {
		return err
	}
	return r.restart(ctx, name)
}

func (r *recorder) restart(ctx context.Context, name string) error {
	if err := r.cluster.Start(name, r.leader); err != nil {
		return err
	}
	return r.cluster.AwaitVoter(ctx, name)
}

func (r *recorder) failOver(ctx context.Context, name string) error {
	r.leader = name
	return r.cluster.Retry(ctx, name, func(ctx context.Context, c testcluster.SynchroClient) error { return c.Failover(ctx) })
}

func (r *recorder) handOver(ctx context.Context) error { return r.failOver(ctx, r.follower()) }

func (r *recorder) killLeader(ctx context.Context) error {
	old := r.leader
	err := r.cluster.Kill(old)
	if err == nil {
		err = r.failOver(ctx, r.follower())
	}
	if err == nil {
		err = r.awaitProgress(ctx, callsPerStep)
	}
	if err != nil {
		return err
	}
	return r.restart(ctx, old)
}

// killFollower kills a follower, and keeps it down until the leader has dropped the rows that it needs.
func (r *recorder) killFollower(ctx context.Context) error {
	name := r.follower()
	err := r.cluster.Kill(name)
	if err == nil {
		err = r.awaitProgress(ctx, callsToCompact)
	}
	if err != nil {
		return err
	}
	return r.restart(ctx, name)
}

// moveAll restarts each member at a new address, and waits only for its health check.
func (r *recorder) moveAll(ctx context.Context) error {
	for _, name := range *r.members.Load() {
		if err := r.cluster.Stop(name); err != nil {
			return err
		}
		r.cluster.Move(name)
		if err := r.cluster.Start(name, ""); err != nil {
			return err
		}
		if err := r.cluster.Retry(ctx, name, func(ctx context.Context, c testcluster.SynchroClient) error { return c.Ready(ctx) }); err != nil {
			return err
		}
	}
	return r.killLeader(ctx)
}

// damageFollower stops a follower cleanly, truncates its log file, and then makes it the leader.
func (r *recorder) damageFollower(ctx context.Context) error {
	name := r.follower()
	if err := r.cluster.Stop(name); err != nil {
		return err
	}
	segments, err := filepath.Glob(filepath.Join(r.cluster.DataDir(name), "log", "*.wal"))
	if err == nil {
		err = os.Truncate(segments[len(segments)-1], int64(r.random.IntN(1000)))
	}
	if err == nil {
		err = r.restart(ctx, name)
	}
	if err != nil {
		return err
	}
	return r.failOver(ctx, name)
}

func (r *recorder) killAll(ctx context.Context) (err error) {
	members := *r.members.Load()
	for _, name := range members {
		err = errors.Join(err, r.cluster.Kill(name))
	}
	for _, name := range members {
		err = errors.Join(err, r.cluster.Start(name, ""))
	}
	if err != nil {
		return err
	}
	return r.failOver(ctx, members[r.random.IntN(len(members))])
}

func (r *recorder) replaceFollower(ctx context.Context) error {
	name := r.follower()
	err := r.cluster.Stop(name)
	if err == nil {
		err = r.cluster.Retry(ctx, r.leader, func(ctx context.Context, c testcluster.SynchroClient) error {
			// An attempt that timed out may have committed since.
			if err := c.Remove(ctx, name); !testcluster.NotFound(err) {
				return err
			}
			return nil
		})
	}
	if err != nil {
		return err
	}
	r.members.Store(new(slices.DeleteFunc(slices.Clone(*r.members.Load()), func(m string) bool { return m == name })))
	return r.join(ctx)
}
