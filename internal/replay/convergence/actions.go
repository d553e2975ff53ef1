package convergence

import (
	"math"

	"github.com/tidemark-project/tidemark/check"
	"github.com/tidemark-project/tidemark/impl/convergence/cell"
	"github.com/tidemark-project/tidemark/impl/convergence/oplog"
	"github.com/tidemark-project/tidemark/impl/convergence/wire"
)

// call is one action of the model, with its arguments, to be carried out on a host.
type call struct {
	*host
	args     []check.Value // those after the replica's name
	state    check.Value   // the model's, before the step
	received check.Value   // the message that was handed over, if any
}

type action func(*call) error

// actions has an entry for every action of Convergence.
var actions = map[string]action{
	"Write":         (*call).write,
	"Persist":       func(c *call) error { return c.persist(c.args[0].Int()) },
	"Fold":          (*call).fold,
	"RegisterTable": withName((*host).RegisterTable),

	"Checkpoint":     withoutArgs((*host).Checkpoint),
	"CheckpointDone": withoutArgs((*host).checkpointDone),
	"Compact":        func(c *call) error { return c.Compact(c.point(), texts(c.args[1])) },
	"Retain":         func(c *call) error { return c.Retain(c.point()) },
	"Join":           withName((*host).Join),
	"Leave":          withName((*host).leave),

	"Push":        (*call).push,
	"ReceivePush": withMessage((*call).ReceivePush),

	"Ask":           withName((*host).Ask),
	"Answer":        withMessage((*call).answer),
	"ReceiveReport": withMessage((*call).ReceiveReport),
	"RequestPages":  (*call).requestPages,
	"ServePages":    withMessage((*call).servePages),
	"MissPages":     withMessage((*call).missPages),
	"ReceivePages":  withMessage((*call).ReceivePages),
	"CapRound":      withName((*host).CapRound),
	"Integrate":     (*call).integrate,
	"AbandonRound":  withName((*host).AbandonRound),
	"ExpirePin":     withName((*host).ExpirePin),
	"Sweep":         withoutArgs((*host).Sweep),

	"Settle":          withName((*host).Settle),
	"ReceiveRefusal":  withMessage((*call).ReceiveRefusal),
	"ReceiveMiss":     withMessage((*call).ReceiveMiss),
	"ExpireStrikes":   withName((*host).ExpireStrikes),
	"RequestSnapshot": withName((*host).RequestSnapshot),
	"BeginSnapshot":   withMessage(func(c *call, from string, _ wire.Fetch) error { return c.BeginSnapshot(from) }),
	"SendSnapshot":    withoutArgs((*host).SendSnapshot),
	"Install":         withSnapshot((*host).Install),
	"MergeInstall":    withSnapshot((*host).MergeInstall),
	"RefuseInstall":   withSnapshot((*host).RefuseInstall),
	"Resume":          withoutArgs((*host).Resume),

	"Recover":   (*call).recover,
	"Wipe":      (*call).wipe,
	"Restore":   (*call).restore,
	"LosePages": lose("LosePages"),
	"LoseCells": lose("LoseCells"),
	"Repaired":  withoutArgs((*host).Repaired),
	"Rebuild":   func(c *call) error { return c.Rebuild(c.point()) },
}

func withoutArgs(method func(*host) error) action {
	return func(c *call) error { return method(c.host) }
}

func withName(method func(*host, string) error) action {
	return func(c *call) error { return method(c.host, c.args[0].Text()) }
}

// withMessage adapts an action that receives a message. The replica gets the message that the code
// itself sent and that equals the model's. If the code runs with other guards than the model, there
// may be none; the replica then gets the newest of the same type between the same replicas.
func withMessage[M wire.Message](method func(*call, string, M) error) action {
	return func(c *call) error {
		m := c.args[len(c.args)-1]
		var found message
		for _, sent := range c.cluster.net {
			_, sameType := sent.envelope.Message.(M)
			alike := sameType && sent.envelope.To == c.name && sent.from == m.Get("from").Text()
			if alike && !found.value.Equal(m) {
				found = sent
			}
		}
		content, exists := found.envelope.Message.(M)
		if !exists {
			return errInapplicable
		}
		c.received = found.value
		return method(c, found.from, content)
	}
}

// withSnapshot delivers a snapshot, which in a model fits one chunk, and then takes the step.
func withSnapshot(method func(*host, string) error) action {
	return withMessage(func(c *call, from string, chunk wire.Chunk) error {
		c.ReceiveChunk(from, chunk)
		return method(c.host, from)
	})
}

// write gives the code only the client's request and the time. It must work out the same
// timestamp, dot, context and predecessors by itself.
func (c *call) write() error {
	id, add, remove := editOf(c.args[0])
	w := &Write{By: c.name, Cell: id, Add: add, Remove: remove, op: c.args[0]}
	origin := c.Status().Origin
	for _, earlier := range c.cluster.writes {
		if c.Applied(earlier.Key.Dot) || earlier.Key.Origin == origin {
			w.Saw = append(w.Saw, earlier)
		}
	}
	c.cluster.env.Now.Wall, c.cluster.nextLevel = wallOf(w.op.Get("hlc")), w.op.Get("level").Int()
	change := cell.EditSet(id, add, remove)
	if _, err := c.Write(&change); err != nil {
		return err
	}
	c.collect()
	record := c.queue[len(c.queue)-1][0]
	w.Key, w.body = record.Key, record.Body
	c.cluster.writes, c.cluster.levels[w.Key] = append(c.cluster.writes, w), c.cluster.nextLevel
	return nil
}

func (c *call) fold() error {
	records, err := c.cluster.records(check.ValueOf(check.Set[check.Value]{c.args[0]}))
	if err != nil {
		return err
	}
	return c.Fold(records[0].Key)
}

// point returns the key that the action's first argument stands for.
func (c *call) point() oplog.Key {
	point := pointOf(c.args[0])
	for _, w := range c.cluster.writes {
		if w.Key.Time == point.Time && w.Key.Origin == point.Origin {
			return w.Key
		}
	}
	return point
}

func (c *call) push() error {
	ops, err := c.cluster.records(c.args[1])
	if err != nil {
		return err
	}
	return c.Push(texts(c.args[0]), ops)
}

// integrate passes on only the number of operations to merge, because the code picks them itself.
func (c *call) integrate() error {
	if last := c.args[2].Bool(); last {
		return c.Integrate(c.args[0].Text(), math.MaxInt)
	}
	return c.Integrate(c.args[0].Text(), c.args[1].Len())
}
