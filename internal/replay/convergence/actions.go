package convergence

import (
	"math"
	"slices"

	"github.com/tidemark-project/tidemark/check"
	"github.com/tidemark-project/tidemark/impl/convergence/cell"
	"github.com/tidemark-project/tidemark/impl/convergence/oplog"
	"github.com/tidemark-project/tidemark/impl/convergence/replica"
	"github.com/tidemark-project/tidemark/impl/convergence/wire"
	"github.com/tidemark-project/tidemark/impl/mst"
	"github.com/tidemark-project/tidemark/impl/platform/kv"
)

// call is one action of the model, on its way to a host.
type call struct {
	*host
	args     []check.Value // those after the replica's name
	before   check.Value   // the host's disk in the model, before the step
	received check.Value   // the message that was handed over, if any
}

type action func(*call) error

// actions has an entry for every action of Convergence.
var actions = map[string]action{
	"Write":         (*call).write,
	"Persist":       func(c *call) error { return c.persist(c.args[0].Int()) },
	"Fold":          (*call).fold,
	"RegisterTable": named((*host).RegisterTable),

	"Checkpoint":     plain((*host).Checkpoint),
	"CheckpointDone": plain((*host).checkpointDone),
	"Compact":        func(c *call) error { return c.Compact(c.point(), texts(c.args[1])) },
	"Retain":         func(c *call) error { return c.Retain(c.point()) },
	"Join":           named((*host).Join),
	"Leave":          named((*host).Leave),

	"Push":        (*call).push,
	"ReceivePush": receipt((*call).ReceivePush),

	"Ask":           named((*host).Ask),
	"Answer":        receipt((*call).answer),
	"ReceiveReport": receipt((*call).ReceiveReport),
	"RequestPages":  (*call).requestPages,
	"ServePages":    receipt((*call).servePages),
	"MissPages":     receipt((*call).missPages),
	"ReceivePages":  receipt((*call).ReceivePages),
	"CapRound":      named((*host).CapRound),
	"Integrate":     (*call).integrate,
	"AbandonRound":  named((*host).AbandonRound),
	"ExpirePin":     named((*host).ExpirePin),
	"Sweep":         plain((*host).Sweep),

	"Settle":          named((*host).Settle),
	"ReceiveRefusal":  receipt((*call).ReceiveRefusal),
	"ReceiveMiss":     receipt((*call).ReceiveMiss),
	"ExpireStrikes":   named((*host).ExpireStrikes),
	"RequestSnapshot": named((*host).RequestSnapshot),
	"BeginSnapshot":   receipt(func(c *call, from string, _ wire.Fetch) error { return c.BeginSnapshot(from) }),
	"SendSnapshot":    plain((*host).SendSnapshot),
	"Install":         snapshot((*host).Install),
	"MergeInstall":    snapshot((*host).MergeInstall),
	"RefuseInstall":   snapshot((*host).RefuseInstall),
	"Resume":          plain((*host).Resume),

	"Recover":   (*call).recover,
	"Wipe":      (*call).wipe,
	"Restore":   (*call).restore,
	"LosePages": (*call).losePages,
	"LoseCells": (*call).loseCells,
	"Repaired":  plain((*host).Repaired),
	"Rebuild":   func(c *call) error { return c.Rebuild(c.point()) },
}

func plain(method func(*host) error) action {
	return func(c *call) error { return method(c.host) }
}

func named(method func(*host, string) error) action {
	return func(c *call) error { return method(c.host, c.args[0].Text()) }
}

// receipt delivers the message that the code sent, where the model delivers its
// own. If the code runs with other guards, none may be equal to the model's. It
// then delivers the newest of the same type between the same replicas.
func receipt[M wire.Message](method func(*call, string, M) error) action {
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

func snapshot(method func(*host, string) error) action {
	return receipt(func(c *call, from string, chunk wire.Chunk) error {
		c.ReceiveChunk(from, chunk)
		return method(c.host, from)
	})
}

// write gives the code only the client's request. It must work out the same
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
	change := cell.EditSet(id, add, remove)
	if _, err := c.Write(&change); err != nil {
		return err
	}
	c.collect()
	record := c.queue[len(c.queue)-1][0]
	w.Key, w.body = record.Key, record.Body
	c.cluster.writes = append(c.cluster.writes, w)
	return nil
}

func (c *call) fold() error {
	records, err := c.cluster.records(check.ValueOf(check.Set[check.Value]{c.args[0]}))
	if err != nil {
		return err
	}
	return c.Fold(records[0].Key)
}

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

func (c *call) answer(from string, m wire.Ask) error {
	guided, err := c.cluster.records(c.args[0])
	if err != nil {
		return err
	}
	return c.Answer(from, m, guided, false)
}

func (c *call) requestPages() error {
	pages, err := c.cluster.pages(c.args[1])
	if err != nil {
		return err
	}
	return c.RequestPages(c.args[0].Text(), pages)
}

func (c *call) servePages(from string, m wire.Request) error {
	pages, err := c.cluster.pages(c.args[0])
	if err != nil {
		return err
	}
	return c.ServePages(from, m, pages)
}

func (c *call) missPages(from string, m wire.Request) error {
	return c.MissPages(from, m, vectorOf(c.args[0]))
}

// integrate passes on only the number of operations to merge, because the code picks them itself.
func (c *call) integrate() error {
	if last := c.args[2].Bool(); last {
		return c.Integrate(c.args[0].Text(), math.MaxInt)
	}
	return c.Integrate(c.args[0].Text(), c.args[1].Len())
}

func (c *call) recover() error {
	c.crash(c.before, c.args[1], c.args[2])
	return c.start(replica.Recover, c.args[0])
}

func (c *call) wipe() error {
	c.disk = blankDisk()
	return c.start(replica.Wipe, c.args[0])
}

// backUp copies the disk, so that a later Restore of the same contents finds it.
func (c *call) backUp() {
	key := diskKey(c.before.Get("saved"), c.before.Get("log"))
	if _, known := c.earlier[key]; !known {
		c.earlier[key] = c.disk.clone()
	}
}

func (c *call) restore() error {
	backup, known := c.earlier[diskKey(c.args[1], c.args[2])]
	if !known {
		return errInapplicable
	}
	c.disk = backup.clone()
	return c.start(replica.Restore, c.args[0])
}

func (c *call) losePages() error {
	lost := slices.DeleteFunc(c.before.Get("saved", "tree").Elems(), func(op check.Value) bool { return c.args[1].Get("tree").Has(op) })
	if err := c.losePage(check.ValueOf(check.Set[check.Value](lost))); err != nil {
		return err
	}
	return c.start(replica.Recover, c.args[0])
}

// loseCells deletes every stored row of the cells.
func (c *call) loseCells() error {
	loss := kv.NewOverlay(c.disk.store)
	for space := replica.PageSpace + 1; space < kv.Spaces; space++ {
		loss.Clear(space)
	}
	c.disk.store.Apply(loss.Freeze())
	return c.start(replica.Recover, c.args[0])
}

// records returns what the code wrote when the model wrote these operations.
func (c *Cluster) records(ops check.Value) (records []oplog.Record, err error) {
	for op := range ops.Members() {
		if i := slices.IndexFunc(c.writes, func(w *Write) bool { return w.op.Equal(op) }); i >= 0 {
			records = append(records, oplog.Record{Key: c.writes[i].Key, Body: c.writes[i].body})
		} else {
			err = errInapplicable
		}
	}
	return records, err
}

// page returns a page's hash. Content determines a tree, so it is the root of a tree of the page's operations.
func (c *Cluster) page(ops check.Value) (mst.Hash, error) {
	records, err := c.records(ops)
	if err != nil {
		return mst.Hash{}, err
	}
	tree, err := mst.New(mst.MemPages{}, c.spec.tree)
	for i := 0; i < len(records) && err == nil; i++ {
		_, err = tree.Insert(records[i].Key.Bytes(), records[i].Body)
	}
	if err != nil {
		return mst.Hash{}, err
	}
	return tree.Root(), nil
}

func (c *Cluster) pages(pages check.Value) (hashes []mst.Hash, err error) {
	for page := range pages.Members() {
		hash, err := c.page(page)
		if err != nil {
			return nil, err
		}
		hashes = append(hashes, hash)
	}
	return hashes, nil
}
